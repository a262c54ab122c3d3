package hclexpr

import (
	"slices"
	"sync"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// A value that may be null needs a test at run time and, in a template, an omit().
// Neither is needed inside a condition that rules out null, so the enclosing conditions are tracked.

// fact is a condition that is known to hold where an expression stands.
type fact struct {
	test *expr.Term
	// orFails weakens the fact to "test is not false". CEL also evaluates the right side
	// of && and || when the left side fails.
	orFails bool
	// value returns test in a form that can be evaluated. It is lazy, as few facts need that.
	value func() *expr.Value
}

type facts []fact

// assume adds the fact that test holds, until forget is called.
func (known *facts) assume(test *expr.Term, orFails bool) (forget func()) {
	outer := *known
	*known = slices.Clip(outer)
	for _, part := range conjuncts(test) {
		if part.Op != expr.ConstOp {
			*known = append(*known, fact{part, orFails, sync.OnceValue(part.Value)})
		}
	}
	return func() { *known = outer }
}

// narrow returns v as a value that is never null, if the facts show that.
func (known *facts) narrow(v value) value {
	if v.present == nil || len(*known) == 0 {
		return v
	}
	for _, needed := range conjuncts(v.present) {
		if !slices.ContainsFunc(*known, func(f fact) bool { return same(f.test, needed) || v.mayBeNull() && f.impliesSet(needed) }) {
			return v
		}
	}
	return v.notNull()
}

// forLocal returns the facts that also hold inside a local: those that read none of the variables that it cannot see.
func (known *facts) forLocal(names *celScope) facts {
	return slices.DeleteFunc(slices.Clone(*known), func(f fact) bool {
		return f.orFails || slices.ContainsFunc(f.value().Roots(), names.isInner)
	})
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

// impliesSet reports whether presence is has(FIELD), and f cannot hold while that field is unset. If f reads
// nothing but that field, it is enough to evaluate it once with the field unset.
func (f fact) impliesSet(presence *expr.Term) bool {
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
