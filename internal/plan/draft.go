package plan

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// draft holds the parts of a composition while it is captured. Its methods only
// collect those parts, and give each pass the ones that it needs.
type draft struct {
	*findings
	definition *Definition
	env        environment

	// schema is nil if it is unknown or not valid.
	schema        *specschema.Schema
	inputs        inputSet
	kinds         schemaCatalog
	prerequisites prerequisiteSet
	status        *expr.Value
	aspects       []aspect.ManifestEntry
	provenance    Provenance

	nodes      []Node
	entryNodes entryNodes
	// declaredEdges are those that no reference implies. For chartReads, see expansion.
	declaredEdges, chartReads []policy.Edge
	// flattened is by the id of the entry. nestedSpecs has the specs of those, at any depth.
	flattened   map[string]flattenedEntry
	nestedSpecs []nestedSpec

	// The last passes give these.
	edges          []policy.Edge
	statusContract StatusContract
}

// newDraft finds out what a composition has: its schema, inputs, prerequisites and nodes.
func newDraft(definition *Definition, env environment) *draft {
	status := definition.Status.WithoutNulls()
	incomplete := definition.Partial || status.IsUnknown() || definition.Schema.HasUnknown() || definition.Types.HasUnknown()
	d := &draft{
		findings: &findings{incomplete: incomplete}, definition: definition, env: env, status: status,
		kinds: newSchemaCatalog(definition.CRDs), entryNodes: entryNodes{}, flattened: map[string]flattenedEntry{},
		prerequisites: prerequisiteSet{byIdentity: map[string]*expr.Value{}},
	}
	d.report(checkIdentity(definition)...)

	schema, problems := specschema.Parse(definition.Schema, definition.Types)
	d.schema = schema
	d.report(problems...)
	d.report(d.inputs.declare(definition.Inputs)...)

	prerequisites, problems := asKubectlApplies(definition.Prerequisites)
	d.report(problems...)
	d.addPrerequisites(prerequisites)

	d.addEntries()
	d.lacksChartObjects = slices.ContainsFunc(d.nodes, isPendingChart) || env.charts.anyInactive()
	return d
}

func (d *draft) addPrerequisites(objects []*expr.Value) {
	for _, object := range objects {
		d.prerequisites.add(d.findings, d.provenance.canonicalize(object))
	}
}

// normalizeObjects gives each object its final form, and checks that form.
func (d *draft) normalizeObjects() {
	checker := objectChecker{d.findings, d.definition.Scope}
	checker.checkPrerequisites(d.prerequisites.objects)
	d.report(checkPrerequisiteSecrets(d.definition)...)

	scopes := definedScopes(slices.Concat(d.prerequisites.objects, objectsOf(d.nodes)))
	byID, hasInputs := ByID(d.nodes), len(d.inputs.readable()) > 0
	isResource := func(id string) bool { return d.entryNodes.isEntry(id) || byID[id] != nil }
	for i := range d.nodes {
		if node := &d.nodes[i]; node.isObject() {
			node.Desired = d.provenance.canonicalize(node.Desired)
			checker.normalize(node, scopes)
			d.report(checkIterators(node, isResource, hasInputs)...)
		}
	}
}

// abandon reports a problem after which no further pass should run.
func (d *draft) abandon(problems ...diag.Diagnostic) *draft {
	d.report(problems...)
	d.nodes, d.incomplete = nil, true
	return d
}

func (d *draft) substituter() substituter { return substituter{d.findings, d.env.budget} }

func (d *draft) declarations() declarations {
	return declarations{schema: d.schema, scope: d.definition.Scope, inputs: d.inputs, nodes: d.nodes, kinds: d.kinds}
}

func (d *draft) typeChecker() typeChecker {
	flattened := map[string]bool{}
	for id := range d.flattened {
		for _, node := range d.entryNodes[id] {
			flattened[node] = true
		}
	}
	return typeChecker{
		findings:      d.findings,
		declarations:  d.declarations(),
		status:        d.status,
		nestedSpecs:   d.nestedSpecs,
		prerequisites: d.prerequisites.objects,
		flattened:     flattened,
		unreadable:    unreadableEntries(d.definition.Entries, d.entryNodes),
	}
}

// outermostChartReads is nil in a nested composition, as those edges have the ids of the outermost one.
func (d *draft) outermostChartReads() []policy.Edge {
	if d.env.depth > 0 {
		return nil
	}
	return d.chartReads
}

// finish gives the composition, unless it has errors or is incomplete.
func (d *draft) finish() (*Composition, diag.List) {
	problems, definition := d.problems.Distinct(), d.definition
	if problems.HasErrors() || d.incomplete {
		return nil, problems
	}
	// The lists of a JSON document are empty, never null.
	c := &Composition{
		Identity: identityOf(definition),
		Graph: Graph{
			Schemas: Schemas{Spec: specIR(definition, d.schema)}, Status: d.statusContract, Outputs: map[string]*expr.Value{},
			Nodes: canon.OrEmpty(d.nodes), Edges: d.edges, Aspects: canon.OrEmpty(d.aspects),
			RepresentationRequirements: requirementsOf(d.prerequisites.objects, d.nodes, definition.KRO),
			Provenance:                 Provenance{canon.OrEmpty(d.provenance.Canonicalizers)},
		},
		Inputs:          canon.OrEmpty(d.inputs),
		Entries:         d.entryNodes.nontrivial(),
		CompilerOptions: CompilerOptions{definition.Target, definition.KRO, definition.Apply},
		Places:          definition.Places,

		schema: d.schema, nestedSpecs: d.nestedSpecs, notes: withoutPlaces(problems), customSchemas: d.kinds.decoded,
	}
	if d.status != nil {
		maps.Copy(c.Outputs, d.status.Fields)
	}
	if c.hasPendingCharts() {
		c.definition = definition
	}
	c.Capabilities = c.potentialCapabilities(c.Inputs)
	if err := c.setDigests(); err != nil {
		return nil, append(problems, diag.From(err, diag.InvalidArgument)...)
	}
	return c, problems
}
