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

// keyedBy checks the value of a for_each. One that is not set has no items.
func keyedBy(l *Lowerer, source value) keyed {
	if source.itemKeys != nil {
		return keyed{l, source}
	}
	switch {
	case source.term == invalid.term, source.hasKeys(), source.kind == dynKind, source.isNull():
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

func (v value) isSetOfKeys() bool { return v.kind == listKind && v.itemKeys == nil }

// keys returns the list of the keys, in the order of the objects that are made.
func (k keyed) keys() value {
	source := k.source.notNull()
	switch {
	case source.term == invalid.term:
		return invalid
	case source.isNull():
		return tuple(nil)
	case source.isSetOfKeys():
		source = k.mapped(k.toSet(source), k.toString)
	default:
		source = library{k.Lowerer}.keys([]value{source})
	}
	return pick(k.source.isSet(), source, tuple(nil))
}

// each returns the value of each, given that of its key.
func (k keyed) each(key value) value {
	item := key
	if source := k.source.notNull(); source.term == invalid.term || source.isNull() || source.written && len(source.values()) == 0 {
		item = computed(dynType, expr.Dyn(key.term))
	} else if source.itemKeys != nil {
		item = objectWithKey(k.Lowerer, source, key)
	} else if !source.isSetOfKeys() {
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

// withKeys gives the objects of an entry the keys of its for_each, so that they can be read as a map too.
func withKeys(l *Lowerer, id string, objects value) value {
	forEach := l.scope.ForEach[id]
	if forEach == nil || objects.kind != listKind {
		return objects
	}
	// The entry itself reports what is wrong with its for_each.
	lowered := l.lowerOnce("for_each of "+id, nil, func() value { return keyedBy(l, l.lower(forEach)).keys() })
	if lowered.done && len(lowered.problems) == 0 {
		objects.itemKeys = &lowered.value
	}
	return objects
}

// byKey returns the objects of an entry as a map.
func byKey(objects value) value {
	return computed(mapOf(objects.element()), cel("A.transformMapEntry(i, k, {k: B[i]})", objects.itemKeys.term, objects.term))
}

// objectWithKey returns one of the objects of an entry.
func objectWithKey(l *Lowerer, objects, key value) value {
	keys := *objects.itemKeys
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
