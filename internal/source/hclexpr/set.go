package hclexpr

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// CEL has no sets. A set is a list without repeats, in the order in which Terraform goes through it.

func setOf(elem typ) typ { return typ{kind: listKind, elem: &elem, set: true} }

// toUniformList is toList, with the items of a written list converted to their common type.
func (l *Lowerer) toUniformList(v value) value {
	list := l.toList(v)
	if list.written {
		return tuple(l.unified(list.items...))
	}
	return list
}

// toUniformMap is toMap, with the values of a written object converted to their common type.
func (l *Lowerer) toUniformMap(v value) value {
	m := l.toMap(v)
	if !m.written {
		return m
	}
	entries, keys := map[string]value{}, m.keys()
	for i, entry := range l.unified(m.values()...) {
		entries[keys[i]] = entry
	}
	return object(entries)
}

func (l *Lowerer) toSet(v value) value {
	if v.set {
		return l.required(v)
	}
	list := l.toUniformList(v)
	switch elem := list.element(); {
	case list.constant != nil:
		return l.convertConstant(list, anySet)
	case !elem.nullable && (elem.isScalar() || elem.kind == dynKind && !readsOnlyInputs(list)):
		return generic(setOf(elem), cel("A.distinct().sort()", list.term))
	default:
		// Only Terraform knows its order for these, and their common type.
		return l.byTerraform(setOf(elem), "toset", list)
	}
}

// readsOnlyInputs reports whether v is likely to be a constant once the inputs are inlined.
func readsOnlyInputs(v value) bool {
	return slices.Equal(v.term.Value().Roots(), []string{expr.InputsRoot})
}

// unifiedLists converts the items of several lists or sets to their common type.
func (l library) unifiedLists(args []value) []value {
	lists := each(args, l.toUniformList)
	hasText := slices.ContainsFunc(lists, func(list value) bool { return list.element().kind == stringKind })
	hasFloat := slices.ContainsFunc(lists, func(list value) bool { return list.element().kind == floatKind })
	return each(lists, func(list value) value {
		switch elem := list.element(); {
		case hasText && elem.isNotText():
			return l.mapped(list, func(item value) value { return unlessNull(item, l.toString) })
		case hasFloat && elem.kind == intKind:
			return l.mapped(list, toFloat)
		default:
			return list
		}
	})
}

func (l library) setunion(args []value) value { return l.toSet(l.concat(l.unifiedLists(args))) }

// filteringSet returns the lowering of setintersection or setsubtract.
func filteringSet(pattern string) lowering {
	return func(l library, args []value) value {
		lists := l.unifiedLists(args)
		result := l.toSet(lists[0])
		for _, other := range lists[1:] {
			result = computed(result.typ, cel(pattern, result.term, cel("dyn(A)", other.term)))
		}
		return result
	}
}

func (l library) setproduct(args []value) value {
	product, elem := cel("[dyn([])]"), noneType
	for _, list := range each(args, l.toUniformList) {
		product, elem = cel("dyn(A.map(p, B.map(x, dyn(p + [dyn(x)]))).flatten())", product, list.term), join(elem, list.element())
	}
	result := computed(listOf(listOf(elem)), product)
	if slices.ContainsFunc(args, func(arg value) bool { return arg.set }) {
		return l.toSet(result)
	}
	return result
}
