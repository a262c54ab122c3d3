package view

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/deployer"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
)

// Instances shows a row for each instance.
func Instances(states []k8sops.State) []terminal.Line {
	table := []terminal.Line{terminal.Row(terminal.Bold, "NAMESPACE", "KIND", "NAME", "TARGET", "HOST", "PHASE", "OBJECTS", "HEALTH")}
	for _, s := range states {
		table = append(table, append(summary(s, cmp.Or(s.Owner.Namespace, "-"), s.Owner.Kind, s.Owner.Name), health(s.Health)))
	}
	return terminal.Table("", table)
}

// Compositions shows a row for each composition.
func Compositions(states []k8sops.State) []terminal.Line {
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
