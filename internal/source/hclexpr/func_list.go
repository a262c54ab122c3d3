package hclexpr

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func lengthFunc(b *builder, args []value) value {
	v := b.required(args[0]).forReading()
	switch {
	case v.objects != nil:
		return computed(nonNegativeType, cel("size(A)", v.objects.term))
	case v.written:
		return integer(int64(len(v.values())))
	case v.kind == stringKind:
		return computed(nonNegativeType, cel("size(A)", countableText(v, "length")))
	case v.kind == dynKind:
		b.preconditions.untyped = true
		return b.bindOnce(v.term, "sized", func(t *expr.Term) value {
			return computed(nonNegativeType, cel(`type(A) == type("") ? size(B) : size(A)`, t, countableText(computed(stringType, t), "length")))
		})
	case v.kind == objectKind:
		return computed(nonNegativeType, cel("size(dyn(A))", v.term))
	case v.isScalar():
		return b.mismatch(v, "a string, a list or a map")
	default:
		return computed(nonNegativeType, cel("size(A)", v.term))
	}
}

func containsFunc(b *builder, args []value) value {
	list, sought := b.toList(args[0]), args[1]
	if !areComparable(b.reporter, list.element(), sought.typ) {
		return invalid
	}
	if list.element().kind != sought.kind && sought.isNumber() {
		sought.term = expr.Dyn(sought.term)
	}
	return condition(cel("A in B", sought.stored(), list.term))
}

func concatFunc(b *builder, args []value) value {
	lists := mapEach(args, b.toList)
	if !slices.ContainsFunc(lists, func(list value) bool { return !list.written }) {
		return tuple(slices.Concat(mapEach(lists, value.values)...))
	}
	elem, mixed := noneType, false
	for _, list := range lists {
		mixed = mixed || elem.isScalar() && list.element().isScalar() && elem.terraform() != list.element().terraform()
		elem = join(elem, list.element())
	}
	if mixed && !slices.ContainsFunc(lists, func(list value) bool { return list.written }) {
		return b.refuse("concat() of lists of different types may or may not convert their items in Terraform", "Convert the items with tostring().")
	}
	return concatenated(elem, lists)
}

func concatenated(elem typ, lists []value) value {
	lists = slices.DeleteFunc(lists, func(list value) bool { return list.written && len(list.items) == 0 })
	switch len(lists) {
	case 0:
		return tuple(nil)
	case 1:
		return computed(lists[0].typ, lists[0].term)
	}
	// KRO's + applies the left list's schema to the right one, and merges by key if that is a set or a map.
	if first := lists[0]; !first.written && (first.isKeyed() || !elem.isScalar() || elem.nullable || first.schema == nil) {
		return genericResult(listOf(elem), cel("A.flatten()", expr.ListOf(mapEach(lists, func(list value) *expr.Term { return list.term })...)))
	}
	return computed(listOf(elem), chain(compatible(lists...), func(a, b *expr.Term) *expr.Term { return expr.Call(operators.Add, a, b) }))
}

func flattenFunc(b *builder, args []value) value {
	list := b.toList(args[0])
	if list.written && !slices.ContainsFunc(list.items, func(item value) bool { return item.kind == dynKind || item.kind == listKind && item.mayBeNull() }) {
		pieces := mapEach(list.items, func(item value) value {
			if item.kind == listKind {
				return flattenFunc(b, []value{item})
			}
			return tuple([]value{item})
		})
		return concatFunc(b, append(pieces, tuple(nil)))
	}
	elem, depth := list.element(), 0
	for ; elem.kind == listKind && !elem.nullable; elem = elem.element() {
		depth++
	}
	switch {
	case elem.kind == dynKind || elem.kind == listKind:
		return computed(listOf(typ{nullable: elem.nullable, rounded: elem.rounded}), cel("A.flatten(B)", list.term, integer(expr.MaxDepth).term))
	case depth == 0:
		return list
	case depth == 1:
		return genericResult(listOf(elem), cel("A.flatten()", list.term))
	default:
		return computed(listOf(elem), cel("A.flatten(B)", list.term, integer(int64(depth)).term))
	}
}

func distinctFunc(b *builder, args []value) value {
	list := b.toUniformList(args[0])
	return genericResult(listOf(list.element()), cel("A.distinct()", list.term))
}

func sortFunc(b *builder, args []value) value {
	texts := b.mapped(args[0], b.toString)
	return computed(listOf(texts.element()), cel("A.sort()", texts.term))
}

func compactFunc(b *builder, args []value) value {
	texts := b.mapped(args[0], func(item value) value { return unlessNull(b.orNull(item), b.toString) })
	if texts.element().nullable {
		return computed(listOf(stringType), cel(`A.filter(x, x != null && x != "")`, texts.term))
	}
	return computed(listOf(stringType), cel(`A.filter(x, x != "")`, texts.term))
}

func coalesceFunc(b *builder, args []value) value {
	var result value
	anyUsable, awaited := never, always
	for i, arg := range slices.Backward(unify(b, args...)) {
		if i == len(args)-1 && arg.absence == pendingField {
			// A live field in last position has no fallback, so it is waited for.
			awaited, arg = isNotNull(arg), arg.notNull()
		}
		usable := isNotNull(arg)
		if literal, ok := arg.text(); ok {
			usable = expr.Const(literal != "")
		} else if arg.kind == stringKind || arg.kind == dynKind {
			usable = and(usable, cel(`A != ""`, compatible(arg)[0]))
		}
		if i == len(args)-1 {
			result = computed(arg.typ, failure(arg.typ, "every argument of coalesce() is null or empty"))
		}
		result = pick(usable, arg.notNull(), result)
		anyUsable, awaited = or(and(awaited, usable), anyUsable), always
	}
	b.preconditions.add(anyUsable)
	return result
}

