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

// million is the denominator for a float that is only known at run time, which may have six decimals.
const million = 1_000_000

var one = expr.Const(int64(1))

func fractionOf(r *reporter, n value) fraction {
	switch {
	case n.exact != nil:
		return *n.exact
	case n.kind == intKind:
		return fraction{n.term, one}
	case n.constant != nil:
		ratio, ok := new(big.Rat).SetString(n.constant.AsBigFloat().Text('f', -1))
		if !ok || !ratio.Num().IsInt64() || !ratio.Denom().IsInt64() {
			r.refuse("a constant here has more digits than CEL can compute with", "Divide last: write x * 2 / 3 for x * (2 / 3).")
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
		// With so large a denominator, the numerator of an ordinary number can exceed the 53 bits of a double.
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

func arithmetic(r *reporter, operator string, left, right value) value {
	if left.kind == intKind && right.kind == intKind && operator != operators.Divide {
		nonNegative := left.nonNegative && right.nonNegative && operator != operators.Subtract
		return computed(typ{kind: intKind, nonNegative: nonNegative}, expr.Call(operator, left.term, right.term))
	}
	x, y := fractionOf(r, left), fractionOf(r, right)
	switch operator {
	case operators.Multiply:
		return fraction{times(x.numerator, y.numerator), times(x.denominator, y.denominator)}.value()
	case operators.Divide:
		return fraction{times(x.numerator, y.denominator), times(x.denominator, divisor(r, y.numerator))}.value()
	default:
		xFactor, yFactor := cancelled(y.denominator, x.denominator)
		sum := expr.Call(operator, times(x.numerator, xFactor), times(y.numerator, yFactor))
		return fraction{sum, times(x.denominator, xFactor)}.value()
	}
}

// cancelled returns a and b divided by their greatest common divisor, if both are constants.
func cancelled(a, b *expr.Term) (*expr.Term, *expr.Term) {
	x, _ := a.Const.(int64)
	y, _ := b.Const.(int64)
	if x == 0 || y == 0 {
		return a, b
	}
	shared := new(big.Int).GCD(nil, nil, big.NewInt(x), big.NewInt(y)).Int64()
	return expr.Const(x / shared), expr.Const(y / shared)
}

func divisor(r *reporter, t *expr.Term) *expr.Term {
	const message = "division by zero"
	if t.Const == int64(0) {
		r.fail(message)
	}
	if t.Op == expr.ConstOp {
		return t
	}
	return cel("A != 0 ? A : B", t, failure(intType, message))
}

func modulo(b *builder, left, right value) value {
	left, right = b.toNumber(left), b.toNumber(right)
	if slices.ContainsFunc([]value{left, right}, func(n value) bool { return n.constant != nil && n.kind == floatKind }) {
		return b.refuse("CEL's % takes only whole numbers", "Scale both sides up to whole numbers.")
	}
	// Terraform accepts fractions here, so "is whole" must not become a precondition that try tests.
	whole, _ := b.isolate(func() value { return tuple([]value{b.toInt(left), b.toInt(right)}) })
	left, right = whole.items[0], whole.items[1]
	pattern := "B == 0 ? A : A % B"
	if n, ok := right.integer(); ok && n != 0 {
		pattern = "A % B"
	}
	return computed(typ{kind: intKind, nonNegative: left.nonNegative}, cel(pattern, left.term, right.term))
}

func negated(n value) value {
	if n.exact != nil {
		return fraction{cel("-A", n.exact.numerator), n.exact.denominator}.value()
	}
	return computed(typ{kind: n.kind, rounded: n.rounded}, cel("-A", n.term))
}
