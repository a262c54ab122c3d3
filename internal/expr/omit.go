package expr

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// ImplicitOmit returns an omit() that stands for a null in HCL, and that the author did not write. KRO has omit()
// only behind a feature gate, so OmitRewriter removes these from an RGD.
func ImplicitOmit() *Term { return &Term{Op: CallOp, Name: "omit", Implicit: true} }

// OmitRewriter rewrites terms so that they leave fields and items out without calling omit().
type OmitRewriter struct {
	// Explicit extends it from the calls of ImplicitOmit to those that an author wrote.
	Explicit bool
}

func (o OmitRewriter) isOmit(t *Term) bool { return t.IsCall("omit") && (t.Implicit || o.Explicit) }

func (o OmitRewriter) holdsOmit(t *Term) bool {
	return o.isOmit(t) || slices.ContainsFunc(t.Args, o.holdsOmit)
}

// MayOmit reports whether any branch of t gives omit().
func (o OmitRewriter) MayOmit(t *Term) (found bool) {
	t.MapResults(func(result *Term) *Term {
		found = found || o.isOmit(result)
		return result
	})
	return found
}

// AsNull returns t with null for each result that is omit().
func (o OmitRewriter) AsNull(t *Term) *Term {
	return t.MapResults(func(result *Term) *Term {
		if o.isOmit(result) {
			return Dyn(Const(nil))
		}
		return result
	})
}

// asOptional returns an optional that is empty where t gives omit(). Like omit(), it is a dyn.
func (o OmitRewriter) asOptional(t *Term) *Term {
	if t.IsCall(operators.Conditional) && o.isOmit(t.Args[2]) {
		if field := t.Args[1]; field.Op == SelectOp && t.Args[0].String() == Call("has", field).String() {
			return Dyn(field.Args[0].SelectOptional(field.Name))
		}
	}
	optional, _ := o.AsNull(t).AsOptional()
	return optional
}

// Rewrite returns t without omit() in the lists and maps that it builds. If t itself may give omit(), that is left
// for the caller to handle.
func (o OmitRewriter) Rewrite(t *Term) *Term {
	switch {
	case !o.holdsOmit(t):
		return t
	case t.isMethod("merge") && len(t.Args) == 2:
		return o.merge(t)
	case t.isBind() && t.Args[2].mergesOver(t.Args[0].Name):
		return o.mergeByName(t)
	}
	t = t.MapArgs(o.Rewrite)
	last := len(t.Args) - 1
	switch {
	case t.Op == ListOp, t.Op == MapOp:
		return o.WithOptionalEntries(t)
	case last < 0 || !o.MayOmit(t.Args[last]):
		return t
	case t.IsCall("optional.of"):
		return o.asOptional(t.Args[0])
	case t.isMethod("map", "transformList"):
		t.Args[last] = ListOf(OptionalEntry(o.asOptional(t.Args[last])))
		return Dyn(t.Method("flatten"))
	case t.isMethod("transformMap"):
		t.Args[last] = o.AsNull(t.Args[last])
		return withoutNullEntries(t)
	default:
		return t
	}
}

// WithOptionalEntries turns each list item or map entry that may be omit() into CEL's optional form, [?x] or {?k:
// x}.
func (o OmitRewriter) WithOptionalEntries(collection *Term) *Term {
	args := slices.Clone(collection.Args)
	for i, arg := range collection.Args {
		switch {
		case !o.MayOmit(arg):
		case collection.Op == ListOp:
			args[i] = OptionalEntry(o.asOptional(arg))
		default:
			args[i-1], args[i] = OptionalEntry(args[i-1]), o.asOptional(arg)
		}
	}
	return collection.WithArgs(args...)
}

// merge rewrites base.merge(over). An entry of over that is left out also removes
// that of base, so it is merged as null, and the nulls are dropped afterwards.
func (o OmitRewriter) merge(t *Term) *Term {
	over, hasNulls := o.withNullEntries(t.Args[1])
	merged := t.WithArgs(o.Rewrite(t.Args[0]), o.Rewrite(over))
	if hasNulls {
		return withoutNullEntries(merged)
	}
	return merged
}

// mergeByName is merge for the term of an aspect's merge_by_name, which binds a list of maps and merges each over
// another map.
func (o OmitRewriter) mergeByName(t *Term) *Term {
	hasNulls := false
	list := t.Args[1].MapResults(func(list *Term) *Term {
		var first int
		if list.isMethod("map", "transformList") {
			first = len(list.Args) - 1
		} else if list.Op != ListOp {
			return list
		}
		args := slices.Clone(list.Args)
		for i := first; i < len(args); i++ {
			item, found := o.withNullEntries(args[i])
			args[i], hasNulls = item, hasNulls || found
		}
		return list.WithArgs(args...)
	})
	bound := t.WithArgs(t.Args[0], o.Rewrite(list), o.Rewrite(t.Args[2]))
	if hasNulls {
		item := Ident("item_")
		return Dyn(bound).Method("map", item, withoutNullEntries(item))
	}
	return bound
}

// mergesOver reports whether t anywhere merges an item of the variable over a map.
func (t *Term) mergesOver(variable string) bool {
	if t.isMethod("merge") && len(t.Args) == 2 && t.Args[1].IsCall(operators.Index) && t.Args[1].Args[0].isMethod("filter") {
		return t.Args[1].Mentions(variable) > 0
	}
	return slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.mergesOver(variable) })
}

// withNullEntries returns the map t with null for each entry of its own that is omit(), and whether there is one.
func (o OmitRewriter) withNullEntries(t *Term) (_ *Term, found bool) {
	t = t.MapResults(func(m *Term) *Term {
		args := slices.Clone(m.Args)
		for i, arg := range m.Args {
			changed, isLast := false, i == len(args)-1
			switch {
			case m.Op == MapOp, m.isMethod("transformMap") && isLast:
				args[i], changed = o.AsNull(arg), o.MayOmit(arg)
			case m.isMethod("merge"), m.isMethod("transformMapEntry") && isLast:
				args[i], changed = o.withNullEntries(arg)
			}
			found = found || changed
		}
		return m.WithArgs(args...)
	})
	return t, found
}

func withoutNullEntries(m *Term) *Term {
	key, value := Ident("key_"), Ident("value_")
	return Dyn(Dyn(m).Method("transformMap", key, value, Call(operators.NotEquals, value, Const(nil)), value))
}
