package hclexpr

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// unify converts values to their common type, as Terraform does with the
// branches of a conditional.
func unify(b *builder, values ...value) []value {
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
		b.report(diag.Errorf(diag.ExpressionType, "Terraform finds no common type for %s and %s", types[0].FriendlyName(), types[len(types)-1].FriendlyName()).
			Fix("Give them the same type and, if they are objects, the same attributes. Null fits any type, and leaves a field out."))
		return values
	}
	values = mapEach(values, func(v value) value { return convertTo(b, v, common) })
	if !allConstant(values...) && slices.ContainsFunc(values, func(v value) bool { return v.kind == floatKind }) {
		return mapEach(values, toFloat)
	}
	return values
}

// unifyLists converts the items of several lists or sets to their common type.
func unifyLists(b *builder, args []value) []value {
	lists := mapEach(args, b.toUniformList)
	hasText := slices.ContainsFunc(lists, func(list value) bool { return list.element().kind == stringKind })
	hasFloat := slices.ContainsFunc(lists, func(list value) bool { return list.element().kind == floatKind })
	return mapEach(lists, func(list value) value {
		switch elem := list.element(); {
		case hasText && elem.isNotText():
			return b.mapped(list, func(item value) value { return unlessNull(item, b.toString) })
		case hasFloat && elem.kind == intKind:
			return b.mapped(list, toFloat)
		default:
			return list
		}
	})
}

// convertTo converts v to a type that unification gave. That only ever turns
// numbers and bools into strings.
func convertTo(b *builder, v value, to cty.Type) value {
	switch {
	case v.isNull():
		return v
	case v.constant != nil && !to.HasDynamicTypes():
		return convertConstant(b.reporter, v, to)
	case to == cty.String:
		return unlessNull(v, b.toString)
	case to.IsSetType() && v.kind == listKind:
		return unlessNull(v, func(list value) value {
			if !list.set || needsText(list.typ, to) {
				list = convertTo(b, b.toList(list), cty.List(to.ElementType()))
			}
			return b.toSet(list)
		})
	case to.IsPrimitiveType(), to == cty.DynamicPseudoType, !v.written && !needsText(v.typ, to):
		return v
	case v.written && v.kind == listKind:
		items := slices.Clone(v.items)
		for i, item := range items {
			items[i] = convertTo(b, item, partOf(to, i, ""))
		}
		return tuple(items)
	case v.kind == recordKind && (v.written || isShort(v.term)):
		return unlessNull(v, func(record value) value {
			return mapFields(b, record, func(name string, field value) value { return convertTo(b, field, partOf(to, 0, name)) })
		})
	case v.kind == listKind:
		return unlessNull(v, func(list value) value {
			return b.mapped(list, func(item value) value { return convertTo(b, item, to.ElementType()) })
		})
	default:
		return b.refuse("Terraform would turn the numbers or bools within this value into strings, to match the other values", "Convert them with tostring(), or give the values the same type.")
	}
}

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
