package hclexpr

import "slices"

func setunionFunc(b *builder, args []value) value { return b.toSet(concatFunc(b, unifyLists(b, args))) }

// filteringSet returns the lowering of setintersection or setsubtract.
func filteringSet(pattern string) lowering {
	return func(b *builder, args []value) value {
		lists := unifyLists(b, args)
		result := b.toSet(lists[0])
		for _, other := range lists[1:] {
			result = computed(result.typ, cel(pattern, result.term, cel("dyn(A)", other.term)))
		}
		return result
	}
}

func setproductFunc(b *builder, args []value) value {
	product, elem := cel("[dyn([])]"), noneType
	for _, list := range mapEach(args, b.toUniformList) {
		product, elem = cel("dyn(A.map(p, B.map(x, dyn(p + [dyn(x)]))).flatten())", product, list.term), join(elem, list.element())
	}
	result := computed(listOf(listOf(elem)), product)
	if slices.ContainsFunc(args, func(arg value) bool { return arg.set }) {
		return b.toSet(result)
	}
	return result
}
