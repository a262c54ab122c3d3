package conformance

import (
	"fmt"
	"slices"
	"strings"
)

// Markdown returns the matrix as a table, and then each fixture's claim, tests and omissions.
func (r Registry) Markdown() string {
	var out strings.Builder
	out.WriteString("| Fixture | `direct`, Terraform | `direct`, standalone | `kro`, Terraform | `kro`, standalone |\n|---|---|---|---|---|\n")
	for _, fixture := range r.Fixtures {
		fmt.Fprintf(&out, "| [%s](#%[1]s) |", fixture.ID)
		proven := fixture.provenCells()
		for _, target := range targets {
			for _, host := range hosts {
				here := slices.DeleteFunc(slices.Clone(forms), func(form string) bool { return !slices.Contains(proven, cell{target, host, form}) })
				fmt.Fprintf(&out, " %s |", strings.Join(here, ", "))
			}
		}
		out.WriteString("\n")
	}
	for _, fixture := range r.Fixtures {
		fmt.Fprintf(&out, "\n### %s\n\n%s\n\n", fixture.ID, fixture.Claim)
		for _, proof := range fixture.Proven {
			fmt.Fprintf(&out, "- Proven in %s: %s\n", proof.describe(), code(proof.Tests))
		}
		if len(fixture.Shared) > 0 {
			fmt.Fprintf(&out, "- In the code that all cells share: %s\n", code(fixture.Shared))
		}
		for _, omission := range fixture.Omitted {
			fmt.Fprintf(&out, "- Left out in %s. %s\n", omission.describe(), omission.Reason)
		}
	}
	return out.String()
}

func (c Cells) describe() string {
	var axes []string
	for _, axis := range [][]string{c.Targets, c.Hosts, c.Forms} {
		if len(axis) > 0 {
			axes = append(axes, strings.Join(axis, " and "))
		}
	}
	if len(axes) == 0 {
		return "every cell"
	}
	return strings.Join(axes, " × ")
}

func code(names []string) string { return "`" + strings.Join(names, "`, `") + "`" }
