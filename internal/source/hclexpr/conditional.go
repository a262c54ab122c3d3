package hclexpr

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func condition(t *expr.Term) value {
	if b, ok := t.Const.(bool); ok {
		return boolean(b)
	}
	return computed(boolType, t)
}

func (l *Lowerer) conditional(e *hclsyntax.ConditionalExpr) value {
	test := l.toBool(l.lower(e.Condition)).term
	if holds, ok := test.Const.(bool); ok {
		if holds {
			return l.decided(e.TrueResult, e.FalseResult)
		}
		return l.decided(e.FalseResult, e.TrueResult)
	}
	yes, no := l.branch(test, e.TrueResult), l.branch(not(test), e.FalseResult)
	both := l.unified(yes, no)
	return pick(test, both[0], both[1])
}

// decided lowers a conditional with a constant condition. The other branch still
// has its say in the type.
func (l *Lowerer) decided(taken, other hclsyntax.Expression) value {
	v := l.lower(taken)
	if alternative, _, ok := l.attempt(other); ok {
		return l.unified(v, alternative)[0]
	}
	return v
}

// branch lowers an expression that is only evaluated if test holds.
func (l *Lowerer) branch(test *expr.Term, e hclsyntax.Expression) value {
	defer l.assume(test)()
	v, found := l.observe(func() value { return l.lower(e) })
	l.needs.addAll(found, func(needed *expr.Term) *expr.Term { return or(not(test), needed) })
	return v
}

// pick returns test ? yes : no, without any conversion.
func pick(test *expr.Term, yes, no value) value {
	var v value
	switch {
	case test.Const == true, yes.isNull() && no.isNull():
		return yes
	case test.Const == false:
		return no
	case yes.isNull():
		v = computed(no.typ, no.term)
	case no.isNull():
		v = computed(yes.typ, yes.term)
	default:
		// One dyn branch makes the whole conditional dyn.
		v = computed(join(yes.typ, no.typ), choice(test, yes.term, compatible(yes, no)[1]))
	}
	if present := either(test, yes.isSet(), no.isSet()); present.Const != true {
		v.present = present
	}
	return v
}

// assume records that a condition holds, until forget is called.
func (l *Lowerer) assume(test *expr.Term) (forget func()) {
	outer := l.facts
	l.facts = slices.Concat(outer, consequences(test))
	return func() { l.facts = outer }
}

func consequences(test *expr.Term) []*expr.Term {
	switch {
	case test.IsCall(operators.LogicalAnd):
		return slices.Concat(consequences(test.Args[0]), consequences(test.Args[1]))
	case test.IsCall(operators.LogicalNot) && test.Args[0].IsCall(operators.LogicalOr):
		return slices.Concat(consequences(not(test.Args[0].Args[0])), consequences(not(test.Args[0].Args[1])))
	default:
		return []*expr.Term{test}
	}
}

// narrowed returns v without the possibility of null, if a test has ruled that out.
func (l *Lowerer) narrowed(v value) value {
	if v.present != nil && slices.ContainsFunc(l.facts, func(fact *expr.Term) bool { return same(fact, v.present) }) {
		return v.notNull()
	}
	return v
}

func same(a, b *expr.Term) bool {
	return a == b || a.Op == b.Op && a.Name == b.Name && a.Const == b.Const && a.Optional == b.Optional && slices.EqualFunc(a.Args, b.Args, same)
}

// required returns v for a use that null does not suit.
func (l *Lowerer) required(v value) value {
	v = l.narrowed(v)
	switch {
	case v.present == nil:
		return v
	case v.isNull():
		return l.mismatch(v, "a value")
	}
	l.needs.add(v.present)
	if v.absence == computedNull {
		return computed(v.typ, choice(v.present, v.term, failure(v.typ, "a value is null where one is required")))
	}
	return v.notNull()
}

// isNotNull returns v != null. Unlike a plain use, it does not wait for a live field.
func isNotNull(v value) *expr.Term {
	present := v.present
	if present == nil {
		present = always
	}
	if v.kind == dynKind {
		return and(present, cel("A != null", expr.Dyn(v.term)))
	}
	return present
}
