package convert

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/text/unicode/norm"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const heredocMarker = "EOT"

// text writes a string: as a heredoc if it has several lines and a heredoc keeps it exactly, and otherwise in quotes.
func (w *writer) text(s string, depth int) {
	indent := strings.Repeat("  ", depth)
	opening, lines, closing := "", s, ""
	if strings.TrimSpace(s) == s {
		// A heredoc always ends in a line break.
		opening, lines, closing = "trimspace(", s+"\n", "\n)"
	}
	if strings.Count(lines, "\n") < 2 || strings.ContainsFunc(s, isInvisible) || !readsAs(heredoc(lines, indent), lines) {
		w.WriteString(quoted(s))
		return
	}
	w.WriteString(opening + heredoc(lines, indent) + closing)
}

func isInvisible(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }

var escapeTemplate = strings.NewReplacer("${", "$${", "%{", "%%{")

func heredoc(lines, indent string) string {
	var out strings.Builder
	out.WriteString("<<-" + heredocMarker + "\n")
	for line := range strings.Lines(escapeTemplate.Replace(lines)) {
		if strings.TrimSpace(line) != "" { // HCL takes no indentation off a blank line.
			out.WriteString(indent + "  ")
		}
		out.WriteString(line)
	}
	return out.String() + indent + heredocMarker
}

// readsAs asks HCL itself whether a heredoc gives the text. It does not if, for
// one, every line is indented or a line looks like the marker.
func readsAs(heredoc, want string) bool {
	parsed, problems := hclsyntax.ParseExpression([]byte(heredoc+"\n"), "", hcl.InitialPos)
	if problems.HasErrors() {
		return false
	}
	got, problems := parsed.Value(nil)
	return !problems.HasErrors() && got.RawEquals(cty.StringVal(want))
}

// doubledSign matches signs before a brace, whose escaped form HCL would read wrongly.
var doubledSign = regexp.MustCompile(`[$%]{3,}\{`)

var spellSigns = strings.NewReplacer("$${", `\u0024{`, "%%{", `\u0025{`, "$", `\u0024`, "%", `\u0025`)

// quoted returns a string literal in which nothing is interpolated.
func quoted(s string) string {
	return doubledSign.ReplaceAllStringFunc(string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes()), spellSigns.Replace)
}

var (
	bareKey  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	keywords = []string{"for", "in", "if", "null", "true", "false"}
)

func objectKey(key string) string {
	if bareKey.MatchString(key) && !slices.Contains(keywords, key) {
		return key
	}
	return quoted(key)
}

// fitsHCL reports whether a template keeps all of v. HCL brings text to Unicode's
// composed form, leaves nulls out of lists, and refuses numbers past 64 bits.
func fitsHCL(v *expr.Value) bool {
	for key, field := range v.Fields {
		if !norm.NFC.IsNormalString(key) || !fitsHCL(field) {
			return false
		}
	}
	if number, isFloat := v.Literal.(float64); isFloat {
		const smallest = 1e-300
		return smallest < math.Abs(number) && math.Abs(number) < math.MaxInt64
	}
	if v.Equal(expr.Int(math.MinInt64)) {
		return false // HCL reads the digits before the sign.
	}
	return norm.NFC.IsNormalString(text(v)) && !slices.ContainsFunc(v.Items, func(item *expr.Value) bool { return item.IsNull() || !fitsHCL(item) })
}

var nonASCII = regexp.MustCompile(`[^\x00-\x7e]`)

// asciiJSON returns an object as JSON with no character that HCL could change.
func asciiJSON(object *expr.Value) string {
	encoded, _ := json.MarshalIndent(object.JSON(), "", "  ") // A literal object always encodes.
	return nonASCII.ReplaceAllStringFunc(string(encoded)+"\n", func(character string) string {
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(character)) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
		return escaped.String()
	})
}
