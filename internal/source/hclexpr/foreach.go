package hclexpr

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Terraform's for_each, over a map or a set, becomes one iterator over the sorted
// keys. each.value looks its key up, and so keeps the type that the map gives it.

// keyed is a map or a set that for_each goes through.
type keyed struct {
	*Lowerer
	source value
}

// keyedBy checks the value of a for_each. One that is null or not set has no items.
func keyedBy(l *Lowerer, source value) keyed {
	switch {
	case source.term == invalid.term, source.hasKeys(), source.isNull():
	case source.kind == dynKind:
		source = l.orNull(source)
	case source.kind == listKind && !source.set && (source.schema == nil || !source.schema.UniqueItems):
		source = l.report(diag.Errorf(diag.InvalidArgument, "for_each takes a map or a set of strings, and this is a list").
			Fix("For strings, write toset(LIST). For objects, write { for item in LIST : item.name => item }."))
	case source.kind != listKind:
		source = l.mismatch(source, "a map or a set of strings")
	case source.element().isNotText() || source.element().hasKeys() || source.element().kind == listKind:
		source = l.report(diag.Errorf(diag.ExpressionType, "for_each takes a map or a set of strings, and each item of this set is %s", source.element()).
			Fix("Convert the items with tostring(), or give each a key, as in { for item in SET : item.name => item }."))
	}
	return keyed{l, source}
}

// keys returns the list of the keys, in the order of the objects that are made.
func (k keyed) keys() value {
	var keys value
	switch source := k.source.notNull(); {
	case source.term == invalid.term:
		return invalid
	case source.kind == listKind:
		keys = k.mapped(k.toSet(source), k.toString)
	case source.isNull():
		keys = tuple(nil)
	default:
		keys = keysOf(k.toMap(source))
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
		return tuple(each(m.keys(), text))
	default:
		return computed(listOf(stringType), cel("A.transformList(k, v, k).sort()", m.forReading().term))
	}
}

// each returns the value of each, given that of its key.
func (k keyed) each(key value) value {
	var item value
	switch source := k.source.notNull(); {
	case source.term == invalid.term, source.isNull(), source.written && len(source.values()) == 0:
		item = computed(dynType, expr.Dyn(key.term))
	case source.kind == listKind:
		item = key
	case source.objects != nil:
		item = objectWithKey(k.Lowerer, source, key)
	default:
		m := k.toMap(source).forReading()
		item = load(m.element(), cel("A[B]", m.term, key.term))
	}
	return object(map[string]value{"key": key, "value": item})
}

// ForEach lowers Terraform's form of for_each, and declares each.key and each.value until ForgetIterators.
func (l *Lowerer) ForEach(e hclsyntax.Expression) *expr.Value {
	defer l.moveTo(e.Range())()
	collection := keyedBy(l, l.lower(e))
	key, release := l.variable(expr.EachKey)
	release()
	list, it := iterationOf(l, collection.keys())
	l.iterators = map[string]iterator{key.Name: it}
	l.variables = map[string]value{expr.EachRoot: collection.each(root(stringType, key.Name))}
	return expr.Object(map[string]*expr.Value{key.Name: list}).At(l.source.Place(l.at))
}

// withKeys returns the objects of an entry as a map, if its for_each has keys.
func withKeys(l *Lowerer, id string, objects value) value {
	forEach := l.scope.ForEach[id]
	if forEach == nil || objects.kind != listKind {
		return objects
	}
	// The entry itself reports what is wrong with its for_each.
	lowered := l.lowerOnce("for_each of "+id, nil, func() value { return keyedBy(l, l.lower(forEach)).keys() })
	if !lowered.done || len(lowered.problems) > 0 {
		return objects
	}
	byKey := computed(mapOf(objects.element()), cel("A.transformMapEntry(i, k, {k: B[i]})", lowered.value.term, objects.term))
	byKey.keyList, byKey.objects = &lowered.value, &objects
	return byKey
}

// objectWithKey returns one of the objects of an entry.
func objectWithKey(l *Lowerer, byKey, key value) value {
	keys, objects := *byKey.keyList, *byKey.objects
	if name, fixed := key.text(); fixed && keys.constant != nil {
		for i, item := range keys.items {
			if other, _ := item.text(); other == name {
				return l.listItem(objects, integer(int64(i)))
			}
		}
		return l.fail("for_each has no key %q", name)
	}
	position := cel("B in A ? A.transformList(i, k, k == B, i)[0] : C", keys.term, key.term, failure(intType, "for_each makes no object with that key"))
	return l.item(objects, step{key: position}, cel("B in A", keys.term, key.term))
}
