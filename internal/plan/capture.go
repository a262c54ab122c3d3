package plan

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Capture checks all that can be checked of a definition without an instance,
// and reports every problem that it finds. It gives no Composition if there
// are errors, or if the definition is Partial. Unknown leaves stay unknown.
func Capture(definition *Definition) (*Composition, diag.List) {
	composition, problems := captureOutermost(definition, nil)
	return composition, problems.WithoutLines(definition.SecretLines)
}

// captureOutermost is Capture. If charts is not nil, each chart is replaced by its rendered objects.
func captureOutermost(definition *Definition, charts *renderedCharts) (*Composition, diag.List) {
	budget := new(expr.Budget)
	d := capture(definition, environment{budget: budget, charts: charts})
	if budget.IsSpent() {
		return nil, budget.Problems(definition.Places["resources"])
	}
	if charts == nil && definition.Target == policy.KRO {
		d.report(refuseChartsOnKRO(d.nodes)...)
	}
	d.report(checkInstalledCRDs(d.typeChecker())...)
	return d.finish()
}

// environment is what a composition gets from the one that it is nested in.
type environment struct {
	depth int
	// budget limits the copies of inputs and nested specs, at all depths together.
	budget *expr.Budget
	// charts is nil until there is an instance.
	charts *renderedCharts
}

// findings collects the problems of one composition. Every pass can add to it.
type findings struct {
	problems diag.List
	// incomplete means that parts of the composition are unknown, or were left out
	// after an error. A name that cannot be resolved may belong to one of those.
	incomplete bool
	// lacksChartObjects means that a chart is inactive, or has not been rendered yet.
	lacksChartObjects bool
}

func (f *findings) report(problems ...diag.Diagnostic) { f.problems.Add(problems...) }

// hasAllObjects reports whether an aspect or an option that matches no object is sure to be a mistake.
func (f *findings) hasAllObjects() bool { return !f.incomplete && !f.lacksChartObjects }

// capture runs the passes in the order that gives the clearest errors. Each
// goes on after the errors of those before it, with what is left.
func capture(definition *Definition, env environment) *draft {
	d := newDraft(definition, env)
	if len(d.nodes) > MaxNodes {
		return d.abandon(diag.Errorf(diag.LimitExceeded, "the composition has %d nodes, and the limit is %d", len(d.nodes), MaxNodes).
			At(definition.Places["resources"]).Fix("Split it into several compositions."))
	}
	d.declaredEdges = declareEdges(d.findings, definition.Entries, d.entryNodes, d.nodes, d.declaredEdges)

	inline := newInliner(d.substituter(), d.inputs, d.flattened, d.entryNodes, definition.Places["resources"])
	for i := range d.nodes {
		inline.node(&d.nodes[i])
	}
	d.status = inline.status(d.status)
	inline.specs(d.nestedSpecs)
	inline.moveNestedConditions(definition.Entries, d.nodes)

	for _, declared := range definition.Aspects {
		d.aspects = append(d.aspects, declared.Manifest(len(d.aspects)))
	}
	applyAspects(inline, definition, d.nodes)
	if env.budget.IsSpent() {
		return d.abandon(env.budget.Problems(definition.Places["resources"])...)
	}

	d.normalizeObjects()
	if d.hasAllObjects() {
		d.report(checkOptionsMatch(definition.Entries, d.entryNodes, d.nodes)...)
	}
	d.report(checkRerunLifecycles(d.nodes)...)
	d.report(checkSingletons(d.nodes)...)
	statusTypes := d.typeChecker().run()

	d.edges = allEdges(d.nodes, d.declaredEdges, d.outermostChartReads())
	sorted, cycles := sortNodes(d.nodes, d.edges)
	d.nodes = sorted
	d.report(cycles...)
	d.report(checkOwners(d.nodes, d.edges)...)
	d.report(setReadinessStrategies(d.nodes, d.edges)...)
	d.report(traceSecrets(d.nodes, d.status, d.inputs, d.entryNodes, definition.AllowInlineSecrets)...)
	d.statusContract = projectStatus(d.findings, d.status, definition.StatusModes, statusTypes)
	return d
}

// withoutPlaces returns diagnostics as the JSON documents hold them. Those are
// the same for every front end, and a place is not.
func withoutPlaces(problems diag.List) diag.List {
	kept := diag.List{}
	for _, problem := range problems {
		kept.Add(problem.At(diag.Place{}))
	}
	return kept
}
