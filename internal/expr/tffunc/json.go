package tffunc

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

// CallJSON is Call for arguments and a result that are JSON trees.
func CallJSON(name string, args []any) (any, error) {
	values, err := fromJSON(args)
	if err != nil {
		return nil, err
	}
	result, err := Call(name, values.AsValueSlice()...)
	if err != nil {
		return nil, err
	}
	return toJSON(result)
}

func fromJSON(tree any) (_ cty.Value, err error) {
	switch tree := tree.(type) {
	case nil:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case bool:
		return cty.BoolVal(tree), nil
	case string:
		return cty.StringVal(tree), nil
	case int64:
		return cty.NumberIntVal(tree), nil
	case float64:
		// Terraform reads 0.1 from its digits, with more precision than a double has.
		return cty.ParseNumberVal(strconv.FormatFloat(tree, 'g', -1, 64))
	case []any:
		items := make([]cty.Value, len(tree))
		for i, item := range tree {
			if items[i], err = fromJSON(item); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.TupleVal(items), nil
	case map[string]any:
		fields := make(map[string]cty.Value, len(tree))
		for key, field := range tree {
			if fields[key], err = fromJSON(field); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.ObjectVal(fields), nil
	default:
		return cty.NilVal, fmt.Errorf("an argument is a %T, which JSON cannot hold", tree)
	}
}

func toJSON(v cty.Value) (_ any, err error) {
	switch t := v.Type(); {
	case !v.IsKnown():
		return nil, errors.New("an argument is null")
	case v.IsNull():
		return nil, nil
	case t == cty.Bool:
		return v.True(), nil
	case t == cty.String:
		return v.AsString(), nil
	case t == cty.Number:
		return numberOf(v.AsBigFloat())
	case t.IsMapType() || t.IsObjectType():
		object := map[string]any{}
		for key, field := range v.AsValueMap() {
			if object[key], err = toJSON(field); err != nil {
				return nil, err
			}
		}
		return object, nil
	default:
		list := make([]any, v.LengthInt())
		for i, item := range v.AsValueSlice() {
			if list[i], err = toJSON(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	}
}

func numberOf(n *big.Float) (any, error) {
	if whole, accuracy := n.Int64(); accuracy == big.Exact {
		return whole, nil
	}
	nearest, _ := n.Float64()
	if math.Abs(nearest) >= math.MaxInt64 {
		return nil, errors.New("the number does not fit in 64 bits")
	}
	return nearest, nil
}
