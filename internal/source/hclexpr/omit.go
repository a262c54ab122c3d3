package hclexpr

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// KRO writes a null into the object, so a null in a result must become omit().
// That is done last, as omit() cannot be compared or encoded.

// withOmitForNull returns t with omit() in place of each null that is copied into its result.
func withOmitForNull(t *expr.Term) *expr.Term {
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

// rebuild returns a value that is assembled from the parts of v, so that withOmitForNull can reach each null inside it.
func rebuild(b *builder, v value) value {
	if !v.has(func(t typ) bool { return t.nullable }) {
		return v
	}
	return unlessNull(v, func(v value) value {
		switch v.kind {
		case listKind:
			return b.mapped(v, func(item value) value { return rebuild(b, item) })
		case recordKind:
			return b.bindOnce(v.term, "object", func(t *expr.Term) value {
				return mapFields(b, computed(v.typ, t), func(_ string, field value) value { return rebuild(b, field) })
			})
		default:
			key, release := b.names.newVariable("k")
			defer release()
			item, _ := b.names.newVariable("v")
			return computed(v.typ, v.term.Method("transformMap", key, item, rebuild(b, load(v.element(), item)).stored()))
		}
	})
}
