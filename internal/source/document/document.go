// Package document reads YAML and JSON as kubectl does, into values that know
// where they were written.
package document

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Read returns the documents of a text, without the empty ones. origin is the
// place of the text itself. There are no documents if there are errors.
//
// Its diagnostics never quote a line: in a text that cannot be read, there is
// no telling which lines are secret.
func Read(data []byte, origin diag.Place) ([]*expr.Value, diag.List) {
	origin = Within(origin)
	text, problems := Text(data, origin)
	if problems.HasErrors() {
		return nil, problems
	}
	if problems := checkValueCount(text, origin); problems != nil {
		return nil, problems
	}
	lines := indexLines(text)
	nodes, problems := parse(lines, origin)
	if problems.HasErrors() {
		return nil, problems
	}
	documents, problems := convert(nodes, origin)
	if problems.HasErrors() {
		return nil, problems
	}
	attachSource(documents, lines)
	return documents, problems
}

// Within returns the place of the text at origin as a whole, to which a line and a column can be added.
func Within(origin diag.Place) diag.Place {
	if origin.Line > 0 {
		origin.File = "the text at (" + origin.String() + ")"
	}
	return diag.Place{Argument: origin.Argument, File: origin.File, Folder: origin.Folder}
}

func position(origin diag.Place, line, column int) diag.Place {
	origin.Line, origin.Column = line, column
	return origin
}

var jsonOpening = regexp.MustCompile(`^(?:\s|//.*\n|/\*(?s:.*?)\*/)*(\[\s*)?\{\s*("|/[/*])`)

// parse tries JSON first, because YAML parsers refuse some of it: surrogate
// pairs, long keys, and one object after another.
func parse(lines lineIndex, origin diag.Place) ([]*yaml.Node, diag.List) {
	if !jsonOpening.MatchString(lines.text) {
		return parseYAML(lines, origin)
	}
	nodes, problems := parseJSON(lines, origin)
	if problems.Has(diag.InvalidText) {
		// YAML would take a comment for a part of the value beside it.
		if place := problems[0].Place; isComment(lines, place) {
			return nil, diag.List{diag.Errorf(diag.InvalidText, "the text is not valid JSON: JSON has no comments").At(place).
				Fix("Remove the comment, or write YAML, where one starts with #.")}
		}
		if nodes, asYAML := parseYAML(lines, origin); !asYAML.HasErrors() {
			return nodes, nil
		}
	}
	return nodes, problems
}

func isComment(lines lineIndex, place diag.Place) bool {
	line := []rune(lines.line(place.Line))
	rest := string(line[min(place.Column-1, len(line)):])
	return strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*")
}
