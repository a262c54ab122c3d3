package hclexpr

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func (l *Lowerer) convertConstant(v value, to cty.Type) value {
	converted, err := convert.Convert(*v.constant, to)
	if err != nil {
		return l.mismatch(v, "a "+to.FriendlyName())
	}
	return l.folded(converted, nil)
}

func (l *Lowerer) toString(v value) value {
	switch v = l.required(v); {
	case v.kind == stringKind:
		return v
	case v.constant != nil:
		return l.convertConstant(v, cty.String)
	case v.kind == intKind, v.kind == boolKind:
		return computed(asciiType, cel("string(A)", v.term))
	case v.kind == floatKind && v.rounded:
		return computed(asciiType, cel(`double("%.6f".format([A])) == A ? "%s".format([A]) : B`, v.term,
			failure(stringType, "a quotient with more than six decimals has no exact text: round it with floor() or ceil()")))
	case v.kind == floatKind:
		// string() would write a million as 1e+06.
		return computed(asciiType, cel(`"%s".format([A])`, v.term))
	case v.kind == dynKind && v.rounded:
		return l.refuseRounded()
	case v.kind == dynKind:
		l.needs.untyped = true
		return computed(stringType, cel(`type(A) == type(0.0) ? "%s".format([A]) : string(A)`, v.term))
	default:
		return l.mismatch(v, "a string")
	}
}

func (l *Lowerer) refuseRounded() value {
	return l.refuse("this may hold a quotient such as 1/3, which Terraform writes with more digits than CEL has", "Round the quotient with floor() or ceil().")
}

func (l *Lowerer) toBool(v value) value {
	switch v = l.required(v); {
	case v.kind == boolKind:
		return v
	case v.constant != nil:
		return l.convertConstant(v, cty.Bool)
	case v.kind == dynKind:
		l.needs.untyped = true
		return computed(boolType, cel("bool(A)", v.term))
	case v.kind == stringKind:
		const isBool = `A in ["true", "false", "1", "0"]`
		l.needs.add(cel(isBool, v.term))
		return computed(boolType, cel("bool("+isBool+" ? A : B)", v.term, failure(stringType, "a string is neither true nor false")))
	default:
		return l.mismatch(v, "a bool")
	}
}

// toNumber returns an int or a float.
func (l *Lowerer) toNumber(v value) value {
	switch v = l.required(v); {
	case v.isNumber():
		return v
	case v.constant != nil:
		return l.convertConstant(v, cty.Number)
	case v.kind == dynKind:
		l.needs.cannotTell(untypedConversion)
		return computed(typ{kind: floatKind, rounded: v.rounded}, cel("double(A)", v.term))
	case v.kind == stringKind:
		l.needs.add(cel(`A.matches("^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eEpP][-+]?[0-9]+)?$")`, v.term))
		return computed(floatType, cel(`double(A.matches("^[-+.0-9eE]{1,15}$") ? A : B)`, v.term, failure(stringType, "a string is not a number of at most 15 digits")))
	default:
		return l.mismatch(v, "a number")
	}
}

