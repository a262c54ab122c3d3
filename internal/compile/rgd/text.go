package rgd

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// KRO compiles a text with any ${ in it to one CEL expression, a sum of its
// parts, and CEL's parser limits the length of that sum and of the expression.
const (
	maxEscapes        = 40
	maxExpressionSize = 100_000
)

// leafText writes a leaf as KRO reads it.
func leafText(leaf *expr.Value) *expr.Value {
	switch _, isText := leaf.Text(); {
	case leaf.HasUnknown():
		return expr.UnknownValue()
	case isText || leaf.IsComputed():
		return expr.String(interpolation(leaf))
	default:
		return leaf
	}
}

// interpolation writes a text, an expression or a template as KRO reads it. A
// text with ${ in it many times becomes one CEL string, and so one part of the sum.
func interpolation(leaf *expr.Value) string {
	if leaf.Is(expr.TemplateKind) {
		var out strings.Builder
		for _, part := range leaf.Items {
			out.WriteString(interpolation(part))
		}
		return out.String()
	}
	if text, _ := leaf.Text(); strings.Count(text, "${") > maxEscapes {
		return "${" + strconv.Quote(text) + "}"
	}
	return leaf.Interpolation()
}

// tooLong reports whether a computed or escaped leaf is more than CEL's parser takes.
func tooLong(leaf *expr.Value) bool {
	term, _ := leaf.Term()
	return utf8.RuneCountInString(term.String()) > maxExpressionSize
}
