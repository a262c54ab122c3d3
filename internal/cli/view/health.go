package view

import (
	"cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// ObjectHealth is the health of one object.
type ObjectHealth struct {
	artifact.Ref
	Health readiness.State `json:"health"`
	Reason string          `json:"reason"`
}

// Health shows a row for each object.
func Health(objects []ObjectHealth) []terminal.Line {
	table := []terminal.Line{terminal.Row(terminal.Bold, "NAMESPACE", "KIND", "NAME", "HEALTH", "REASON")}
	for _, object := range objects {
		row := terminal.Row(terminal.Plain, cmp.Or(object.Namespace, "-"), object.Kind, cmp.Or(object.Name, "-"))
		table = append(table, append(row, health(object.Health), oneLine(object.Reason)))
	}
	return terminal.Table("", table)
}

func health(state readiness.State) terminal.Span {
	switch state {
	case readiness.Ready:
		return terminal.Green.Of(string(state))
	case readiness.Failed:
		return terminal.Red.Of(string(state))
	default:
		return terminal.Yellow.Of(cmp.Or(string(state), "-"))
	}
}
