package hclexpr

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// needs says when Terraform evaluates an expression without an error. CEL cannot
// catch an error, so try and can test these conditions beforehand.
type needs struct {
	conditions []*expr.Term
	// untestable names a part that may fail in a way that no condition foretells.
	untestable string
	// untyped means that a value of unknown type is converted. If its type is
	// wrong, try fails loudly, but can would never notice.
	untyped bool
}

const untypedConversion = "converting a value whose type is not known"

func (n *needs) add(condition *expr.Term) {
	if condition.Const != true {
		n.conditions = append(n.conditions, condition)
	}
}

func (n *needs) cannotTell(part string) { n.untestable = cmp.Or(n.untestable, part) }

// addAll adds the needs of a part, as wrap states them for the whole.
func (n *needs) addAll(part needs, wrap func(*expr.Term) *expr.Term) {
	n.cannotTell(part.untestable)
	n.untyped = n.untyped || part.untyped
	if len(part.conditions) > 0 {
		n.add(wrap(part.all()))
	}
}

func (n *needs) all() *expr.Term {
	all := always
	for _, condition := range n.conditions {
		all = and(all, condition)
	}
	return all
}

// observe returns what lower gives, and keeps its needs apart.
func (l *Lowerer) observe(lower func() value) (value, needs) {
	outer := l.needs
	l.needs = needs{}
	v := lower()
	found := l.needs
	l.needs = outer
	return v, found
}

// attempt lowers an expression whose failure would not count. Mistakes in it
// are reported all the same.
func (l *Lowerer) attempt(e hclsyntax.Expression) (v value, found needs, ok bool) {
	reported := len(l.Problems)
	v, found = l.observe(func() value { return l.lower(e) })
	problems := l.Problems[reported:]
	if len(problems) == 0 || slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.Code != diag.ExpressionFailed }) {
		return v, found, true
	}
	l.Problems = l.Problems[:reported]
	return v, found, false
}

// tried lowers an argument of try or can, and returns the condition under which
// it succeeds. A reference to a field that is not set does not.
func (l *Lowerer) tried(e hclsyntax.Expression, evaluated bool) (value, *expr.Term) {
	v, found, ok := l.attempt(e)
	if !ok {
		return invalid, never
	}
	if found.untyped && !evaluated {
		found.cannotTell(untypedConversion)
	}
	if found.untestable != "" {
		defer l.moveTo(e.Range())()
		return l.refuse("try and can cannot catch the failure of "+found.untestable+", as CEL has no way to catch an error",
			"Put try or can around the reference itself, and compute with its result."), always
	}
	if v.present != nil && v.absence != computedNull {
		found.add(v.present)
		v = v.notNull()
	}
	l.spend(found.all())
	if len(found.conditions) > 1 && v.hasOptionalForm() {
		return v, v.optional.Method("hasValue")
	}
	return v, found.all()
}

func (l *Lowerer) can(args []hclsyntax.Expression) value {
	if len(args) != 1 {
		return l.wrongCount("can", 1, 1)
	}
	_, succeeds := l.tried(args[0], false)
	return condition(succeeds)
}

func (l *Lowerer) try(args []hclsyntax.Expression) value {
	switch len(args) {
	case 0:
		return l.wrongCount("try", 1, many)
	case 1:
		return l.lower(args[0])
	}
	v, succeeds := l.tried(args[0], true)
	if succeeds.Const == true {
		return v
	}
	fallback, found := l.observe(func() value { return l.try(args[1:]) })
	l.needs.addAll(found, func(needed *expr.Term) *expr.Term { return or(succeeds, needed) })
	if succeeds.Const == false {
		return fallback
	}
	if v.hasOptionalForm() && !fallback.mayBeNull() && v.kind != dynKind && join(v.typ, fallback.typ).isPlain() {
		return computed(join(v.typ, fallback.typ), v.optional.Method("orValue", fallback.term))
	}
	return pick(succeeds, v, fallback)
}
