// Package view lays out what the commands have to say, for people.
package view

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Diagnostics shows the errors and warnings, each with its place and its remedy.
func Diagnostics(problems diag.List) []terminal.Line {
	var lines []terminal.Line
	for _, problem := range problems {
		if problem.Severity == diag.SeverityInfo {
			continue
		}
		if lines != nil {
			lines = append(lines, nil)
		}
		lines = append(lines, diagnostic(problem)...)
	}
	return lines
}

func diagnostic(d diag.Diagnostic) []terminal.Line {
	style := terminal.Red
	if d.Severity == diag.SeverityWarning {
		style = terminal.Yellow
	}
	message := diag.Diagnostic{Message: d.Message, Node: d.Node, Path: d.Path}.Detail()
	first, rest, _ := strings.Cut(message, "\n")
	lines := []terminal.Line{{style.Of(string(d.Severity) + ": "), terminal.Bold.Of(first), terminal.Faint.Of(" [" + string(d.Code) + "]")}}
	lines = append(lines, terminal.Paragraph("  ", rest)...)
	if !d.Place.IsZero() {
		lines = append(lines, terminal.Line{terminal.Cyan.Of("  at "), terminal.Plain.Of(position(d.Place))})
		lines = append(lines, quote(d.Place, style)...)
	}
	return append(lines, terminal.Paragraph("  ", d.Remedy)...)
}

// position names a place in the form that editors follow.
func position(p diag.Place) string {
	switch {
	case p.File == "" || p.Line == 0:
		return p.String()
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	default:
		return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	}
}

// quote shows a place's line above a caret, and of a long line the part around the caret.
func quote(p diag.Place, style terminal.Style) []terminal.Line {
	const reach = 80
	if p.Source == "" {
		return nil
	}
	source := []rune(p.Source)
	caret := min(max(p.Column-1, 0), len(source))
	before, after := string(source[:caret]), string(source[caret:])
	if caret > reach {
		before = "..." + string(source[caret-reach/2:caret])
	}
	if len(source)-caret > reach {
		after = string(source[caret:caret+reach]) + "..."
	}
	number := strconv.Itoa(p.Line)
	lines := []terminal.Line{{terminal.Cyan.Of("  " + number + " | "), terminal.Plain.Of(before + after)}}
	if p.Column == 0 {
		return lines
	}
	margin := terminal.Cyan.Of("  " + strings.Repeat(" ", len(number)) + " | ")
	return append(lines, terminal.Line{margin, style.Of(strings.Repeat(" ", terminal.Width(before)) + "^")})
}
