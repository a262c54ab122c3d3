package expr

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// IsNull reports whether t itself is null.
func (t *Term) IsNull() bool { return t.Op == ConstOp && t.Const == nil }

// IsAbsent reports whether t itself is null or omit(), either of which leaves a field out.
func (t *Term) IsAbsent() bool { return t.IsNull() || t.IsCall("omit") }

// MayBeAbsent reports whether any branch of t gives null or omit().
func (t *Term) MayBeAbsent() (absent bool) {
	t.MapResults(func(result *Term) *Term {
		absent = absent || result.IsAbsent()
		return result
	})
	return absent
}

// OrEmpty returns t, typed as dyn, with empty in place of each branch that gives null, omit() or an empty
// optional.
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

// MapResults replaces each branch of t: each subterm whose value can become the value of t. It looks through
// conditionals, dyn(), orValue() and cel.bind().
func (t *Term) MapResults(replace func(*Term) *Term) *Term {
	var first int
	switch {
	case t.isDyn():
	case t.IsCall(operators.Conditional), t.isOrValue():
		first = 1
	case t.isBind():
		first = 2
	default:
		return replace(t)
	}
	return t.mapArgsFrom(first, func(arg *Term) *Term { return arg.MapResults(replace) })
}

// MapParts replaces t, and then each subterm whose value is copied into the result of t, such as a branch, a list
// item or a map entry, at any depth.
func (t *Term) MapParts(replace func(*Term) *Term) *Term {
	var first int
	t = replace(t)
	switch {
	case t.Op == ListOp, t.Op == MapOp, t.IsCall("dyn"), t.IsCall(operators.Add), t.isMethod("merge", "flatten", "orValue"):
	case t.IsCall(operators.Conditional):
		first = 1
	case t.IsCall("cel.bind"), t.isMethod("map", "transformList", "transformMap", "transformMapEntry"):
		first = len(t.Args) - 1
	default:
		return t
	}
	return t.mapArgsFrom(first, func(arg *Term) *Term { return arg.MapParts(replace) })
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
		return part.WithArgs(entries...)
	})
}
