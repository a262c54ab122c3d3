package expr

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// IsNull reports whether t itself is null.
func (t *Term) IsNull() bool { return t.Op == ConstOp && t.Const == nil }

// IsAbsent reports whether t itself is null or omit(), either of which leaves a field out.
func (t *Term) IsAbsent() bool { return t.IsNull() || t.IsCall("omit") }

// MayBeAbsent reports whether null or omit() is among the results that t chooses from.
func (t *Term) MayBeAbsent() (absent bool) {
	t.MapResults(func(result *Term) *Term {
		absent = absent || result.IsAbsent()
		return result
	})
	return absent
}

// OrEmpty returns t as a dyn that gives empty where t would leave its field out, as an empty optional does too.
func (t *Term) OrEmpty(empty *Term) *Term {
	return Dyn(t.MapResults(func(result *Term) *Term {
		switch {
		case result.IsAbsent():
			return Dyn(empty)
		case result.IsOptional():
			return result.Method("orValue", Dyn(empty))
		default:
			return result
		}
	}))
}

// MapResults replaces each term whose value t may hand on as its own.
func (t *Term) MapResults(replace func(*Term) *Term) *Term {
	var first int
	switch {
	case t.IsCall("dyn") && len(t.Args) == 1:
	case t.IsCall(operators.Conditional), t.Op == MethodOp && t.Name == "orValue" && len(t.Args) == 2:
		first = 1
	case t.IsCall("cel.bind") && len(t.Args) == 3:
		first = 2
	default:
		return replace(t)
	}
	rebuilt := *t
	rebuilt.Args = slices.Clone(t.Args)
	for i := first; i < len(t.Args); i++ {
		rebuilt.Args[i] = t.Args[i].MapResults(replace)
	}
	return &rebuilt
}

// MapParts replaces t, and then each term that goes straight into its result, at any depth.
func (t *Term) MapParts(replace func(*Term) *Term) *Term {
	var first int
	switch t = replace(t); {
	case t.Op == ListOp, t.Op == MapOp, t.IsCall("dyn"), t.IsCall(operators.Add), t.isMethod("merge", "flatten", "orValue"):
	case t.IsCall(operators.Conditional):
		first = 1
	case t.IsCall("cel.bind"), t.isMethod("map", "transformList", "transformMap", "transformMapEntry"):
		first = len(t.Args) - 1
	default:
		return t
	}
	args := slices.Clone(t.Args)
	for i := first; i < len(args); i++ {
		args[i] = args[i].MapParts(replace)
	}
	return t.withArgs(args...)
}

// WithNullFieldsOmitted returns t with an ImplicitOmit for each null that it writes into a field of its result.
func (t *Term) WithNullFieldsOmitted() *Term {
	return t.MapParts(func(part *Term) *Term {
		if part.Op != MapOp {
			return part
		}
		entries := slices.Clone(part.Args)
		for entry := range slices.Chunk(entries, 2) {
			entry[1] = entry[1].MapResults(func(result *Term) *Term {
				if result.IsNull() {
					return ImplicitOmit()
				}
				return result
			})
		}
		return part.withArgs(entries...)
	})
}
