package view

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
)

func property(name, value string) terminal.Line {
	return terminal.Line{terminal.Bold.Of(name + ":"), terminal.Plain.Of(cmp.Or(value, "-"))}
}

func digests(d artifact.Digests) []terminal.Line {
	var table []terminal.Line
	for _, digest := range [][2]string{{"Semantic content", d.SemanticContent}, {"Plan identity", d.PlanIdentity}, {"Compiled artifact", d.CompiledArtifact}} {
		if digest[1] != "" {
			table = append(table, property(digest[0], digest[1]))
		}
	}
	return table
}

// section is a table under a title, or nothing if it has no rows.
func section(title string, table []terminal.Line) []terminal.Line {
	if len(table) == 0 {
		return nil
	}
	return append([]terminal.Line{{terminal.Bold.Of(title + ":")}}, terminal.Table("  ", table)...)
}

func tree(title string, object map[string]any) []terminal.Line {
	return section(title, terminal.Paragraph("", yamlOf(object)))
}

func yamlOf(object map[string]any) string {
	if len(object) == 0 {
		return ""
	}
	text, err := render.Document(object)
	if err != nil {
		return "# cannot be shown: " + err.Error()
	}
	return text
}

func inline(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "a value that cannot be shown"
	}
	return strings.TrimSpace(out.String())
}

func oneLine(text string) terminal.Span {
	return terminal.Plain.Of(strings.Join(strings.Fields(text), " "))
}
