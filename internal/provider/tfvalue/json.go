package tfvalue

import (
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// FromJSON returns a JSON tree as the value of a dynamic attribute, made of
// objects and tuples. A placeholder in the tree is unknown.
func FromJSON(tree any) tftypes.Value {
	switch tree := tree.(type) {
	case string:
		return tftypes.NewValue(tftypes.String, tree)
	case bool:
		return tftypes.NewValue(tftypes.Bool, tree)
	case int64:
		return tftypes.NewValue(tftypes.Number, new(big.Float).SetInt64(tree))
	case float64:
		return tftypes.NewValue(tftypes.Number, decimal(tree))
	case []any:
		return Tuple(tree, FromJSON)
	case map[string]any:
		fields := make(Attributes, len(tree))
		for key, field := range tree {
			fields[key] = FromJSON(field)
		}
		return fields.Object()
	}
	if expr.IsPlaceholder(tree) {
		return Unknown(tftypes.DynamicPseudoType)
	}
	return Null(tftypes.DynamicPseudoType)
}

// Tuple returns a list whose items may differ in type.
func Tuple[T any](list []T, convert func(T) tftypes.Value) tftypes.Value {
	items, types := make([]tftypes.Value, len(list)), make([]tftypes.Type, len(list))
	for i, item := range list {
		items[i] = convert(item)
		types[i] = items[i].Type()
	}
	return tftypes.NewValue(tftypes.Tuple{ElementTypes: types}, items)
}

// Resolve returns planned with its unknown parts taken from actual, or null
// where actual lacks them. What a plan has promised thus stays as it is.
func Resolve(planned, actual tftypes.Value) tftypes.Value {
	switch {
	case planned.IsFullyKnown():
		return planned
	case planned.IsKnown() && planned.Type().Is(tftypes.Object{}):
		fields, found := AttributesOf(planned), AttributesOf(actual)
		for key, field := range fields {
			fields[key] = Resolve(field, found[key])
		}
		return fields.Object()
	case actual.Type() == nil:
		return Null(planned.Type())
	default:
		return actual
	}
}
