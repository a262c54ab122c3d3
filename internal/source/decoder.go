package source

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclexpr"
)

// decoder collects what goes wrong while one composition or instance is read.
type decoder struct {
	files    Files
	problems diag.List
	// secretLines holds the source lines that no diagnostic may quote.
	secretLines []string
	// skipped counts the parts that were left out because they are unknown or have an error.
	skipped int
	// nesting is how many compositions hold this one.
	nesting int
	// budget limits the size of all YAML and HCL texts together, as one text may hold others.
	budget expr.Budget
	// hclScope holds the types for the expressions of source_hcl.
	hclScope hclexpr.Scope
	// findingTypes marks the first of two passes, in which hclScope has no types yet.
	findingTypes bool
	// publishing means that this composition, or one that holds it, is to be published.
	publishing bool
}

// report adds diagnostics. An error counts as a skipped part.
func (d *decoder) report(problems ...diag.Diagnostic) {
	d.problems.Add(problems...)
	if diag.List(problems).HasErrors() {
		d.skipped++
	}
}

// completes runs decode, and reports whether it skipped nothing.
func (d *decoder) completes(decode func()) bool {
	before := d.skipped
	decode()
	return d.skipped == before
}

// charge adds the values of a text to the budget. Past the limit it reports an error, and returns false.
func (d *decoder) charge(place diag.Place, values ...*expr.Value) bool {
	d.budget.Spend(expr.List(values...))
	d.report(d.budget.Problems(place)...)
	return !d.budget.IsSpent()
}

// readObjects reads the Kubernetes objects of a text, and reports whether it could.
func (d *decoder) readObjects(text string, place diag.Place) ([]*expr.Value, bool) {
	if d.budget.IsSpent() {
		d.skipped++
		return nil, false
	}
	objects, problems := document.ReadObjects([]byte(text), place)
	d.report(problems...)
	if !d.charge(place, objects...) {
		return nil, false
	}
	return objects, !problems.HasErrors()
}
