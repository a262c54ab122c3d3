package document

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Text that was pasted from a web page or a chat has faults that cannot be
// seen, or that a parser reports as something else.

const noBreakSpace = "\u00a0"

var (
	codeFence = regexp.MustCompile("(?m)^```")
	// misplacedNoBreakSpace is a no-break space as indentation, or after a dash or a key.
	misplacedNoBreakSpace = regexp.MustCompile(`(?m)^[ -]*(?:[^\s:#]+:)?\x{a0}`)
)

// pasteError explains why a text is not valid YAML, if the likely cause is that it was pasted.
func pasteError(lines lineIndex, origin diag.Place) (diag.Diagnostic, bool) {
	if at := codeFence.FindStringIndex(lines.text); at != nil {
		return diag.Errorf(diag.InvalidText, "the text has a Markdown code fence").At(position(origin, lines.lineAt(at[0]), 0)).
			Fix("Remove the lines that start with ```."), true
	}
	if at := misplacedNoBreakSpace.FindStringIndex(lines.text); at != nil {
		return noBreakSpaceError(position(origin, lines.lineAt(at[0]), 0)), true
	}
	return diag.Diagnostic{}, false
}

func noBreakSpaceError(place diag.Place) diag.Diagnostic {
	return diag.Errorf(diag.InvalidText, "the line has a no-break space (U+00A0), which YAML does not take for a space").At(place).
		Fix("Replace it with a plain space.")
}

// keyWithNoBreakSpace finds a key with a no-break space before it or after its colon. Such a text is valid YAML,
// but does not mean what it appears to.
func keyWithNoBreakSpace(nodes []*yaml.Node) *yaml.Node {
	for _, node := range nodes {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			key, value := node.Content[i], node.Content[i+1]
			if key.Style == 0 && strings.HasPrefix(key.Value, noBreakSpace) {
				return key
			}
			if value.Style == 0 && value.Line > key.Line && misplacedNoBreakSpace.MatchString(value.Value) {
				return value
			}
		}
		if key := keyWithNoBreakSpace(node.Content); key != nil {
			return key
		}
	}
	return nil
}
