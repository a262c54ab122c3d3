package view

import (
	"path"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
)

// Difference is what a deployment would do to one object.
type Difference struct {
	k8sops.Change
	changes.Effect
}

// Changes shows what a deployment would change, as a unified diff.
func Changes(differences []Difference) []terminal.Line {
	var lines []terminal.Line
	for _, change := range differences {
		name := path.Join(change.Ref.Kind, change.Ref.Namespace, change.Ref.Name)
		lines = append(lines, terminal.Line{terminal.Bold.Of("# " + change.Ref.String() + " would be "), styleOf(change.Action).Of(string(change.Action))})
		lines = append(lines, effectLines(change.Effect)...)
		lines = append(lines, terminal.Line{terminal.Bold.Of("--- live/" + name)}, terminal.Line{terminal.Bold.Of("+++ planned/" + name)})
		hunks := terminal.Diff(yamlOf(change.Live), yamlOf(change.Planned))
		if hunks == nil {
			hunks = terminal.Paragraph("# ", "Only what is not shown differs: a sensitive value, or the instance that manages the object.")
		}
		lines = append(lines, hunks...)
	}
	return lines
}

// effectLines says, as comments, what is hard to read from a diff: a restart, and which fields of a CRD's schema change.
func effectLines(effect changes.Effect) []terminal.Line {
	var lines []terminal.Line
	if note := restartNote(effect.RestartsPods); note != "" {
		lines = append(lines, terminal.Line{terminal.Yellow.Of("# This " + note + ".")})
	}
	for _, field := range effect.Fields {
		if field.Schema != "" {
			lines = append(lines, terminal.Line{terminal.Yellow.Of("# schema " + field.Schema + ": " + string(field.Change))})
		}
	}
	return lines
}
