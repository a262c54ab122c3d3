package hclexpr

import (
	"slices"
	"sync"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// A value that may be null costs a test and, in a template, an omit().
// Behind a condition that rules null out it needs neither.

// fact is a condition that holds where an expression stands.
type fact struct {
	test *expr.Term
	// orFails means only that the test is not false. The right side of && and ||
	// is evaluated when the left one fails, too.
	orFails bool
	// value gives the test for evaluation, which few facts come to.
	value func() *expr.Value
}

// Assume lowers what follows, until forget is called, for an entry whose
// include_when is conditions. One that reads an object is left aside: a plan
// cannot decide it, and computes the template all the same.
func (l *Lowerer) Assume(conditions *expr.Value) (forget func()) {
	all := always
	for _, condition := range conditions.Expressions() {
		if !slices.ContainsFunc(condition.References(), func(r expr.Reference) bool { return r.Root != expr.InstanceRoot && r.Root != expr.InputsRoot }) {
			all = and(all, condition.Term())
		}
	}
	return l.assume(all, false)
}

// assume records that a condition holds, until forget is called.
func (l *Lowerer) assume(test *expr.Term, orFails bool) (forget func()) {
	outer := l.facts
	l.facts = slices.Clip(outer)
	for _, part := range conjuncts(test) {
		if part.Op != expr.ConstOp {
			l.facts = append(l.facts, fact{part, orFails, sync.OnceValue(part.Value)})
		}
	}
	return func() { l.facts = outer }
}

// conjuncts returns the conditions that together are test.
func conjuncts(test *expr.Term) []*expr.Term {
	switch {
	case test.IsCall(operators.LogicalAnd):
		return slices.Concat(conjuncts(test.Args[0]), conjuncts(test.Args[1]))
	case test.IsCall(operators.LogicalNot) && test.Args[0].IsCall(operators.LogicalOr):
		return slices.Concat(conjuncts(not(test.Args[0].Args[0])), conjuncts(not(test.Args[0].Args[1])))
	default:
		return []*expr.Term{test}
	}
}

// narrowed returns v without the possibility of null, if the facts rule that out.
func (l *Lowerer) narrowed(v value) value {
	if v.present == nil || len(l.facts) == 0 {
		return v
	}
	for _, needed := range conjuncts(v.present) {
		if !slices.ContainsFunc(l.facts, func(f fact) bool { return same(f.test, needed) || v.mayBeNull() && f.showsSet(needed) }) {
			return v
		}
	}
	return v.notNull()
}

// showsSet reports whether presence is has(FIELD), and f cannot hold without
// that field. A test that reads nothing else has one result while the field is
// unset, however it is written, so it is evaluated for that case.
func (f fact) showsSet(presence *expr.Term) bool {
	if !presence.IsCall("has") {
		return false
	}
	var unset any = map[string]any{}
	holder := presence.Args[0].Args[0]
	for ; holder.Op == expr.SelectOp; holder = holder.Args[0] {
		unset = map[string]any{holder.Name: unset}
	}
	field, _ := presence.Args[0].Value().AsReference()
	if holder.Op != expr.IdentOp || slices.ContainsFunc(f.value().References(), func(read expr.Reference) bool {
		return read.Root != field.Root || !read.Path.HasPrefix(field.Path)
	}) {
		return false
	}
	holds, err := f.value().Eval(expr.Scope{holder.Name: {Data: unset}})
	return holds == false || !f.orFails && expr.IsPending(err)
}

// factsForLocal returns the facts that mean the same within a local, which has
// no iterators, and variables of its own.
func (l *Lowerer) factsForLocal() []fact {
	return slices.DeleteFunc(slices.Clone(l.facts), func(f fact) bool {
		return f.orFails || slices.ContainsFunc(f.value().Roots(), func(name string) bool {
			_, isIterator := l.iterators[name]
			return isIterator || slices.Contains(l.bound, name)
		})
	})
}
