package document

import (
	"strings"
	"unicode"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// A parsed value takes a few hundred bytes of memory, although it can be written in two. So these limits are
// checked before parsing, by counting the characters that separate values.
const (
	// MaxSeparators is the most commas, colons, opening brackets, and dashes or
	// question marks before a space, that a text may have, also within strings.
	MaxSeparators = 1_000_000
	// MaxLines is the most lines that a text may have.
	MaxLines = 2_000_000
)

func checkValueCount(text string, origin diag.Place) diag.List {
	var separators, lines int
	var previous rune
	for _, r := range text {
		switch {
		case r == ',' || r == ':' || r == '[' || r == '{':
			separators++
		case unicode.IsSpace(r):
			if previous == '-' || previous == '?' {
				separators++
			}
			if r != ' ' && strings.ContainsRune(lineBreaks, r) {
				lines++
			}
		}
		previous = r
	}
	switch {
	case separators > MaxSeparators:
		return diag.List{tooManyValues(origin)}
	case lines > MaxLines:
		return diag.List{diag.Errorf(diag.LimitExceeded, "the text has %d lines, and the limit is %d", lines, MaxLines).At(origin).Fix(splitIt)}
	default:
		return nil
	}
}

const splitIt = "Split it into several texts, such as one for each entry of resources."

func tooManyValues(origin diag.Place) diag.Diagnostic {
	return diag.Errorf(diag.LimitExceeded, "the text has more values than the limit of %d, counted by its commas, colons, dashes and brackets", MaxSeparators).
		At(origin).Fix(splitIt)
}

// TooDeep is the error for a value that nests deeper than expr.MaxDepth.
func TooDeep(place diag.Place) diag.Diagnostic {
	return diag.Errorf(diag.LimitExceeded, "values nest deeper than the limit of %d", expr.MaxDepth).At(place).
		Fix("Flatten the value, or keep it as a string.")
}
