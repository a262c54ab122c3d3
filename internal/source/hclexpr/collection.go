package hclexpr

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func (l library) length(args []value) value {
	switch v := l.required(args[0]).forReading(); {
	case v.objects != nil:
		return computed(naturalType, cel("size(A)", v.objects.term))
	case v.written:
		return integer(int64(len(v.values())))
	case v.kind == stringKind:
		return computed(naturalType, cel("size(A)", characters(v, "length")))
	case v.kind == dynKind:
		l.needs.untyped = true
		return l.share(v.term, "sized", func(t *expr.Term) value {
			return computed(naturalType, cel(`type(A) == type("") ? size(B) : size(A)`, t, characters(computed(stringType, t), "length")))
		})
	case v.kind == objectKind:
		return computed(naturalType, cel("size(dyn(A))", v.term))
	case v.isScalar():
		return l.mismatch(v, "a string, a list or a map")
	default:
		return computed(naturalType, cel("size(A)", v.term))
	}
}

func (l library) contains(args []value) value {
	list, sought := l.toList(args[0]), args[1]
	if !l.areComparable(list.element(), sought.typ) {
		return invalid
	}
	if list.element().kind != sought.kind && sought.isNumber() {
		sought.term = expr.Dyn(sought.term)
	}
	return condition(cel("A in B", sought.stored(), list.term))
}

func (l library) concat(args []value) value {
	lists := each(args, l.toList)
	if !slices.ContainsFunc(lists, func(list value) bool { return !list.written }) {
		return tuple(slices.Concat(each(lists, value.values)...))
	}
	elem, mixed := noneType, false
	for _, list := range lists {
		mixed = mixed || elem.isScalar() && list.element().isScalar() && elem.terraform() != list.element().terraform()
		elem = join(elem, list.element())
	}
	if mixed && !slices.ContainsFunc(lists, func(list value) bool { return list.written }) {
		return l.refuse("concat() of lists of different types may or may not convert their items in Terraform", "Convert the items with tostring().")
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
	// KRO's + reads the right side by the schema of the left, and may be a union.
	if first := lists[0]; !first.written && (first.isKeyed() || !elem.isScalar() || elem.nullable || first.schema == nil) {
		return generic(listOf(elem), cel("A.flatten()", expr.ListOf(each(lists, func(list value) *expr.Term { return list.term })...)))
	}
	return computed(listOf(elem), chain(compatible(lists...), func(a, b *expr.Term) *expr.Term { return expr.Call(operators.Add, a, b) }))
}

func chain(terms []*expr.Term, link func(a, b *expr.Term) *expr.Term) *expr.Term {
	result := terms[0]
	for _, next := range terms[1:] {
		result = link(result, next)
	}
	return result
}

func (l library) flatten(args []value) value {
	list := l.toList(args[0])
	if list.written && !slices.ContainsFunc(list.items, func(item value) bool { return item.kind == dynKind || item.kind == listKind && item.mayBeNull() }) {
		pieces := each(list.items, func(item value) value {
			if item.kind == listKind {
				return l.flatten([]value{item})
			}
			return tuple([]value{item})
		})
		return l.concat(append(pieces, tuple(nil)))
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
		return generic(listOf(elem), cel("A.flatten()", list.term))
	default:
		return computed(listOf(elem), cel("A.flatten(B)", list.term, integer(int64(depth)).term))
	}
}

func (l library) distinct(args []value) value {
	list := l.toUniformList(args[0])
	return generic(listOf(list.element()), cel("A.distinct()", list.term))
}

func (l library) sort(args []value) value {
	texts := l.mapped(args[0], l.toString)
	return computed(listOf(texts.element()), cel("A.sort()", texts.term))
}

func (l library) compact(args []value) value {
	texts := l.mapped(args[0], func(item value) value { return unlessNull(l.orNull(item), l.toString) })
	if texts.element().nullable {
		return computed(listOf(stringType), cel(`A.filter(x, x != null && x != "")`, texts.term))
	}
	return computed(listOf(stringType), cel(`A.filter(x, x != "")`, texts.term))
}

func (l library) keys(args []value) value {
	if args[0].objects != nil {
		return *args[0].keyList
	}
	m := l.toMap(args[0]).forReading()
	if m.written {
		return tuple(each(m.keys(), text))
	}
	return computed(listOf(stringType), cel(sortedKeys, m.term))
}

func (l library) values(args []value) value {
	if args[0].objects != nil {
		return *args[0].objects
	}
	m := l.toMap(args[0]).forReading()
	if m.written {
		return tuple(m.values())
	}
	return l.share(m.term, "source", func(source *expr.Term) value {
		return l.mapped(computed(listOf(stringType), cel(sortedKeys, source)), func(key value) value {
			return load(m.element(), cel("A[B]", source, key.term))
		})
	})
}

func (l library) lookup(args []value) value {
	m, key := l.required(args[0]), l.toString(args[1])
	if len(args) == 2 {
		return l.index(m, key)
	}
	fallback := args[2]
	if name, ok := key.text(); ok && (m.kind == recordKind || m.kind == objectKind) {
		return l.fieldOr(m, name, fallback)
	}
	m = l.toMap(m).forReading()
	found := load(m.element(), cel("A[B]", m.term, key.term))
	if m.kind == mapKind && found.isScalar() && fallback.isScalar() && found.terraform() != fallback.terraform() {
		if m.schema == nil || found.kind != stringKind {
			return l.mismatch(fallback, found.String()+", like the values of the map,")
		}
		fallback = unlessNull(fallback, l.toString)
	}
	if common := join(m.element(), fallback.typ); common.isPlain() && !fallback.mayBeNull() {
		return computed(common, cel("A[?B].orValue(C)", m.term, key.term, fallback.term))
	}
	return pick(cel("A in B", key.term, m.term), found, fallback)
}

func (l library) fieldOr(v value, name string, fallback value) value {
	if _, ok := v.fields[name]; v.kind == recordKind && !ok {
		return fallback
	}
	field := l.field(v, name, true)
	if v.kind == recordKind || field.present == nil {
		return field
	}
	return pick(field.present, field.notNull(), fallback)
}

// mergeable returns an argument of merge, to which null is an empty map.
func (l library) mergeable(v value) value {
	if v.isNull() {
		return object(nil)
	}
	if v = l.orNull(v); !v.mayBeNull() {
		return l.toMap(v)
	}
	return pick(v.present, l.toMap(v.notNull()), object(nil))
}

func (l library) merge(args []value) value {
	var pieces []value
	for _, m := range each(args, l.mergeable) {
		last := len(pieces) - 1
		switch {
		case m.written && len(m.entries) == 0:
		case m.written && last >= 0 && pieces[last].written:
			entries := maps.Clone(pieces[last].entries)
			maps.Copy(entries, m.entries)
			pieces[last] = object(entries)
		default:
			pieces = append(pieces, m)
		}
	}
	switch len(pieces) {
	case 0:
		return object(nil)
	case 1:
		return pieces[0]
	}
	elem := noneType
	for i, piece := range pieces {
		elem = join(elem, piece.element())
		pieces[i] = computed(mapOf(piece.element()), piece.term)
	}
	return generic(mapOf(elem), chain(compatible(pieces...), func(a, b *expr.Term) *expr.Term { return a.Method("merge", b) }))
}

func (l library) coalesce(args []value) value {
	var result value
	anyUsable, awaited := never, always
	for i, arg := range slices.Backward(l.unified(args...)) {
		if i == len(args)-1 && arg.absence == lateField {
			// With nothing else to fall back on, a live field is waited for.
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
	l.needs.add(anyUsable)
	return result
}
