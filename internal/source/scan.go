package source

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

const opening = "${"

// span is an expression's place in a text: from its ${ to just after its }.
type span struct{ start, end int }

func (s span) source(text string) string { return text[s.start+len(opening) : s.end-1] }

// The results of closingBraces that are not offsets.
const (
	unclosed int32 = -1
	nested   int32 = -2
)

// findExpressions finds the expressions of a text by KRO's rules: braces count
// except within double quotes, and a ${ that is never closed is plain text. It
// returns false if an expression holds another.
func findExpressions(text string) ([]span, bool) {
	closing := closingBraces(text)
	var spans []span
	for at := 0; ; {
		skipped := strings.Index(text[at:], opening)
		if skipped < 0 {
			return spans, true
		}
		start := at + skipped
		switch end := closing[start+len(opening)]; end {
		case nested:
			return nil, false
		case unclosed:
			at = start + len(opening)
		default:
			at = int(end) + 1
			spans = append(spans, span{start, at})
		}
	}
}

// closingBraces returns, for each offset, the offset of the } that would close an expression which continues from
// there. One pass from the end finds them all. A search from each unclosed ${ would take quadratic time.
func closingBraces(text string) []int32 {
	closing := make([]int32, len(text)+1)
	closing[len(text)] = unclosed
	// quotedNext and quotedAfter are the results for i+1 and i+2, supposing that those are inside quotes.
	quotedNext, quotedAfter := unclosed, unclosed
	for i := len(text) - 1; i >= 0; i-- {
		plain, quoted := closing[i+1], quotedNext
		switch text[i] {
		case '"':
			plain, quoted = quoted, plain
		case '\\':
			quoted = quotedAfter
		case '}':
			plain = int32(i) //nolint:gosec // scanText refuses a text past document.MaxSize.
		case '{':
			if plain >= 0 {
				plain = closing[plain+1]
			}
		case '$':
			if strings.HasPrefix(text[i:], opening) && (i == 0 || text[i-1] != '"') {
				plain = nested
			}
		}
		closing[i], quotedNext, quotedAfter = plain, quoted, quotedNext
	}
	return closing
}

// scan returns v with the expressions in its strings parsed. A string with a
// faulty expression becomes unknown, so that the rest can still be checked.
func (d *decoder) scan(v *expr.Value) *expr.Value {
	d.checkKeys(v)
	return v.Map(func(leaf *expr.Value) *expr.Value {
		text, _ := leaf.Text()
		if !strings.Contains(text, opening) {
			return leaf
		}
		scanned, problems := scanText(text)
		for _, problem := range problems {
			d.problems.Add(problem.At(leaf.Place))
		}
		return scanned.At(leaf.Place)
	})
}

// checkKeys warns about each key that looks like an expression, as KRO does not evaluate keys.
func (d *decoder) checkKeys(v *expr.Value) {
	for _, key := range v.Keys() {
		if seemsMeantAsExpression(key) {
			d.problems.Add(diag.Warningf(diag.InvalidArgument, "the key %q is plain text, as keys are not searched for expressions", key).
				At(v.Fields[key].Place).Fix("Write the whole map as one expression, as in ${ {schema.spec.key: VALUE} }."))
		}
		d.checkKeys(v.Fields[key])
	}
	for _, item := range v.Items {
		d.checkKeys(item)
	}
}

func scanText(text string) (*expr.Value, diag.List) {
	if len(text) > document.MaxSize {
		return expr.UnknownValue(), diag.List{diag.Errorf(diag.LimitExceeded, "the string is longer than the limit of %d MiB", document.MaxSize>>20)}
	}
	spans, ok := findExpressions(text)
	if !ok {
		return expr.UnknownValue(), diag.List{diag.Errorf(diag.ExpressionSyntax, `an expression holds another "${"`).
			Fix(`Close the first one, or name the value without ${ }. For a literal "${", use the function literal().`)}
	}
	var parts []*expr.Value
	var problems diag.List
	// Neighbouring texts are joined here, as joining them in pairs is quadratic.
	var literal strings.Builder
	at := 0
	for _, s := range spans {
		literal.WriteString(text[at:s.start])
		at = s.end
		parsed, err := expr.Parse(s.source(text))
		if err != nil {
			problems.Add(diag.From(err, diag.ExpressionSyntax)...)
			continue
		}
		part := expr.Computed(parsed)
		if constant, isText := part.Text(); isText {
			literal.WriteString(constant)
			continue
		}
		parts = append(parts, expr.String(literal.String()), part)
		literal.Reset()
	}
	if problems.HasErrors() {
		return expr.UnknownValue(), problems
	}
	return expr.Template(append(parts, expr.String(literal.String()+text[at:]))...), nil
}

// scanArguments parses the expressions in those arguments that may hold any.
func (d *decoder) scanArguments(arguments *expr.Value) *expr.Value {
	return edit(d.scan).inArguments(arguments)
}

// seemsMeantAsExpression reports whether a text has a ${...} that a shell script or the like would hardly have.
func seemsMeantAsExpression(text string) bool {
	return strings.Contains(text, opening+expr.InstanceRoot+".") || strings.Contains(text, opening+expr.InputsRoot+".")
}
