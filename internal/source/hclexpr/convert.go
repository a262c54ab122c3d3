package hclexpr

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// toString converts v as Terraform does where it needs a string. Like the other conversions, it reports a value
// that cannot be converted, and does not accept null.
func (b *builder) toString(v value) value {
	v = b.required(v)
	switch {
	case v.kind == stringKind:
		return v
	case v.constant != nil:
		return convertConstant(b.reporter, v, cty.String)
	case v.kind == intKind, v.kind == boolKind:
		return computed(asciiType, cel("string(A)", v.term))
	case v.kind == floatKind && v.rounded:
		return computed(asciiType, cel(`double("%.6f".format([A])) == A ? "%s".format([A]) : B`, v.term,
			failure(stringType, "a quotient with more than six decimals has no exact text: round it with floor() or ceil()")))
	case v.kind == floatKind:
		// string() would write a million as 1e+06.
		return computed(asciiType, cel(`"%s".format([A])`, v.term))
	case v.kind == dynKind && v.rounded:
		return b.refuseRounded()
	case v.kind == dynKind:
		b.preconditions.untyped = true
		return computed(stringType, cel(`type(A) == type(0.0) ? "%s".format([A]) : string(A)`, v.term))
	default:
		return b.mismatch(v, "a string")
	}
}

func (b *builder) toBool(v value) value {
	v = b.required(v)
	switch {
	case v.kind == boolKind:
		return v
	case v.constant != nil:
		return convertConstant(b.reporter, v, cty.Bool)
	case v.kind == dynKind:
		b.preconditions.untyped = true
		return computed(boolType, cel("bool(A)", v.term))
	case v.kind == stringKind:
		const isBool = `A in ["true", "false", "1", "0"]`
		b.preconditions.add(cel(isBool, v.term))
		return computed(boolType, cel("bool("+isBool+" ? A : B)", v.term, failure(stringType, "a string is neither true nor false")))
	default:
		return b.mismatch(v, "a bool")
	}
}

// toNumber returns an int or a float.
func (b *builder) toNumber(v value) value {
	v = b.required(v)
	switch {
	case v.isNumber():
		return v
	case v.constant != nil:
		return convertConstant(b.reporter, v, cty.Number)
	case v.kind == dynKind:
		b.preconditions.markUntestable(untypedConversion)
		return computed(typ{kind: floatKind, rounded: v.rounded}, cel("double(A)", v.term))
	case v.kind == stringKind:
		b.preconditions.add(cel(`A.matches("^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eEpP][-+]?[0-9]+)?$")`, v.term))
		return computed(floatType, cel(`double(A.matches("^[-+.0-9eE]{1,15}$") ? A : B)`, v.term, failure(stringType, "a string is not a number of at most 15 digits")))
	default:
		return b.mismatch(v, "a number")
	}
}

func (b *builder) toInt(v value) value {
	n := b.toNumber(v)
	switch {
	case n.kind == intKind:
		return n
	case n.constant != nil:
		return b.mismatch(v, "a whole number")
	default:
		b.preconditions.add(cel("double(int(A)) == A", n.term))
		return computed(intType, cel("double(int(A)) == A ? int(A) : B", n.term, failure(intType, "a number is not whole")))
	}
}

func toFloat(n value) value {
	if n.kind != intKind {
		return n
	}
	converted := n
	converted.typ, converted.term, converted.optional = floatType, cel("double(A)", n.term), nil
	if whole, ok := n.integer(); ok {
		converted.term = expr.Const(float64(whole))
	}
	return converted
}

func (b *builder) toList(v value) value {
	v = b.required(v)
	switch v.kind {
	case listKind:
		if v.set && v.written {
			return tuple(v.items)
		}
		v.set = false
		return v
	case dynKind:
		b.preconditions.untyped = true
		// The + fails for a map, whose keys a list macro would otherwise iterate over.
		return computed(listOf(v.element()), cel("dyn([] + A)", v.term))
	default:
		b.mismatch(v, "a list")
		return computed(listOf(dynType), invalid.term)
	}
}

// toMap returns a map or a record. An object with a schema becomes the map of
// its fields that are set.
func (b *builder) toMap(v value) value {
	v = b.required(v)
	switch v.kind {
	case mapKind, recordKind:
		return v
	case dynKind:
		b.preconditions.untyped = true
		return computed(mapOf(v.element()), v.term)
	case objectKind:
		for _, name := range slices.Sorted(maps.Keys(v.schema.Properties)) {
			if !isIdentifier(name) || name == "namespace" {
				b.refuse("KRO respells the field "+name+" when "+v.path+" is taken as a map", "Read the fields one by one.")
				break
			}
		}
		return computed(mapOf(v.element()), expr.Dyn(v.term))
	default:
		b.mismatch(v, "a map")
		return computed(mapOf(dynType), invalid.term)
	}
}

// toUniformList is toList, with the items of a written list converted to their common type.
func (b *builder) toUniformList(v value) value {
	list := b.toList(v)
	if list.written {
		return tuple(unify(b, list.items...))
	}
	return list
}

// toUniformMap is toMap, with the values of a written object converted to their common type.
func (b *builder) toUniformMap(v value) value {
	m := b.toMap(v)
	if !m.written {
		return m
	}
	entries, keys := map[string]value{}, m.keys()
	for i, entry := range unify(b, m.values()...) {
		entries[keys[i]] = entry
	}
	return object(entries)
}

// toSet returns a set. CEL has none, so that is a list without repeats, in Terraform's order.
func (b *builder) toSet(v value) value {
	if v.set {
		return b.required(v)
	}
	list := b.toUniformList(v)
	switch elem := list.element(); {
	case list.constant != nil:
		return convertConstant(b.reporter, list, anySet)
	case !elem.nullable && (elem.isScalar() || elem.kind == dynKind && !readsOnlyInputs(list)):
		return genericResult(setOf(elem), cel("A.distinct().sort()", list.term))
	default:
		// CEL cannot reproduce Terraform's order for these items, or find their common type.
		return callTerraform(b, setOf(elem), "toset", list)
	}
}

// readsOnlyInputs reports whether v is likely to be a constant once the inputs are inlined.
func readsOnlyInputs(v value) bool {
	return slices.Equal(v.term.Value().Roots(), []string{expr.InputsRoot})
}
