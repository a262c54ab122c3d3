// Package nulls rewrites the expressions that may give null or an empty optional.
// Our evaluator leaves such a field out, and KRO sends it to the server as null.
package nulls

import (
	"slices"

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

func mayBeNull(t *expr.Term) bool {
	_, mayBeEmpty := t.AsOptional()
	return mayBeEmpty
}
