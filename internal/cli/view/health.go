package view

import (
	"cmp"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// Verdicts shows a row for each object that was judged.
func Verdicts(verdicts []engine.Verdict) []terminal.Line {
	table := []terminal.Line{terminal.Row(terminal.Bold, "NAMESPACE", "KIND", "NAME", "HEALTH", "REASON")}
	for _, v := range verdicts {
		row := terminal.Row(terminal.Plain, cmp.Or(v.Namespace, "-"), v.Kind, cmp.Or(v.Name, "-"))
		table = append(table, append(row, health(v.Health), oneLine(v.Reason)))
	}
	return terminal.Table("", table)
}

func oneLine(text string) terminal.Span {
	return terminal.Plain.Of(strings.Join(strings.Fields(text), " "))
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
