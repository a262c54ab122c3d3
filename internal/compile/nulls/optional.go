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

func dyn(t *expr.Term) *expr.Term { return expr.Call("dyn", t) }

func withArgs(t *expr.Term, args ...*expr.Term) *expr.Term {
	rebuilt := *t
	rebuilt.Args = args
	return &rebuilt
}

func isNull(t *expr.Term) bool { return t.Op == expr.ConstOp && t.Const == nil }

// givesOptional reports whether a selection or call gives an optional, as x.?a.b does.
func givesOptional(t *expr.Term) bool {
	if !t.Optional && (t.Op == expr.SelectOp || calls(t, operators.Index)) {
		return givesOptional(t.Args[0])
	}
	return t.Optional || calls(t, operators.OptIndex, "optional.of", "optional.ofNonZeroValue", "optional.none", "or", "optMap", "optFlatMap", "first", "last")
}

// asOptional returns an optional that is empty where t gives an empty one or what
// isAbsent accepts, and whether t may do so.
func asOptional(t *expr.Term, isAbsent func(*expr.Term) bool) (_ *expr.Term, mayBeEmpty bool) {
	switch {
	case isAbsent(t):
		return expr.Call("optional.none"), true
	case givesOptional(t):
		return t, !calls(t, "optional.of")
	case calls(t, "dyn") && len(t.Args) == 1:
		inner, mayBeEmpty := asOptional(t.Args[0], isAbsent)
		return dyn(inner), mayBeEmpty
	case calls(t, operators.Conditional):
		yes, first := asOptional(t.Args[1], isAbsent)
		no, second := asOptional(t.Args[2], isAbsent)
		return withArgs(t, t.Args[0], yes, no), first || second
	case calls(t, "cel.bind") && len(t.Args) == 3:
		body, mayBeEmpty := asOptional(t.Args[2], isAbsent)
		return withArgs(t, t.Args[0], t.Args[1], body), mayBeEmpty
	case calls(t, "orValue") && len(t.Args) == 2:
		fallback, mayBeEmpty := asOptional(t.Args[1], isAbsent)
		return t.Args[0].Method("or", fallback), mayBeEmpty
	}
	return expr.Call("optional.of", t), false
}

func mayBeNull(t *expr.Term) bool {
	_, mayBeEmpty := asOptional(t, isNull)
	return mayBeEmpty
}

// Or returns t as a dyn. It gives empty where t would leave its field out, by omit() too.
func Or(t, empty *expr.Term) *expr.Term {
	optional, mayBeEmpty := asOptional(t, func(t *expr.Term) bool { return isNull(t) || calls(t, "omit") })
	if !mayBeEmpty && !givesOptional(t) {
		return dyn(t)
	}
	return dyn(optional.Method("orValue", dyn(empty)))
}
