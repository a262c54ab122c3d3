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

func (w *walker) conditional(e *hclsyntax.ConditionalExpr) value {
	test := w.build.toBool(w.lower(e.Condition)).term
	if holds, ok := test.Const.(bool); ok {
		if holds {
			return constantConditional(w, e.TrueResult, e.FalseResult)
		}
		return constantConditional(w, e.FalseResult, e.TrueResult)
	}
	yes, no := w.branch(test, e.TrueResult), w.branch(not(test), e.FalseResult)
	both := unify(w.build, yes, no)
	return pick(test, both[0], both[1])
}

// constantConditional lowers a conditional with a constant condition. The other branch still affects the type of
// the result.
func constantConditional(w *walker, taken, other hclsyntax.Expression) value {
	v := w.lower(taken)
	alternative, _, ok := w.attempt(other)
	if ok {
		return unify(w.build, v, alternative)[0]
	}
	return v
}

// branch lowers an expression that is only evaluated if test holds.
func (w *walker) branch(test *expr.Term, e hclsyntax.Expression) value {
	defer w.build.facts.assume(test, false)()
	v, found := w.build.isolate(func() value { return w.lower(e) })
	w.build.preconditions.addAll(found, func(needed *expr.Term) *expr.Term { return or(not(test), needed) })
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
	if present := boolChoice(test, yes.isSet(), no.isSet()); present.Const != true {
		v.present = present
	}
	isMap := func(branch value) bool { return branch.kind == mapKind || branch.kind == recordKind || branch.isNull() }
	if (yes.keyList != nil || no.keyList != nil) && isMap(yes) && isMap(no) {
		v.keyList = new(pick(test, keysOf(yes), keysOf(no)))
	}
	return v
}
