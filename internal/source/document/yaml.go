package document

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func parseYAML(lines lineIndex, origin diag.Place) ([]*yaml.Node, diag.List) {
	var nodes []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(lines.text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			if key := keyWithNoBreakSpace(nodes); key != nil {
				return nil, diag.List{noBreakSpaceError(position(origin, key.Line, key.Column))}
			}
			return nodes, nil
		case err != nil:
			if fault, ok := pasteError(lines, origin); ok {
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
