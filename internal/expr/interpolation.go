package expr

import (
	"regexp"
	"strconv"
	"strings"
)

// opening matches ${ and a short text after it. It is short because CEL limits the size of an expression.
var opening = regexp.MustCompile(`\$\{[^}\n]{0,200}\}?`)

// Escape quotes each ${...} in a text as a CEL string, so that KRO reads the text literally.
func Escape(text string) string {
	return opening.ReplaceAllStringFunc(text, func(match string) string { return "${" + strconv.Quote(match) + "}" })
}

// Interpolation writes a text, an expression or a template as KRO reads it.
func (v *Value) Interpolation() string {
	if text, ok := v.Text(); ok {
		return Escape(text)
	}
	if v.Kind != TemplateKind {
		return "${" + v.term().String() + "}"
	}
	var out strings.Builder
	for _, part := range v.Items {
		out.WriteString(part.Interpolation())
	}
	return out.String()
}
