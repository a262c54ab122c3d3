package hclexpr

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// KRO writes a null into the object, so a null in a result must become omit().
// Until then it stays null: omit() cannot be compared or encoded.

// omitting returns t with omit() for each null that goes straight into its result.
func omitting(t *expr.Term) *expr.Term {
	return t.MapParts(func(part *expr.Term) *expr.Term {
		if same(part, nullTerm) {
			return expr.ImplicitOmit()
		}
		return part
	})
}

func holdsNull(t *expr.Term) bool {
	return same(t, nullTerm) || slices.ContainsFunc(t.Args, holdsNull)
}

// rebuilt returns a copy of v built from its parts, so that each null within it goes
// straight into the result.
func (l emitter) rebuilt(v value) value {
	if !v.has(func(t typ) bool { return t.nullable }) {
		return v
	}
	return unlessNull(v, func(v value) value {
		switch v.kind {
		case listKind:
			return l.mapped(v, l.rebuilt)
		case recordKind:
			return l.share(v.term, "object", func(t *expr.Term) value {
				return l.eachField(computed(v.typ, t), func(_ string, field value) value { return l.rebuilt(field) })
			})
		default:
			key, release := l.variable("k")
			defer release()
			item, _ := l.variable("v")
			return computed(v.typ, v.term.Method("transformMap", key, item, l.rebuilt(load(v.element(), item)).stored()))
		}
	})
}

// eachField returns the record with each field put through change.
func (l *Lowerer) eachField(record value, change func(name string, field value) value) value {
	entries := map[string]value{}
	for _, name := range slices.Sorted(maps.Keys(record.fields)) {
		entries[name] = change(name, l.field(record, name, true))
	}
	return object(entries)
}
