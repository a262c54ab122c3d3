package hclexpr

import (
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
	defer l.assume(test, false)()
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
	isMap := func(branch value) bool { return branch.kind == mapKind || branch.kind == recordKind || branch.isNull() }
	if (yes.keyList != nil || no.keyList != nil) && isMap(yes) && isMap(no) {
		v.keyList = new(pick(test, keysOf(yes), keysOf(no)))
	}
	return v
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

// orNull returns v for a use that takes null, which a value of unknown type may turn out to be.
func (l *Lowerer) orNull(v value) value {
	if v.kind != dynKind {
		return v
	}
	if !v.mayBeNull() {
		v = l.required(v)
	}
	v.present, v.absence = isNotNull(v), computedNull
	return v
}
