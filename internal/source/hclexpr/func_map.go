package hclexpr

import (
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func keysFunc(b *builder, args []value) value {
	if args[0].objects != nil {
		return *args[0].keyList
	}
	m := b.toMap(args[0]).forReading()
	if m.written {
		return tuple(mapEach(m.keys(), text))
	}
	return computed(listOf(stringType), cel(sortedKeys, m.term))
}

func valuesFunc(b *builder, args []value) value {
	if args[0].objects != nil {
		return *args[0].objects
	}
	m := b.toMap(args[0]).forReading()
	if m.written {
		return tuple(m.values())
	}
	return b.bindOnce(m.term, "source", func(source *expr.Term) value {
		return b.mapped(computed(listOf(stringType), cel(sortedKeys, source)), func(key value) value {
			return load(m.element(), cel("A[B]", source, key.term))
		})
	})
}

func lookupFunc(b *builder, args []value) value {
	m, key := b.required(args[0]), b.toString(args[1])
	if len(args) == 2 {
		return readIndex(b, m, key)
	}
	fallback := args[2]
	if name, ok := key.text(); ok && (m.kind == recordKind || m.kind == objectKind) {
		return readFieldOr(b, m, name, fallback)
	}
	m = b.toMap(m).forReading()
	found := load(m.element(), cel("A[B]", m.term, key.term))
	if m.kind == mapKind && found.isScalar() && fallback.isScalar() && found.terraform() != fallback.terraform() {
		if m.schema == nil || found.kind != stringKind {
			return b.mismatch(fallback, found.String()+", like the values of the map,")
		}
		fallback = unlessNull(fallback, b.toString)
	}
	if common := join(m.element(), fallback.typ); common.isPlain() && !fallback.mayBeNull() {
		return computed(common, cel("A[?B].orValue(C)", m.term, key.term, fallback.term))
	}
	return pick(cel("A in B", key.term, m.term), found, fallback)
}

func readFieldOr(b *builder, v value, name string, fallback value) value {
	if _, ok := v.fields[name]; v.kind == recordKind && !ok {
		return fallback
	}
	field := readField(b, v, name, true)
	if v.kind == recordKind || field.present == nil {
		return field
	}
	return pick(field.present, field.notNull(), fallback)
}

// mergeArgument converts an argument of merge, which treats null as an empty map.
func mergeArgument(b *builder, v value) value {
	if v.isNull() {
		return object(nil)
	}
	v = b.orNull(v)
	if !v.mayBeNull() {
		return b.toMap(v)
	}
	return pick(v.present, b.toMap(v.notNull()), object(nil))
}

func mergeFunc(b *builder, args []value) value {
	var pieces []value
	for _, m := range mapEach(args, func(arg value) value { return mergeArgument(b, arg) }) {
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
	return genericResult(mapOf(elem), chain(compatible(pieces...), func(base, over *expr.Term) *expr.Term { return base.Method("merge", over) }))
}

func zipmapFunc(b *builder, args []value) value {
	const message = "zipmap() takes as many keys as values"
	keys, values := b.mapped(args[0], b.toString), b.toList(args[1])
	if keys.constant != nil && values.written {
		if len(keys.items) != len(values.items) {
			return b.fail(message)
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
	return computed(mapOf(values.element()), failUnless(b, cel("size(A) == size(B)", keys.term, values.term), dynType, zipped, message))
}

func transposeFunc(b *builder, args []value) value {
	m := b.toMap(args[0])
	if lists := m.element(); lists.kind != listKind || lists.element().kind != stringKind || lists.has(func(t typ) bool { return t.nullable }) {
		return callTerraform(b, mapOf(listOf(stringType)), "transpose", m)
	}
	pairs := cel("A.map(k, k).sort().map(k, A[k].map(x, [string(x), k])).flatten()", m.term)
	return computed(mapOf(listOf(stringType)), cel(groupedPairs, pairs))
}