// boolListFunction returns the lowering of alltrue or anytrue, which treat a null item as false.
func boolListFunction(pattern string) lowering {
	return func(b *builder, args []value) value {
		bools := b.mapped(args[0], func(item value) value { return unlessNull(b.orNull(item), b.toBool) })
		return condition(cel(pattern, bools.term))
	}
}

func elementFunc(b *builder, args []value) value {
	list, position := b.toList(args[0]), b.toInt(args[1])
	if n, fixed := position.integer(); fixed && len(list.items) > 0 {
		count := int64(len(list.items))
		return list.items[(n%count+count)%count]
	}
	wrapped := "(B % size(A) + size(A)) % size(A)"
	if position.nonNegative {
		wrapped = "B % size(A)"
	}
	b.preconditions.add(cel("size(A) > 0", list.term))
	return load(list.element(), cel("A[size(A) > 0 ? "+wrapped+" : C]", list.term, position.term, failure(intType, "element() takes a list that is not empty")))
}

func sliceFunc(b *builder, args []value) value {
	const message = "the start and the end of slice() must lie within the list, in that order"
	list, start, end := b.toList(args[0]), b.toInt(args[1]), b.toInt(args[2])
	if from, to, fixed := fixedBounds(start, end); fixed && list.written {
		if from < 0 || from > to || to > int64(len(list.items)) {
			return b.fail(message)
		}
		return tuple(list.items[from:to])
	}
	last := failUnless(b, cel("0 <= B && B <= C && C <= size(A)", list.term, start.term, end.term), intType, end.term, message)
	return genericResult(listOf(list.element()), cel("A.slice(B, C)", list.term, start.term, last))
}

func fixedBounds(start, end value) (from, to int64, fixed bool) {
	from, fromFixed := start.integer()
	to, toFixed := end.integer()
	return from, to, fromFixed && toFixed
}

func oneFunc(b *builder, args []value) value {
	const message = "one() takes a list of no more than one item"
	list, null := b.toList(args[0]), constant(nullValue)
	switch {
	case list.written && len(list.items) > 1:
		return b.fail(message)
	case list.written:
		return append(slices.Clip(list.items), null)[0]
	}
	b.preconditions.add(cel("size(A) <= 1", list.term))
	return pick(cel("size(A) > 0", list.term), load(list.element(), cel("A[size(A) == 1 ? 0 : B]", list.term, failure(intType, message))), null)
}

func coalescelistFunc(b *builder, args []value) value {
	result, anyUsable := computed(listOf(noneType), failure(dynType, "every argument of coalescelist() is null or empty")), never
	for _, arg := range slices.Backward(args) {
		if arg.isNull() {
			continue
		}
		arg = b.orNull(arg)
		list := b.toList(arg.notNull())
		usable := expr.Const(len(list.items) > 0)
		if !list.written {
			usable = cel("size(A) > 0", list.term)
		}
		usable = and(arg.isSet(), usable)
		result, anyUsable = pick(usable, list, result), or(usable, anyUsable)
	}
	b.preconditions.add(anyUsable)
	return result
}

func reverseFunc(b *builder, args []value) value {
	list := b.toList(args[0])
	if list.written {
		items := slices.Clone(list.items)
		slices.Reverse(items)
		return tuple(items)
	}
	return genericResult(listOf(list.element()), cel("A.reverse()", list.term))
}

// indexFunc lowers index.
func indexFunc(b *builder, args []value) value {
	list, sought := b.toList(args[0]), b.required(args[1])
	if !sought.isScalar() && sought.kind != dynKind {
		return callTerraform(b, nonNegativeType, "index", list, sought)
	}
	found := containsFunc(b, []value{list, sought})
	first := cel("A.transformList(i, x, dyn(x) == B, i)[0]", list.term, sought.term)
	return computed(nonNegativeType, failUnless(b, found.term, intType, first, "index() finds no such item in the list"))
}

func chunklistFunc(b *builder, args []value) value {
	list, size := b.toUniformList(args[0]), b.toInt(args[1])
	if n, fixed := size.integer(); !fixed || n <= 0 {
		// A size of 0 asks for one chunk.
		size.term = failUnless(b, cel("A >= 0", size.term), intType, cel("B == 0 ? size(A) + 1 : B", list.term, size.term), "the size of chunklist() is negative")
	}
	return computed(listOf(listOf(list.element())),
		cel("lists.range((size(A) + B - 1) / B).map(i, dyn(A.slice(i * B, [(i + 1) * B, size(A)].min())))", list.term, size.term))
}

func matchkeysFunc(b *builder, args []value) value {
	values, lists := b.toUniformList(args[0]), unifyLists(b, args[1:])
	keys, sought := lists[0], lists[1]
	matched := cel("A.transformList(i, x, dyn(B[i]) in C, x)", values.term, keys.term, sought.term)
	return computed(listOf(values.element()), failUnless(b, cel("size(A) == size(B)", values.term, keys.term), dynType, matched, "matchkeys() takes as many keys as values"))
}
