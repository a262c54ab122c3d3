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
	// falseSpace is a no-break space as indentation, or after a dash or a key.
	falseSpace = regexp.MustCompile(`(?m)^[ -]*(?:[^\s:#]+:)?\x{a0}`)
)

// pastingFault names the likely cause of a text's not being YAML, if it is one of pasting.
func pastingFault(lines lineIndex, origin diag.Place) (diag.Diagnostic, bool) {
	if at := codeFence.FindStringIndex(lines.text); at != nil {
		return diag.Errorf(diag.InvalidText, "the text has a Markdown code fence").At(position(origin, lines.lineAt(at[0]), 0)).
			Fix("Remove the lines that start with ```."), true
	}
	if at := falseSpace.FindStringIndex(lines.text); at != nil {
		return falseSpaceAt(position(origin, lines.lineAt(at[0]), 0)), true
	}
	return diag.Diagnostic{}, false
}

func falseSpaceAt(place diag.Place) diag.Diagnostic {
	return diag.Errorf(diag.InvalidText, "the line has a no-break space (U+00A0), which YAML does not take for a space").At(place).
		Fix("Replace it with a plain space.")
}

// falselySpaced finds a key with no-break spaces before it, or after its colon,
// where the text is valid YAML all the same, and means something else than it seems.
func falselySpaced(nodes []*yaml.Node) *yaml.Node {
	for _, node := range nodes {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			key, value := node.Content[i], node.Content[i+1]
			if key.Style == 0 && strings.HasPrefix(key.Value, noBreakSpace) {
				return key
			}
			if value.Style == 0 && value.Line > key.Line && falseSpace.MatchString(value.Value) {
				return value
			}
		}
		if key := falselySpaced(node.Content); key != nil {
			return key
		}
	}
	return nil
}
