package fields

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Unrecorded returns the scalars that we have written to a live object, and that the record of the
// last write does not account for, because it is lost or stale. Any of them may be a secret.
// Besides the record's, managers names the field managers that may have written for us.
func Unrecorded(live map[string]any, last artifact.Written, managers ...string) []any {
	stored := parse(last.Fields)
	root := rootOf(live, last.Manager, slices.Concat(managers, []string{policy.DefaultFieldManager})...)
	root.takeLabelWriterForUs("")
	var finder unrecordedFinder
	finder.value(root, stored.fields, false)
	return finder.found
}

type unrecordedFinder struct{ found []any }

// value searches a place. mayBeDefault says that the record has the struct around it, and not this field.
func (f *unrecordedFinder) value(at place, last *node, mayBeDefault bool) {
	if !at.heldBy(us, predecessor) || last.isSecret() || last.isIgnored() || last != nil && last.got == digest(at.live) {
		return
	}
	switch live := at.live.(type) {
	case map[string]any:
		for key := range live {
			field := last.field(key)
			f.value(at.field(key), field, field == nil && !at.isMap() && (mayBeDefault || !last.isUnwritten()))
		}
	case []any:
		f.list(at, last, mayBeDefault)
	default:
		if !mayBeDefault {
			f.found = append(f.found, live)
		}
	}
}

func (f *unrecordedFinder) list(at place, last *node, mayBeDefault bool) {
	keys := at.listKeys()
	placeOf, recorded := at.index, last.itemsByID()
	if keys != nil {
		placeOf = at.items(keys)
	}
	for i, item := range at.asList() {
		if keys != nil && (last == nil || last.keys != nil) {
			f.value(placeOf(i), recorded[keys.id(item)], false)
		} else {
			f.value(placeOf(i), last.item(i), mayBeDefault)
		}
	}
}

// PlainValues returns the scalars of d that are not sensitive.
func (d Declared) PlainValues() []any { return Scalars(d.tree) }

// Scalars lists the strings, numbers and booleans in a JSON tree, but for those that are wrapped as secret or ignored.
func Scalars(tree any) []any {
	if isScalar(tree) {
		return []any{tree}
	}
	var scalars []any
	for _, child := range (expr.Path{}).Each().Find(tree) {
		scalars = append(scalars, Scalars(child.Value)...)
	}
	return scalars
}

// MaskValues returns a tree with expr.Masked for each scalar that is among the values.
func MaskValues(tree any, values map[any]bool) any {
	if isScalar(tree) && values[tree] {
		return expr.Masked{}
	}
	return expr.Path{}.Each().Replace(tree, func(child any) (any, bool) { return MaskValues(child, values), true })
}

func isScalar(value any) bool {
	switch value.(type) {
	case string, int64, float64, bool:
		return true
	}
	return false
}
