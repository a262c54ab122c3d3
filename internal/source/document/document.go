// Package document reads YAML and JSON as kubectl does, into values that know
// where they were written.
package document

import (
	"errors"
	"io"
	"regexp"
	"strconv"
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
	if problems := checkCrowding(text, origin); problems != nil {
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

// Within returns the place that positions in the text at origin are added to.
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

func parseYAML(lines lineIndex, origin diag.Place) ([]*yaml.Node, diag.List) {
	var nodes []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(lines.text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if key := falselySpaced(nodes); key != nil {
				return nil, diag.List{falseSpaceAt(position(origin, key.Line, key.Column))}
			}
			return nodes, nil
		case err != nil:
			if fault, ok := pastingFault(lines, origin); ok {
				return nil, diag.List{fault}
			}
			return nil, diag.List{yamlError(err, origin)}
		}
		nodes = append(nodes, document.Content...)
	}
}

var yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func yamlError(err error, origin diag.Place) diag.Diagnostic {
	match := yamlMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1]) // No line is line 0.
	place, message := position(origin, line, 0), match[2]
	problem := diag.Errorf(diag.InvalidText, "the text is not valid YAML: %s", message).At(place)
	switch {
	case strings.Contains(message, "exceeded max depth"):
		return TooDeep(place)
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		return problem.Fix("Indent with spaces, not tabs, and quote a value that starts with @, %% or `.")
	case strings.Contains(message, "mapping values are not allowed"):
		return problem.Fix(`Check the indentation, and quote a value that holds ": ", as a conditional expression does.`)
	default:
		return problem.Fix("Check the indentation and the quotes, from that line on.")
	}
}

// TooDeep is the error for a value that nests deeper than expr.MaxDepth.
func TooDeep(place diag.Place) diag.Diagnostic {
	return diag.Errorf(diag.LimitExceeded, "values nest deeper than the limit of %d", expr.MaxDepth).At(place).
		Fix("Flatten the value, or keep it as a string.")
}
