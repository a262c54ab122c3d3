package hclexpr

import (
	"cmp"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// splat lowers source[*].each, for which a value that is not a list is a
// list of one, or of none if it is null.
func (w *walker) splat(e *hclsyntax.SplatExpr) value {
	source := w.lower(e.Source)
	source = *cmp.Or(source.objects, &source)
	if source.isNull() {
		return tuple(nil)
	}
	if source.kind == listKind {
		source = w.build.required(source)
	}
	list := source.notNull()
	if source.kind == dynKind {
		list = computed(listOf(source.element()), cel("type(A) == type([]) ? A : A == null ? [] : [A]", source.term))
	} else if source.kind != listKind {
		list = tuple([]value{list})
	}
	outer := w.splatItems
	defer func() { w.splatItems = outer }()
	result, found := w.build.isolate(func() value {
		return w.build.mapped(list, func(item value) value {
			w.splatItems = with(outer, e.Item, item)
			return w.lower(e.Each)
		})
	})
	if source.present != nil && !source.mayBeNull() {
		w.build.preconditions.add(source.present)
	}
	w.build.preconditions.addAll(found, func(needed *expr.Term) *expr.Term { return or(not(source.isSet()), needed) })
	return pick(source.isSet(), result, tuple(nil))
}
