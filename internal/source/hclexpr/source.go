package hclexpr

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Source turns positions in the text of a file into places.
type Source struct {
	origin diag.Place
	lines  []string
	text   string
}

// NewSource returns the source of a text that lies at origin: in an argument, or in a file.
func NewSource(text string, origin diag.Place) Source {
	return Source{origin: origin, lines: strings.Split(text, "\n"), text: text}
}

// Withhold keeps the lines of a range from being quoted.
func (s Source) Withhold(at hcl.Range) {
	clear(s.lines[min(max(at.Start.Line-1, 0), len(s.lines)):min(at.End.Line, len(s.lines))])
}

// Place returns the place at which a range starts.
func (s Source) Place(at hcl.Range) diag.Place {
	place := s.origin
	place.Line, place.Column, place.Source = at.Start.Line, at.Start.Column, ""
	if place.Line > 0 && place.Line <= len(s.lines) {
		place.Source = s.lines[place.Line-1]
	}
	return place
}

// Diagnostics converts HCL's diagnostics.
func (s Source) Diagnostics(code diag.Code, problems hcl.Diagnostics) diag.List {
	var list diag.List
	for _, problem := range problems {
		message := strings.TrimSuffix(problem.Summary+": "+problem.Detail, ".")
		d := diag.Errorf(code, "%s", message).At(s.origin)
		if problem.Subject != nil {
			d = d.At(s.Place(*problem.Subject))
		}
		list.Add(d)
	}
	return list
}
