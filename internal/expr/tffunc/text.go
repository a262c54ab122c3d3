package tffunc

import (
	"regexp"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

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

func compareTimes(texts []string) (cty.Value, error) {
	first, err := time.Parse(time.RFC3339, texts[0])
	if err != nil {
		return cty.NilVal, err
	}
	second, err := time.Parse(time.RFC3339, texts[1])
	return cty.NumberIntVal(int64(first.Compare(second))), err
}
