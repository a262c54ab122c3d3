// Package hclfunc computes, on constants, the functions that a composition in
// HCL may call. Each gives the result that it gives in Terraform.
package hclfunc

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// Functions holds the functions by name. It is shared, and never modified.
var Functions = map[string]function.Function{
	"abs":          stdlib.AbsoluteFunc,
	"base64decode": ofText(decodeBase64),
	"base64encode": ofText(func(s string) (string, error) { return base64.StdEncoding.EncodeToString([]byte(s)), nil }),
	"ceil":         stdlib.CeilFunc,
	"coalesce":     variadic(coalesce),
	"compact":      stdlib.CompactFunc,
	"concat":       stdlib.ConcatFunc,
	"contains":     stdlib.ContainsFunc,
	"distinct":     stdlib.DistinctFunc,
	"endswith":     testOfTexts(strings.HasSuffix),
	"flatten":      stdlib.FlattenFunc,
	"floor":        stdlib.FloorFunc,
	"format":       variadic(format),
	"join":         variadic(join),
	"jsondecode":   stdlib.JSONDecodeFunc,
	"jsonencode":   stdlib.JSONEncodeFunc,
	"keys":         stdlib.KeysFunc,
	"length":       variadic(length),
	"lookup":       variadic(lookup),
	"lower":        stdlib.LowerFunc,
	"max":          stdlib.MaxFunc,
	"md5":          ofText(func(s string) (string, error) { return fmt.Sprintf("%x", md5.Sum([]byte(s))), nil }),
	"merge":        stdlib.MergeFunc,
	"min":          stdlib.MinFunc,
	"range":        stdlib.RangeFunc,
	"replace":      ofTexts(3, cty.String, replace),
	"sha256":       ofText(func(s string) (string, error) { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))), nil }),
	"sort":         stdlib.SortFunc,
	"split":        stdlib.SplitFunc,
	"startswith":   testOfTexts(strings.HasPrefix),
	"strcontains":  testOfTexts(strings.Contains),
	"substr":       stdlib.SubstrFunc,
	"tobool":       stdlib.MakeToFunc(cty.Bool),
	"tonumber":     stdlib.MakeToFunc(cty.Number),
	"tostring":     stdlib.MakeToFunc(cty.String),
	"trimprefix":   stdlib.TrimPrefixFunc,
	"trimspace":    stdlib.TrimSpaceFunc,
	"trimsuffix":   stdlib.TrimSuffixFunc,
	"upper":        stdlib.UpperFunc,
	"values":       stdlib.ValuesFunc,
}

// maxText bounds the result of the functions that can multiply the length of a text.
const maxText = 64 << 20

var (
	errTooLong   = fmt.Errorf("the result may be longer than the limit of %d MiB", maxText>>20)
	errArguments = errors.New("wrong number of arguments")
)

// variadic makes a function that checks its own arguments, which may be null.
func variadic(compute func(args []cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "argument", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if len(args) == 0 {
				return cty.NilVal, errArguments
			}
			return compute(args)
		},
	})
}

func ofTexts(count int, result cty.Type, compute func(texts []string) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: slices.Repeat([]function.Parameter{{Name: "text", Type: cty.String}}, count),
		Type:   function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			texts := make([]string, len(args))
			for i, arg := range args {
				texts[i] = arg.AsString()
			}
			return compute(texts)
		},
	})
}

func ofText(compute func(string) (string, error)) function.Function {
	return ofTexts(1, cty.String, func(texts []string) (cty.Value, error) {
		text, err := compute(texts[0])
		return cty.StringVal(text), err
	})
}

func testOfTexts(test func(text, part string) bool) function.Function {
	return ofTexts(2, cty.Bool, func(texts []string) (cty.Value, error) { return cty.BoolVal(test(texts[0], texts[1])), nil })
}

func decodeBase64(encoded string) (string, error) {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil && !utf8.Valid(decoded) {
		err = errors.New("the decoded text is not UTF-8")
	}
	return string(decoded), err
}

// IsPattern reports whether replace takes search for a regular expression.
func IsPattern(search string) bool {
	return len(search) > 1 && strings.HasPrefix(search, "/") && strings.HasSuffix(search, "/")
}

func replace(texts []string) (cty.Value, error) {
	text, search, replacement := texts[0], texts[1], texts[2]
	if (len(text)+1)*len(replacement) > maxText && (IsPattern(search) || strings.Count(text, search)*len(replacement) > maxText) {
		return cty.NilVal, errTooLong
	}
	if !IsPattern(search) {
		return cty.StringVal(strings.ReplaceAll(text, search, replacement)), nil
	}
	pattern, err := regexp.Compile(search[1 : len(search)-1])
	if err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(pattern.ReplaceAllString(text, replacement)), nil
}

var hugeWidth = regexp.MustCompile(`%[-+# .\d]*\d{5}`)

func format(args []cty.Value) (cty.Value, error) {
	layout, err := convert.Convert(args[0], cty.String)
	if err != nil {
		return cty.NilVal, err
	}
	if !layout.IsNull() && hugeWidth.MatchString(strings.ReplaceAll(layout.AsString(), "%%", "")) {
		return cty.NilVal, errors.New("a width or precision is past the limit of 9999")
	}
	return stdlib.Format(layout, args[1:]...)
}

func join(args []cty.Value) (cty.Value, error) {
	separator, err := convert.Convert(args[0], cty.String)
	if err != nil {
		return cty.NilVal, err
	}
	lists := make([]cty.Value, len(args)-1)
	for i, arg := range args[1:] {
		if lists[i], err = convert.Convert(arg, cty.List(cty.String)); err != nil {
			return cty.NilVal, err
		}
		if !separator.IsNull() && !arg.IsNull() && len(separator.AsString())*arg.LengthInt() > maxText {
			return cty.NilVal, errTooLong
		}
	}
	return stdlib.Join(separator, lists...)
}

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
