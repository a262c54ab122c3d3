package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/cli/deployer"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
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

// Instances shows a row for each instance.
func Instances(states []k8sops.State) []terminal.Line {
	table := []terminal.Line{terminal.Row(terminal.Bold, "NAMESPACE", "KIND", "NAME", "TARGET", "HOST", "PHASE", "OBJECTS", "HEALTH")}
	for _, s := range states {
		table = append(table, append(summary(s, cmp.Or(s.Owner.Namespace, "-"), s.Owner.Kind, s.Owner.Name), health(s.Health)))
	}
	return terminal.Table("", table)
}

// Definitions shows a row for each composition.
func Definitions(states []k8sops.State) []terminal.Line {
	table := []terminal.Line{terminal.Row(terminal.Bold, "NAME", "KIND", "TARGET", "HOST", "PHASE", "OBJECTS")}
	for _, s := range states {
		table = append(table, summary(s, s.Owner.Composition, s.Owner.Kind))
	}
	return terminal.Table("", table)
}

func summary(s k8sops.State, identity ...string) terminal.Line {
	row := terminal.Row(terminal.Plain, append(identity, string(s.Target), string(s.Host))...)
	return append(row, phase(s.Phase), terminal.Plain.Of(strconv.Itoa(len(s.Objects))))
}

// State shows an instance or a composition: its objects, their drift and its status.
func State(s k8sops.State) []terminal.Line {
	head := []terminal.Line{
		property("ID", s.Owner.ID()), property("Composition", s.Owner.Composition),
		property("Target", string(s.Target)), property("Host", string(s.Host)), {terminal.Bold.Of("Phase:"), phase(s.Phase)},
	}
	if s.Health != "" {
		head = append(head, terminal.Line{terminal.Bold.Of("Health:"), health(s.Health)})
	}
	var objects, unhealthy, drift []terminal.Line
	for _, object := range s.Objects {
		objects = append(objects, terminal.Row(terminal.Plain, object.Node, object.String(), string(object.Role)))
		if object.Reason != "" {
			unhealthy = append(unhealthy, terminal.Line{terminal.Plain.Of(object.String()), health(object.Health), oneLine(object.Reason)})
		}
	}
	for _, d := range s.Drift {
		drift = append(drift, driftRows(d)...)
	}
	lines := terminal.Table("", append(head, digests(s.Digests)...))
	lines = append(lines, section("Objects", objects)...)
	lines = append(lines, section("Not ready", unhealthy)...)
	lines = append(lines, section("Drift", drift)...)
	return append(lines, tree("Status", s.Status)...)
}

func driftRows(d artifact.Drift) []terminal.Line {
	object := terminal.Plain.Of(d.Ref.String())
	if d.Missing {
		return []terminal.Line{{object, terminal.Red.Of("is missing")}}
	}
	var table []terminal.Line
	for _, field := range d.Fields {
		now := "is now " + inline(field.Live)
		switch {
		case field.Absent:
			now = "was removed"
		case field.Sensitive:
			now = "is now " + expr.MaskText
		}
		table = append(table, terminal.Line{object, terminal.Yellow.Of(field.Path.String() + " " + now)})
	}
	return table
}

// Outcome shows how the deployment of an instance or a composition ended.
func Outcome(o deployer.Outcome) []terminal.Line {
	return append([]terminal.Line{{terminal.Bold.Of(o.Owner.String() + " is "), phase(o.Phase)}}, tree("Status", o.Status)...)
}

// Deletion shows how a deletion ended, and what is left. Its diagnostics say what to do.
func Deletion(r artifact.DeletionResult) []terminal.Line {
	style := terminal.Red
	if r.Status == artifact.DeletionComplete {
		style = terminal.Green
	}
	var remaining []terminal.Line
	for _, remnant := range r.Remaining {
		remaining = append(remaining, terminal.Text(remnant.String()))
	}
	lines := []terminal.Line{{
		terminal.Bold.Of("The deletion of " + r.Owner.String() + " is "), style.Of(string(r.Status)),
		terminal.Plain.Of(fmt.Sprintf(": %d deleted, %d kept, %d remaining", len(r.Deleted), len(r.Retained), len(remaining))),
	}}
	return append(lines, section("Remaining", remaining)...)
}

func phase(p artifact.Phase) terminal.Span {
	if p == artifact.PhaseIncomplete {
		return terminal.Red.Of(string(p))
	}
	return terminal.Green.Of(string(p))
}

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
