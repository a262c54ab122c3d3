package hclexpr

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// requiring returns term, or fails with the message unless the condition holds. try tests the condition first.
func (l library) requiring(holds *expr.Term, t typ, term *expr.Term, message string) *expr.Term {
	l.needs.add(holds)
	return choice(holds, term, failure(t, message))
}

// ofBools returns the lowering of alltrue or anytrue, to which a null item is false.
func ofBools(pattern string) lowering {
	return func(l library, args []value) value {
		bools := l.mapped(args[0], func(item value) value { return unlessNull(l.orNull(item), l.toBool) })
		return condition(cel(pattern, bools.term))
	}
}

func (l library) element(args []value) value {
	list, position := l.toList(args[0]), l.toInt(args[1])
	if n, fixed := position.integer(); fixed && len(list.items) > 0 {
		count := int64(len(list.items))
		return list.items[(n%count+count)%count]
	}
	wrapped := "(B % size(A) + size(A)) % size(A)"
	if position.natural {
		wrapped = "B % size(A)"
	}
	l.needs.add(cel("size(A) > 0", list.term))
	return load(list.element(), cel("A[size(A) > 0 ? "+wrapped+" : C]", list.term, position.term, failure(intType, "element() takes a list that is not empty")))
}

func (l library) slice(args []value) value {
	const message = "the start and the end of slice() must lie within the list, in that order"
	list, start, end := l.toList(args[0]), l.toInt(args[1]), l.toInt(args[2])
	if from, to, fixed := fixedBounds(start, end); fixed && list.written {
		if from < 0 || from > to || to > int64(len(list.items)) {
			return l.fail(message)
		}
		return tuple(list.items[from:to])
	}
	last := l.requiring(cel("0 <= B && B <= C && C <= size(A)", list.term, start.term, end.term), intType, end.term, message)
	return generic(listOf(list.element()), cel("A.slice(B, C)", list.term, start.term, last))
}

func fixedBounds(start, end value) (from, to int64, fixed bool) {
	from, fromFixed := start.integer()
	to, toFixed := end.integer()
	return from, to, fromFixed && toFixed
}

func (l library) one(args []value) value {
	const message = "one() takes a list of no more than one item"
	list, null := l.toList(args[0]), constant(nullValue)
	switch {
	case list.written && len(list.items) > 1:
		return l.fail(message)
	case list.written:
		return append(slices.Clip(list.items), null)[0]
	}
	l.needs.add(cel("size(A) <= 1", list.term))
	return pick(cel("size(A) > 0", list.term), load(list.element(), cel("A[size(A) == 1 ? 0 : B]", list.term, failure(intType, message))), null)
}

func (l library) coalescelist(args []value) value {
	result, anyUsable := computed(listOf(noneType), failure(dynType, "every argument of coalescelist() is null or empty")), never
	for _, arg := range slices.Backward(args) {
		if arg.isNull() {
			continue
		}
		arg = l.orNull(arg)
		list := l.toList(arg.notNull())
		usable := expr.Const(len(list.items) > 0)
		if !list.written {
			usable = cel("size(A) > 0", list.term)
		}
		usable = and(arg.isSet(), usable)
		result, anyUsable = pick(usable, list, result), or(usable, anyUsable)
	}
	l.needs.add(anyUsable)
	return result
}

func (l library) reverse(args []value) value {
	list := l.toList(args[0])
	if list.written {
		items := slices.Clone(list.items)
		slices.Reverse(items)
		return tuple(items)
	}
	return generic(listOf(list.element()), cel("A.reverse()", list.term))
}

// position lowers index.
func (l library) position(args []value) value {
	list, sought := l.toList(args[0]), l.required(args[1])
	if !sought.isScalar() && sought.kind != dynKind {
		return l.byTerraform(naturalType, "index", list, sought)
	}
	found := l.contains([]value{list, sought})
	first := cel("A.transformList(i, x, dyn(x) == B, i)[0]", list.term, sought.term)
	return computed(naturalType, l.requiring(found.term, intType, first, "index() finds no such item in the list"))
}

func (l library) chunklist(args []value) value {
	list, size := l.toUniformList(args[0]), l.toInt(args[1])
	if n, fixed := size.integer(); !fixed || n <= 0 {
		// A size of 0 asks for one chunk.
		size.term = l.requiring(cel("A >= 0", size.term), intType, cel("B == 0 ? size(A) + 1 : B", list.term, size.term), "the size of chunklist() is negative")
	}
	return computed(listOf(listOf(list.element())),
		cel("lists.range((size(A) + B - 1) / B).map(i, dyn(A.slice(i * B, [(i + 1) * B, size(A)].min())))", list.term, size.term))
}

func (l library) sum(args []value) value {
	numbers := l.mapped(args[0], l.toNumber)
	switch {
	case len(numbers.items) > 0:
		total := numbers.items[0]
		for _, n := range numbers.items[1:] {
			total = l.arithmetic(operators.Add, total, n)
		}
		return total
	case numbers.element().kind != intKind:
		// Doubles would not add up exactly.
		return l.byTerraform(floatType, "sum", numbers)
	}
	return computed(numbers.element(), l.requiring(cel("size(A) > 0", numbers.term), intType, cel("A.sum()", numbers.term), "sum() takes a list that is not empty"))
}

func (l library) zipmap(args []value) value {
	const message = "zipmap() takes as many keys as values"
	keys, values := l.mapped(args[0], l.toString), l.toList(args[1])
	if keys.constant != nil && values.written {
		if len(keys.items) != len(values.items) {
			return l.fail(message)
		}
		entries := map[string]value{}
		for i, key := range keys.items {
			name, _ := key.text()
			entries[name] = values.items[i]
		}
		return object(entries)
	}
	// Of two equal keys, the later wins.
	zipped := cel("A.transformMapEntry(i, k, !(k in A.slice(i + 1, size(A))), {k: B[i]})", keys.term, values.term)
	return computed(mapOf(values.element()), l.requiring(cel("size(A) == size(B)", keys.term, values.term), dynType, zipped, message))
}

func (l library) matchkeys(args []value) value {
	values, lists := l.toUniformList(args[0]), l.unifiedLists(args[1:])
	keys, sought := lists[0], lists[1]
	matched := cel("A.transformList(i, x, dyn(B[i]) in C, x)", values.term, keys.term, sought.term)
	return computed(listOf(values.element()), l.requiring(cel("size(A) == size(B)", values.term, keys.term), dynType, matched, "matchkeys() takes as many keys as values"))
}

func (l library) transpose(args []value) value {
	m := l.toMap(args[0])
	if lists := m.element(); lists.kind != listKind || lists.element().kind != stringKind || lists.has(func(t typ) bool { return t.nullable }) {
		return l.byTerraform(mapOf(listOf(stringType)), "transpose", m)
	}
	pairs := cel("A.map(k, k).sort().map(k, A[k].map(x, [string(x), k])).flatten()", m.term)
	return computed(mapOf(listOf(stringType)), cel(groupedPairs, pairs))
}
