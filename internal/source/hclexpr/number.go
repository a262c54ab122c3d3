package hclexpr

import (
	"math/big"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Terraform computes with 512 bits, so that 0.07 * 100 is 7. With doubles it is
// not, and ceil() of it is 8. So fractions are computed as quotients of integers,
// which are exact or overflow with an error, and are divided once, at the end.

// fraction is a quotient of two integers.
type fraction struct{ numerator, denominator *expr.Term }

// million is the denominator of a float that is only known at run time.
const million = 1_000_000

var one = expr.Const(int64(1))

func (l *Lowerer) fractionOf(n value) fraction {
	switch {
	case n.exact != nil:
		return *n.exact
	case n.kind == intKind:
		return fraction{n.term, one}
	case n.constant != nil:
		ratio, ok := new(big.Rat).SetString(n.constant.AsBigFloat().Text('f', -1))
		if !ok || !ratio.Num().IsInt64() || !ratio.Denom().IsInt64() {
			l.refuse("a constant here has more digits than CEL can compute with", "Divide last: write x * 2 / 3 for x * (2 / 3).")
			return fraction{one, one}
		}
		return fraction{expr.Const(ratio.Num().Int64()), expr.Const(ratio.Denom().Int64())}
	default:
		return fraction{cel(`cel.bind(digits, "%.6f".format([A]), double(digits) == A ? int(digits.replace(".", "")) : B)`,
			n.term, failure(intType, "arithmetic takes numbers of at most six decimals")), expr.Const(int64(million))}
	}
}

func (f fraction) value() value {
	denominator, fixed := f.denominator.Const.(int64)
	if fixed && denominator == 1 {
		return computed(intType, f.numerator)
	}
	asFloat := func(t *expr.Term) *expr.Term {
		if n, ok := t.Const.(int64); ok {
			return expr.Const(float64(n))
		}
		return expr.Call("double", t)
	}
	t := typ{kind: floatKind, rounded: !fixed || denominator == 0 || million%denominator != 0}
	numerator := f.numerator
	if denominator >= million || denominator <= -million {
		// Scaled up this far, an ordinary number can be past the 53 bits of a double.
		numerator = cel("int(double(A)) == A ? A : B", numerator, failure(intType, "the result has too many digits to be exact"))
	}
	return value{typ: t, term: cel("A / B", asFloat(numerator), asFloat(f.denominator)), exact: &f}
}

func times(a, b *expr.Term) *expr.Term {
	x, xFixed := a.Const.(int64)
	y, yFixed := b.Const.(int64)
	switch product := new(big.Int).Mul(big.NewInt(x), big.NewInt(y)); {
	case xFixed && yFixed && product.IsInt64():
		return expr.Const(product.Int64())
	case x == 1:
		return b
	case y == 1:
		return a
	default:
		return expr.Call(operators.Multiply, a, b)
	}
}

func (l *Lowerer) arithmetic(operator string, a, b value) value {
	if a.kind == intKind && b.kind == intKind && operator != operators.Divide {
		natural := a.natural && b.natural && operator != operators.Subtract
		return computed(typ{kind: intKind, natural: natural}, expr.Call(operator, a.term, b.term))
	}
	x, y := l.fractionOf(a), l.fractionOf(b)
	switch operator {
	case operators.Multiply:
		return fraction{times(x.numerator, y.numerator), times(x.denominator, y.denominator)}.value()
	case operators.Divide:
		return fraction{times(x.numerator, y.denominator), times(x.denominator, l.divisor(y.numerator))}.value()
	default:
		xFactor, yFactor := cancelled(y.denominator, x.denominator)
		sum := expr.Call(operator, times(x.numerator, xFactor), times(y.numerator, yFactor))
		return fraction{sum, times(x.denominator, xFactor)}.value()
	}
}

// cancelled returns a and b without the factors that they are known to share.
func cancelled(a, b *expr.Term) (*expr.Term, *expr.Term) {
	x, _ := a.Const.(int64)
	y, _ := b.Const.(int64)
	if x == 0 || y == 0 {
		return a, b
	}
	shared := new(big.Int).GCD(nil, nil, big.NewInt(x), big.NewInt(y)).Int64()
	return expr.Const(x / shared), expr.Const(y / shared)
}

func (l *Lowerer) divisor(t *expr.Term) *expr.Term {
	const message = "division by zero"
	if t.Const == int64(0) {
		l.fail(message)
	}
	if t.Op == expr.ConstOp {
		return t
	}
	return cel("A != 0 ? A : B", t, failure(intType, message))
}

func (l *Lowerer) modulo(a, b value) value {
	if a, b = l.toNumber(a), l.toNumber(b); slices.ContainsFunc([]value{a, b}, func(n value) bool { return n.constant != nil && n.kind == floatKind }) {
		return l.refuse("CEL's % takes only whole numbers", "Scale both sides up to whole numbers.")
	}
	// A fraction is no error to Terraform, so try must not take it for one.
	whole, _ := l.observe(func() value { return tuple([]value{l.toInt(a), l.toInt(b)}) })
	a, b = whole.items[0], whole.items[1]
	pattern := "B == 0 ? A : A % B"
	if n, ok := b.integer(); ok && n != 0 {
		pattern = "A % B"
	}
	return computed(typ{kind: intKind, natural: a.natural}, cel(pattern, a.term, b.term))
}

func negated(n value) value {
	if n.exact != nil {
		return fraction{cel("-A", n.exact.numerator), n.exact.denominator}.value()
	}
	return computed(typ{kind: n.kind, rounded: n.rounded}, cel("-A", n.term))
}

// rounding returns the lowering of floor or ceil, given its pattern for a double.
func rounding(pattern string) lowering {
	return func(l library, args []value) value {
		n := l.toNumber(args[0])
		if n.kind == intKind {
			return n
		}
		return computed(intType, cel(pattern, n.term))
	}
}

func (l library) abs(args []value) value {
	n := l.toNumber(args[0])
	return computed(typ{kind: n.kind, natural: true, rounded: n.rounded}, cel("[A, -A].max()", n.term))
}

func (l library) signum(args []value) value {
	return computed(intType, cel("A > 0 ? 1 : A < 0 ? -1 : 0", l.toInt(args[0]).term))
}

// extreme lowers min or max of the items of a list.
func (l library) extreme(function string, list value) value {
	numbers := l.mapped(list, l.toNumber)
	if numbers.element().kind == dynKind {
		numbers = l.mapped(numbers, toFloat)
	}
	if !numbers.written {
		l.needs.add(cel("size(A) > 0", numbers.term))
	}
	return computed(numbers.element(), numbers.term.Method(function))
}

// sequence lowers range, which counts down if its end lies below its start.
func (l library) sequence(args []value) value {
	// A fraction is no error to Terraform, so try must not take it for one.
	numbers := each(args, l.toNumber)
	whole, _ := l.observe(func() value { return tuple(each(numbers, l.toInt)) })
	bounds := each(whole.items, func(bound value) *expr.Term { return bound.term })
	if len(args) == 3 {
		l.needs.add(cel("C > 0 && B >= A || C < 0 && B <= A", bounds...))
	}
	switch {
	case len(args) == 1 && args[0].natural:
		return computed(listOf(naturalType), cel("lists.range(A)", bounds...))
	case len(args) == 1:
		return computed(listOf(intType), cel("A < 0 ? lists.range(-A).map(i, -i) : lists.range(A)", bounds...))
	case len(args) == 2:
		return computed(listOf(intType), cel("B < A ? lists.range(A - B).map(i, A - i) : lists.range(B - A).map(i, A + i)", bounds...))
	default:
		count := cel("C > 0 && B >= A ? (B - A + C - 1) / C : C < 0 && B <= A ? (B - A + C + 1) / C : D",
			append(bounds, failure(intType, "the step of range() does not lead from its start to its end"))...)
		return computed(listOf(intType), cel("lists.range(A).map(i, B + i * C)", count, bounds[0], bounds[2]))
	}
}
