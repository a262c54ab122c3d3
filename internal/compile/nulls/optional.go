// Package nulls rewrites the expressions that may give null or an empty optional.
// Our evaluator leaves such a field out, and KRO sends it to the server as null.
package nulls

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func calls(t *expr.Term, functions ...string) bool {
	return (t.Op == expr.CallOp || t.Op == expr.MethodOp) && slices.Contains(functions, t.Name)
}

func withArgs(t *expr.Term, args ...*expr.Term) *expr.Term {
	rebuilt := *t
	rebuilt.Args = args
	return &rebuilt
}

// asOptional returns an optional that is empty where t gives null or an empty one, and whether t may do so.
func asOptional(t *expr.Term) (_ *expr.Term, mayBeEmpty bool) {
	switch {
	case t.IsNull():
		return expr.Call("optional.none"), true
	case t.IsCall(operators.Conditional):
		yes, first := asOptional(t.Args[1])
		no, second := asOptional(t.Args[2])
		return withArgs(t, t.Args[0], yes, no), first || second
	case t.IsOptional():
		return t, !t.IsCall("optional.of")
	case t.IsCall("dyn") && len(t.Args) == 1:
		inner, mayBeEmpty := asOptional(t.Args[0])
		return expr.Dyn(inner), mayBeEmpty
	case t.IsCall("cel.bind") && len(t.Args) == 3:
		body, mayBeEmpty := asOptional(t.Args[2])
		return withArgs(t, t.Args[0], t.Args[1], body), mayBeEmpty
	case calls(t, "orValue") && len(t.Args) == 2:
		fallback, mayBeEmpty := asOptional(t.Args[1])
		return t.Args[0].Method("or", fallback), mayBeEmpty
	}
	return expr.Call("optional.of", t), false
}

func mayBeNull(t *expr.Term) bool {
	_, mayBeEmpty := asOptional(t)
	return mayBeEmpty
}