func (l *Lowerer) toInt(v value) value {
	switch n := l.toNumber(v); {
	case n.kind == intKind:
		return n
	case n.constant != nil:
		return l.mismatch(v, "a whole number")
	default:
		l.needs.add(cel("double(int(A)) == A", n.term))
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

func (l *Lowerer) toList(v value) value {
	switch v = l.required(v); v.kind {
	case listKind:
		if v.set && v.written {
			return tuple(v.items)
		}
		v.set = false
		return v
	case dynKind:
		l.needs.untyped = true
		// Left alone, the macros of lists would go through a map's keys.
		return computed(listOf(v.element()), cel("dyn([] + A)", v.term))
	default:
		l.mismatch(v, "a list")
		return computed(listOf(dynType), invalid.term)
	}
}

// toMap returns a map or a record. An object with a schema becomes the map of
// its fields that are set.
func (l *Lowerer) toMap(v value) value {
	switch v = l.required(v); v.kind {
	case mapKind, recordKind:
		return v
	case dynKind:
		l.needs.untyped = true
		return computed(mapOf(v.element()), v.term)
	case objectKind:
		for _, name := range slices.Sorted(maps.Keys(v.schema.Properties)) {
			if !isIdentifier(name) || name == "namespace" {
				l.refuse("KRO respells the field "+name+" when "+v.path+" is taken as a map", "Read the fields one by one.")
				break
			}
		}
		return computed(mapOf(v.element()), expr.Dyn(v.term))
	default:
		l.mismatch(v, "a map")
		return computed(mapOf(dynType), invalid.term)
	}
}

// unlessNull applies a conversion that leaves null as it is.
func unlessNull(v value, change func(value) value) value {
	if v.isNull() {
		return v
	}
	changed := change(v.notNull())
	changed.present, changed.absence = v.present, v.absence
	return changed
}

// unified converts values to their common type, as Terraform does with the
// branches of a conditional.
func (l *Lowerer) unified(values ...value) []value {
	var types []cty.Type
	for _, v := range values {
		if t := v.terraform(); t != cty.DynamicPseudoType {
			types = append(types, t)
		}
	}
	if len(types) == 0 {
		return values
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType {
		l.report(diag.Errorf(diag.ExpressionType, "Terraform finds no common type for %s and %s", types[0].FriendlyName(), types[len(types)-1].FriendlyName()).
			Fix("Give them the same type and, if they are objects, the same attributes. Null fits any type, and leaves a field out."))
		return values
	}
	values = each(values, func(v value) value { return l.convertTo(v, common) })
	if !allConstant(values...) && slices.ContainsFunc(values, func(v value) bool { return v.kind == floatKind }) {
		return each(values, toFloat)
	}
	return values
}

// convertTo converts v to a type that unification gave. That only ever turns
// numbers and bools into strings.
func (l *Lowerer) convertTo(v value, to cty.Type) value {
	switch {
	case v.isNull():
		return v
	case v.constant != nil && !to.HasDynamicTypes():
		return l.convertConstant(v, to)
	case to == cty.String:
		return unlessNull(v, l.toString)
	case to.IsSetType() && v.kind == listKind:
		return unlessNull(v, func(list value) value {
			if !list.set || needsText(list.typ, to) {
				list = l.convertTo(l.toList(list), cty.List(to.ElementType()))
			}
			return l.toSet(list)
		})
	case to.IsPrimitiveType(), to == cty.DynamicPseudoType, !v.written && !needsText(v.typ, to):
		return v
	case v.written && v.kind == listKind:
		items := slices.Clone(v.items)
		for i, item := range items {
			items[i] = l.convertTo(item, partOf(to, i, ""))
		}
		return tuple(items)
	case v.kind == recordKind && (v.written || isShort(v.term)):
		return unlessNull(v, func(record value) value {
			return l.eachField(record, func(name string, field value) value { return l.convertTo(field, partOf(to, 0, name)) })
		})
	case v.kind == listKind:
		return unlessNull(v, func(list value) value {
			return l.mapped(list, func(item value) value { return l.convertTo(item, to.ElementType()) })
		})
	default:
		return l.refuse("Terraform would turn the numbers or bools within this value into strings, to match the other values", "Convert them with tostring(), or give the values the same type.")
	}
}

func (t typ) isNotText() bool { return t.isScalar() && t.kind != stringKind }

// needsText reports whether converting from t to another type changes anything.
func needsText(t typ, to cty.Type) bool {
	switch {
	case to.IsPrimitiveType() || to == cty.DynamicPseudoType:
		return to == cty.String && t.isNotText()
	case t.elem != nil:
		return to.IsCollectionType() && needsText(*t.elem, to.ElementType())
	}
	for name, field := range t.fields {
		if needsText(field, partOf(to, 0, name)) {
			return true
		}
	}
	return false
}

// partOf returns the type of the item or attribute of a collection type.
func partOf(t cty.Type, index int, name string) cty.Type {
	switch {
	case t.IsTupleType():
		return t.TupleElementType(index)
	case t.IsObjectType():
		return t.AttributeType(name)
	default:
		return t.ElementType()
	}
}
