package source

import (
	"cmp"
	"slices"

	"github.com/google/cel-go/cel"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclexpr"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclfile"
)

// findHCLTypes sets the types that HCL is lowered with. They depend on the schema, the inputs and the kinds of the
// whole composition, so a first pass reads the composition without them.
func (d *decoder) findHCLTypes(a argument) {
	d.hclScope = hclexpr.Scope{Open: true}
	if d.findingTypes || !mayStartFromHCL(a.value) {
		return
	}
	a.decoder = &decoder{files: d.files, nesting: d.nesting, findingTypes: true, budget: d.budget}
	a.hclScope = d.hclScope
	merged := a.expand(a, 0)
	// Capture reports whatever is wrong with the schema.
	types, _ := plan.NewTypeScope(a.definition(merged))
	if types == nil {
		return
	}
	// An entry or inputs that was skipped has no type, but a reference to it is not a mistake.
	resources, inputs := merged.arguments.Get("resources"), merged.arguments.Get("inputs")
	names := resources.Keys()
	if !inputs.IsNull() {
		names = append(names, expr.InputsRoot)
	}
	for _, name := range names {
		types.Types[name] = cmp.Or(types.Types[name], cel.DynType)
	}
	lacksFiles := a.problems.Has(diag.FileNotFound) || a.problems.Has(diag.UnreadableFile)
	d.hclScope = hclexpr.Scope{Checker: types.Checker, Types: types.Types, Open: merged.incomplete || mayHaveUnknownIDs(resources) || lacksFiles}
}

// mayHaveUnknownIDs reports whether resources may have ids that are not known yet.
func mayHaveUnknownIDs(resources *expr.Value) bool {
	return resources.IsUnknown() || slices.ContainsFunc(resources.Keys(), func(id string) bool {
		return resources.Get(id).IsUnknown() || resources.Get(id, "manifests").HasUnknown() || resources.Get(id, "files").HasUnknown()
	})
}

func mayStartFromHCL(arguments *expr.Value) bool {
	if arguments == nil {
		return false
	}
	return !arguments.Get("source_hcl").IsNull() || !arguments.Get("source_file").IsNull() || mayStartFromHCL(arguments.Get("extends"))
}

// hclFile reads source_hcl, whose composition block may name a starting point of its own.
func (d *decoder) hclFile(a argument, extensions int) layer {
	raw, ok := a.text()
	if !ok || d.budget.IsSpent() {
		return layer{incomplete: true}
	}
	origin := document.Within(a.place)
	text, problems := document.Text([]byte(raw), origin)
	var own *expr.Value
	if !problems.HasErrors() {
		own, problems = hclfile.Read(text, origin, d.hclScope)
	}
	d.report(problems...)
	if own == nil || !d.charge(a.place, own) {
		return layer{incomplete: true}
	}
	start := expr.Object(nil).At(a.place)
	for _, key := range startingPoints {
		start, own = start.With(key, own.Get(key)), own.With(key, nil)
	}
	for _, key := range []string{"schema", "types"} {
		own = editField(own, key, (*expr.Value).WithoutNulls)
	}
	base := d.expand(d.argument("the composition", start), extensions+1)
	base.arguments = mergeArguments(base.arguments, own)
	return base
}
