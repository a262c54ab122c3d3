package hclexpr

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Terraform's for_each, over a map or a set, becomes one iterator over the sorted
// keys. each.value looks its key up, and so keeps the type that the map gives it.

// keyed is a map or a set that for_each goes through.
type keyed struct {
	build  *builder
	source value
}

// keyedBy checks the value of a for_each. One that is null or not set has no items.
func keyedBy(b *builder, source value) keyed {
	switch {
	case source.isInvalid(), source.hasKeys(), source.isNull():
	case source.kind == dynKind:
		source = b.orNull(source)
	case source.kind == listKind && !source.set && (source.schema == nil || !source.schema.UniqueItems):
		source = b.report(diag.Errorf(diag.InvalidArgument, "for_each takes a map or a set of strings, and this is a list").
			Fix("For strings, write toset(LIST). For objects, write { for item in LIST : item.name => item }."))
	case source.kind != listKind:
		source = b.mismatch(source, "a map or a set of strings")
	case source.element().isNotText() || source.element().hasKeys() || source.element().kind == listKind:
		source = b.report(diag.Errorf(diag.ExpressionType, "for_each takes a map or a set of strings, and each item of this set is %s", source.element()).
			Fix("Convert the items with tostring(), or give each a key, as in { for item in SET : item.name => item }."))
	}
	return keyed{b, source}
}

// keys returns the list of the keys, in the order of the objects that are made.
func (k keyed) keys() value {
	var keys value
	switch source := k.source.notNull(); {
	case source.isInvalid():
		return invalid
	case source.kind == listKind:
		keys = k.build.mapped(k.build.toSet(source), k.build.toString)
	case source.isNull():
		keys = tuple(nil)
	default:
		keys = keysOf(k.build.toMap(source))
	}
	keys = pick(k.source.isSet(), keys, tuple(nil))
	keys.term = keys.term.Spelled(k.source.spelling)
	return keys
}

// keysOf returns the sorted keys of a map. Where it can, it reads no value, as one may be a secret.
func keysOf(m value) value {
	switch {
	case m.keyList != nil:
		return *m.keyList
	case m.written, m.isNull():
		return tuple(mapEach(m.keys(), text))
	default:
		return computed(listOf(stringType), cel("A.transformList(k, v, k).sort()", m.forReading().term))
	}
}

// each returns the value of each, given that of its key.
func (k keyed) each(key value) value {
	var item value
	switch source := k.source.notNull(); {
	case source.isInvalid(), source.isNull(), source.written && len(source.values()) == 0:
		item = computed(dynType, expr.Dyn(key.term))
	case source.kind == listKind:
		item = key
	case source.objects != nil:
		item = objectWithKey(k.build, source, key)
	default:
		m := k.build.toMap(source).forReading()
		item = load(m.element(), cel("A[B]", m.term, key.term))
	}
	return object(map[string]value{"key": key, "value": item})
}

// withKeys returns the objects of an entry as a map, if its for_each has keys.
func withKeys(w *walker, id string, objects value) value {
	forEach := w.scope.ForEach[id]
	if forEach == nil || objects.kind != listKind {
		return objects
	}
	// The entry itself reports what is wrong with its for_each.
	lowered := w.lowerOnce("for_each of "+id, nil, func(inner *walker) value { return keyedBy(inner.build, inner.lower(forEach)).keys() })
	if !lowered.done || len(lowered.problems) > 0 {
		return objects
	}
	byKey := computed(mapOf(objects.element()), cel("A.transformMapEntry(i, k, {k: B[i]})", lowered.value.term, objects.term))
	byKey.keyList, byKey.objects = &lowered.value, &objects
	return byKey
}
