package hclexpr

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// attempt lowers an expression whose failure at run time would be ignored. ok is false if it always fails. Other
// mistakes, such as an unknown name, are still reported.
func (w *walker) attempt(e hclsyntax.Expression) (v value, found preconditions, ok bool) {
	reported := len(w.problems)
	v, found = w.build.isolate(func() value { return w.lower(e) })
	problems := w.problems[reported:]
	if len(problems) == 0 || slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.Code != diag.ExpressionFailed }) {
		return v, found, true
	}
	w.problems = w.problems[:reported]
	return v, found, false
}

// tryArgument lowers an argument of try or can, and returns the condition under which it succeeds. A reference to
// a field that is not set counts as a failure. evaluated is false for can, which uses only the condition.
func tryArgument(w *walker, e hclsyntax.Expression, evaluated bool) (value, *expr.Term) {
	v, found, ok := w.attempt(e)
	if !ok {
		return invalid, never
	}
	if found.untyped && !evaluated {
		found.markUntestable(untypedConversion)
	}
	if found.untestable != "" {
		defer w.moveTo(e.Range())()
		return w.refuse("try and can cannot catch the failure of "+found.untestable+", as CEL has no way to catch an error",
			"Put try or can around the reference itself, and compute with its result."), always
	}
	if v.present != nil && v.absence != computedNull {
		found.add(v.present)
		v = v.notNull()
	}
	w.budget.charge(found.all(), w.at)
	if len(found.conditions) > 1 && v.hasOptionalForm() {
		return v, v.optional.Method("hasValue")
	}
	return v, found.all()
}

func (w *walker) can(args []hclsyntax.Expression) value {
	if len(args) != 1 {
		return w.wrongCount("can", 1, 1)
	}
	_, succeeds := tryArgument(w, args[0], false)
	return condition(succeeds)
}

func (w *walker) try(args []hclsyntax.Expression) value {
	switch len(args) {
	case 0:
		return w.wrongCount("try", 1, unlimited)
	case 1:
		return w.lower(args[0])
	}
	v, succeeds := tryArgument(w, args[0], true)
	if succeeds.Const == true {
		return v
	}
	fallback, found := w.build.isolate(func() value { return w.try(args[1:]) })
	w.build.preconditions.addAll(found, func(needed *expr.Term) *expr.Term { return or(succeeds, needed) })
	if succeeds.Const == false {
		return fallback
	}
	if v.hasOptionalForm() && !fallback.mayBeNull() && v.kind != dynKind && join(v.typ, fallback.typ).isPlain() {
		return computed(join(v.typ, fallback.typ), v.optional.Method("orValue", fallback.term))
	}
	return pick(succeeds, v, fallback)
}
