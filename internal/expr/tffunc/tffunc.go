// Package tffunc has the pure functions of Terraform and OpenTofu. Each gives the
// result that it gives there, unless that would be past a limit.
package tffunc

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// Functions holds the functions by name. It is shared, and never modified.
var Functions = map[string]function.Function{
	"abs":              stdlib.AbsoluteFunc,
	"alltrue":          typed(cty.Bool, allTrue, cty.List(cty.Bool)),
	"anytrue":          typed(cty.Bool, anyTrue, cty.List(cty.Bool)),
	"base64decode":     ofText(decodeBase64),
	"base64encode":     ofAnyText(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
	"base64gunzip":     ofText(gunzip),
	"base64gzip":       ofText(gzipped),
	"base64sha256":     digest(sha256.New, base64.StdEncoding.EncodeToString),
	"base64sha512":     digest(sha512.New, base64.StdEncoding.EncodeToString),
	"basename":         ofAnyText(path.Base),
	"ceil":             stdlib.CeilFunc,
	"chomp":            stdlib.ChompFunc,
	"chunklist":        stdlib.ChunklistFunc,
	"cidrcontains":     typed(cty.Bool, cidrContains, cty.String, cty.String),
	"cidrhost":         typed(cty.String, cidrHost, cty.String, cty.Number),
	"cidrnetmask":      ofText(cidrNetmask),
	"cidrsubnet":       typed(cty.String, cidrSubnet, cty.String, cty.Number, cty.Number),
	"cidrsubnets":      variadic(cidrSubnets),
	"coalesce":         variadic(coalesce),
	"coalescelist":     stdlib.CoalesceListFunc,
	"compact":          stdlib.CompactFunc,
	"concat":           stdlib.ConcatFunc,
	"contains":         stdlib.ContainsFunc,
	"csvdecode":        stdlib.CSVDecodeFunc,
	"dirname":          ofAnyText(path.Dir),
	"distinct":         stdlib.DistinctFunc,
	"element":          stdlib.ElementFunc,
	"endswith":         testOfTexts(strings.HasSuffix),
	"flatten":          stdlib.FlattenFunc,
	"floor":            stdlib.FloorFunc,
	"format":           checked(stdlib.FormatFunc, checkWidths),
	"formatdate":       stdlib.FormatDateFunc,
	"formatlist":       checked(stdlib.FormatListFunc, checkFormatList),
	"indent":           checked(stdlib.IndentFunc, checkIndent),
	"index":            typed(cty.Number, index, cty.DynamicPseudoType, cty.DynamicPseudoType),
	"join":             variadic(join),
	"jsondecode":       stdlib.JSONDecodeFunc,
	"jsonencode":       stdlib.JSONEncodeFunc,
	"keys":             stdlib.KeysFunc,
	"length":           variadic(length),
	"log":              checked(stdlib.LogFunc, nil),
	"lookup":           variadic(lookup),
	"lower":            stdlib.LowerFunc,
	"matchkeys":        typed(cty.DynamicPseudoType, matchKeys, anyList, anyList, anyList),
	"max":              stdlib.MaxFunc,
	"md5":              digest(md5.New, hex.EncodeToString),
	"merge":            stdlib.MergeFunc,
	"min":              stdlib.MinFunc,
	"one":              typed(cty.DynamicPseudoType, one, cty.DynamicPseudoType),
	"parseint":         stdlib.ParseIntFunc,
	"pow":              checked(stdlib.PowFunc, nil),
	"range":            stdlib.RangeFunc,
	"regex":            stdlib.RegexFunc,
	"regexall":         checked(stdlib.RegexAllFunc, checkMatches),
	"replace":          ofTexts(3, cty.String, replace),
	"reverse":          stdlib.ReverseListFunc,
	"setintersection":  stdlib.SetIntersectionFunc,
	"setproduct":       checked(stdlib.SetProductFunc, checkProduct),
	"setsubtract":      stdlib.SetSubtractFunc,
	"setunion":         stdlib.SetUnionFunc,
	"sha1":             digest(sha1.New, hex.EncodeToString),
	"sha256":           digest(sha256.New, hex.EncodeToString),
	"sha512":           digest(sha512.New, hex.EncodeToString),
	"signum":           stdlib.SignumFunc,
	"slice":            stdlib.SliceFunc,
	"sort":             stdlib.SortFunc,
	"split":            stdlib.SplitFunc,
	"startswith":       testOfTexts(strings.HasPrefix),
	"strcontains":      testOfTexts(strings.Contains),
	"strrev":           stdlib.ReverseFunc,
	"substr":           stdlib.SubstrFunc,
	"sum":              typed(cty.Number, sum, cty.List(cty.Number)),
	"textdecodebase64": ofTexts(2, cty.String, decodeText),
	"textencodebase64": ofTexts(2, cty.String, encodeText),
	"timeadd":          stdlib.TimeAddFunc,
	"timecmp":          ofTexts(2, cty.Number, compareTimes),
	"title":            stdlib.TitleFunc,
	"tobool":           stdlib.MakeToFunc(cty.Bool),
	"tolist":           stdlib.MakeToFunc(anyList),
	"tomap":            stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	"tonumber":         stdlib.MakeToFunc(cty.Number),
	"toset":            stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	"tostring":         stdlib.MakeToFunc(cty.String),
	"transpose":        typed(cty.Map(cty.List(cty.String)), transpose, cty.Map(cty.List(cty.String))),
	"trim":             stdlib.TrimFunc,
	"trimprefix":       stdlib.TrimPrefixFunc,
	"trimspace":        stdlib.TrimSpaceFunc,
	"trimsuffix":       stdlib.TrimSuffixFunc,
	"upper":            stdlib.UpperFunc,
	"urldecode":        ofText(url.QueryUnescape),
	"urlencode":        ofAnyText(url.QueryEscape),
	"uuidv5":           ofTexts(2, cty.String, uuidV5),
	"values":           stdlib.ValuesFunc,
	"yamldecode":       checked(ctyyaml.YAMLDecodeFunc, checkAliases),
	"yamlencode":       ctyyaml.YAMLEncodeFunc,
	"zipmap":           stdlib.ZipmapFunc,
}

var (
	anyList      = cty.List(cty.DynamicPseudoType)
	errArguments = errors.New("wrong number of arguments")
)

// Call calls a function as HCL does, with each argument converted to the type of its parameter.
func Call(name string, args ...cty.Value) (cty.Value, error) {
	f, known := Functions[name]
	if !known {
		return cty.NilVal, fmt.Errorf("there is no function %q", name)
	}
	args = slices.Clone(args)
	for i, arg := range args {
		parameter := f.VarParam()
		if i < len(f.Params()) {
			parameter = &f.Params()[i]
		}
		if parameter == nil {
			return cty.NilVal, errArguments
		}
		var err error
		if args[i], err = convert.Convert(arg, parameter.Type); err != nil {
			return cty.NilVal, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return withoutPanic(f.Call(args))
}

// withoutPanic drops the stack trace that go-cty reports for a result such as NaN.
func withoutPanic(result cty.Value, err error) (cty.Value, error) {
	if _, panicked := errors.AsType[function.PanicError](err); panicked {
		return cty.NilVal, errors.New("there is no result for these arguments")
	}
	return result, err
}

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

// typed makes a function whose arguments have these types, and are not null.
func typed(result cty.Type, compute func(args []cty.Value) (cty.Value, error), types ...cty.Type) function.Function {
	parameters := make([]function.Parameter, len(types))
	for i, t := range types {
		parameters[i] = function.Parameter{Name: "argument", Type: t}
	}
	return function.New(&function.Spec{
		Params: parameters,
		Type:   function.StaticReturnType(result),
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return compute(args) },
	})
}

// checked makes a function that runs check, unless that is nil, before f.
func checked(f function.Function, check func(args []cty.Value) error) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), VarParam: f.VarParam(),
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if check != nil {
				if err := check(args); err != nil {
					return cty.NilVal, err
				}
			}
			return withoutPanic(f.Call(args))
		},
	})
}

func ofTexts(count int, result cty.Type, compute func(texts []string) (cty.Value, error)) function.Function {
	return typed(result, func(args []cty.Value) (cty.Value, error) {
		texts := make([]string, len(args))
		for i, arg := range args {
			texts[i] = arg.AsString()
		}
		return compute(texts)
	}, slices.Repeat([]cty.Type{cty.String}, count)...)
}

func ofText(compute func(string) (string, error)) function.Function {
	return ofTexts(1, cty.String, func(texts []string) (cty.Value, error) {
		text, err := compute(texts[0])
		return cty.StringVal(text), err
	})
}

func ofAnyText(compute func(string) string) function.Function {
	return ofText(func(text string) (string, error) { return compute(text), nil })
}

func testOfTexts(test func(text, part string) bool) function.Function {
	return ofTexts(2, cty.Bool, func(texts []string) (cty.Value, error) { return cty.BoolVal(test(texts[0], texts[1])), nil })
}
