package tffunc

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func length(args []cty.Value) (cty.Value, error) {
	switch arg := args[0]; {
	case len(args) > 1:
		return cty.NilVal, errArguments
	case arg.Type() == cty.String:
		return stdlib.Strlen(arg)
	case arg.IsNull() || !arg.CanIterateElements():
		return cty.NilVal, errors.New("the argument must be a string, a list or a map")
	default:
		return cty.NumberIntVal(int64(arg.LengthInt())), nil
	}
}

func lookup(args []cty.Value) (cty.Value, error) {
	if len(args) < 2 || len(args) > 3 {
		return cty.NilVal, errArguments
	}
	container := args[0].Type()
	key, err := convert.Convert(args[1], cty.String)
	if err != nil || key.IsNull() || args[0].IsNull() || !container.IsMapType() && !container.IsObjectType() {
		return cty.NilVal, errors.New("the arguments must be a map and a key")
	}
	found, ok := args[0].AsValueMap()[key.AsString()]
	switch {
	case ok:
		return found, nil
	case len(args) == 2:
		return cty.NilVal, fmt.Errorf("there is no key %q", key.AsString())
	case container.IsMapType():
		return convert.Convert(args[2], container.ElementType())
	default:
		return args[2], nil
	}
}

func coalesce(args []cty.Value) (cty.Value, error) {
	args = slices.DeleteFunc(slices.Clone(args), func(arg cty.Value) bool { return arg.RawEquals(cty.NullVal(cty.DynamicPseudoType)) })
	types := make([]cty.Type, len(args))
	for i, arg := range args {
		types[i] = arg.Type()
	}
	common, _ := convert.UnifyUnsafe(types)
	for _, arg := range args {
		if common == cty.NilType {
			return cty.NilVal, errors.New("all arguments must have the same type")
		}
		converted, err := convert.Convert(arg, common)
		if err != nil || !converted.IsNull() && !converted.RawEquals(cty.StringVal("")) {
			return converted, err
		}
	}
	return cty.NilVal, errors.New("every argument is null or an empty string")
}

func allTrue(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(!slices.ContainsFunc(args[0].AsValueSlice(), func(item cty.Value) bool { return !item.RawEquals(cty.True) })), nil
}

func anyTrue(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(slices.ContainsFunc(args[0].AsValueSlice(), cty.True.RawEquals)), nil
}

func isList(v cty.Value) bool { return v.Type().IsListType() || v.Type().IsTupleType() }

func equalTo(sought cty.Value) func(cty.Value) bool {
	return func(item cty.Value) bool { return item.Equals(sought).RawEquals(cty.True) }
}

func index(args []cty.Value) (cty.Value, error) {
	if !isList(args[0]) {
		return cty.NilVal, errors.New("the first argument must be a list")
	}
	position := slices.IndexFunc(args[0].AsValueSlice(), equalTo(args[1]))
	if position < 0 {
		return cty.NilVal, errors.New("the list has no such item")
	}
	return cty.NumberIntVal(int64(position)), nil
}

func one(args []cty.Value) (cty.Value, error) {
	switch list := args[0]; {
	case !isList(list) && !list.Type().IsSetType() || list.LengthInt() > 1:
		return cty.NilVal, errors.New("the argument must be a list or a set of no more than one item")
	case list.LengthInt() == 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	default:
		return list.AsValueSlice()[0], nil
	}
}

func sum(args []cty.Value) (cty.Value, error) {
	numbers := args[0].AsValueSlice()
	if len(numbers) == 0 || slices.ContainsFunc(numbers, cty.Value.IsNull) {
		return cty.NilVal, errors.New("the list must have one or more numbers, and no null")
	}
	total := numbers[0]
	for _, n := range numbers[1:] {
		total = total.Add(n)
	}
	return total, nil
}

func matchKeys(args []cty.Value) (cty.Value, error) {
	common, _ := convert.UnifyUnsafe([]cty.Type{args[1].Type(), args[2].Type()})
	if common == cty.NilType || args[0].LengthInt() != args[1].LengthInt() {
		return cty.NilVal, errors.New("there must be as many keys as values, and they must have the type of those that are sought")
	}
	keys, keysErr := convert.Convert(args[1], common)
	sought, soughtErr := convert.Convert(args[2], common)
	if err := errors.Join(keysErr, soughtErr); err != nil {
		return cty.NilVal, err
	}
	if keys.LengthInt()*sought.LengthInt() > 10*maxItems {
		return cty.NilVal, fmt.Errorf("the keys and those that are sought make more pairs than the limit of %d", 10*maxItems)
	}
	var matched []cty.Value
	values, soughtKeys := args[0].AsValueSlice(), sought.AsValueSlice()
	for i, key := range keys.AsValueSlice() {
		if slices.ContainsFunc(soughtKeys, equalTo(key)) {
			matched = append(matched, values[i])
		}
	}
	if len(matched) == 0 {
		return cty.ListValEmpty(args[0].Type().ElementType()), nil
	}
	return cty.ListVal(matched), nil
}

func transpose(args []cty.Value) (cty.Value, error) {
	lists, keysOf := args[0].AsValueMap(), map[string][]cty.Value{}
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		if lists[key].IsNull() || slices.ContainsFunc(lists[key].AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, fmt.Errorf("the list of %q is null, or holds a null", key)
		}
		for _, item := range lists[key].AsValueSlice() {
			keysOf[item.AsString()] = append(keysOf[item.AsString()], cty.StringVal(key))
		}
	}
	if len(keysOf) == 0 {
		return cty.MapValEmpty(cty.List(cty.String)), nil
	}
	transposed := map[string]cty.Value{}
	for item, keys := range keysOf {
		transposed[item] = cty.ListVal(keys)
	}
	return cty.MapVal(transposed), nil
}
