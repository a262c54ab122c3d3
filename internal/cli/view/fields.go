package view

import (
	"cmp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
)

// longestInline is the length past which a value gets lines of its own.
const longestInline = 80

// fieldLines shows field changes. Each line starts with a sign or a space, as those of a diff do.
func fieldLines(fields []changes.Field) []terminal.Line {
	var lines []terminal.Line
	for _, field := range fields {
		lines = append(lines, linesOfField(field)...)
	}
	return lines
}

func linesOfField(field changes.Field) []terminal.Line {
	name := field.Path.String()
	if field.Schema != "" {
		name = "schema " + field.Schema
	}
	switch field.Change {
	case changes.Added:
		return valueLines(terminal.Green, "+", name, field.After)
	case changes.Removed:
		return valueLines(terminal.Red, "-", name, field.Before)
	case changes.Recomputed:
		return []terminal.Line{{terminal.Yellow.Of("~ " + name + ": a new value, from a secret or a live object")}}
	case changes.MaybeRecomputed:
		return []terminal.Line{{terminal.Yellow.Of("~ " + name + ": perhaps a new value, from a secret or a live object")}}
	case changes.Reordered:
		name += " (order)"
	default:
	}
	before, after := inline(field.Before), inline(field.After)
	if isShort(field.Before) && isShort(field.After) {
		return []terminal.Line{{terminal.Yellow.Of("~ " + name + ": " + before + " -> " + after)}}
	}
	hunks := terminal.Diff(block(field.Before), block(field.After))
	if hunks == nil {
		hunks = terminal.Diff(before, after) // they differ in type, or in the last line break
	}
	return append([]terminal.Line{{terminal.Yellow.Of("~ " + name + ":")}}, hunks...)
}

func valueLines(style terminal.Style, sign, name string, value any) []terminal.Line {
	if isShort(value) {
		return []terminal.Line{{style.Of(sign + " " + name + ": " + inline(value))}}
	}
	lines := []terminal.Line{{style.Of(sign + " " + name + ":")}}
	for line := range strings.Lines(block(value)) {
		lines = append(lines, terminal.Line{style.Of(sign + "   " + strings.TrimSuffix(line, "\n"))})
	}
	return lines
}

func isShort(value any) bool {
	text, _ := value.(string)
	return len(inline(value)) <= longestInline && strings.Count(text, "\n") <= 1
}

// block spells a value on several lines: a text as it is, and anything else as YAML.
func block(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := yaml.Marshal(value) // a manifest is JSON
	return cmp.Or(string(encoded), inline(value))
}
