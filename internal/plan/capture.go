package plan

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Capture checks all that can be checked of a definition without an instance,
// and reports every problem that it finds. It gives no Composition if there
// are errors, or if the definition is Partial. Unknown leaves stay unknown.
func Capture(d *Definition) (*Composition, diag.List) { return captureWhole(d, nil) }

// captureWhole is Capture, with the objects of charts unless those are nil.
func captureWhole(d *Definition, charts *renderedCharts) (*Composition, diag.List) {
	var budget expr.Budget
	c := capture(d, 0, &budget, charts)
	if charts == nil {
		c.refuseChartsOnKRO()
	}
	if budget.IsSpent() {
		return nil, budget.Problems(d.Places["resources"])
	}
	c.checkCarriedCRDs()
	return c.finish()
}

// capturing is a composition on its way through the passes.
type capturing struct {
	*Composition
	definition *Definition
	depth      int
	problems   diag.List
	// budget pays for each copy of an input or a nested spec, at any depth.
	budget *expr.Budget
	// open means that parts are missing, so that an unknown name proves nothing.
	open bool

	// readable holds the inputs that expressions can name.
	readable map[string]Input
	// groups maps the id of each entry to the ids of its nodes.
	groups map[string][]string
	// nested holds the nested compositions that could be captured, by the id of their entry.
	nested map[string]*capturing
	// nestedStatus maps the id of each flattened entry to its status.
	nestedStatus map[string]*expr.Value
	// nestedActivation maps the id of each flattened entry to its include_when.
	nestedActivation map[string][]*expr.Value
	// flattened marks the nodes that come from a nested composition.
	flattened map[string]bool
	// inlineAllowed marks the nodes whose own composition allows inline secrets.
	inlineAllowed map[string]bool
	declaredEdges []policy.Edge
	prerequisites []*expr.Value
	// prerequisiteOf finds each prerequisite by its identity.
	prerequisiteOf map[string]*expr.Value
	status         *expr.Value
	// namedCRDs are those of crds, and of the flattened compositions' crds.
	namedCRDs crdSet
	// charts is nil until there is an instance. chartReads holds the edges from what their arguments read.
	charts     *renderedCharts
	chartReads []policy.Edge
}

func newCapturing(d *Definition, depth int) *capturing {
	return &capturing{
		Composition: &Composition{Identity: identityOf(d), CompilerOptions: CompilerOptions{d.Target, d.KRO, d.Apply}, Places: d.Places, customSchemas: KindSchemas{}},
		definition:  d, depth: depth, budget: new(expr.Budget), open: d.Partial, status: d.Status.WithoutNulls(),
		groups: map[string][]string{}, nested: map[string]*capturing{},
		nestedStatus: map[string]*expr.Value{}, nestedActivation: map[string][]*expr.Value{},
		flattened: map[string]bool{}, inlineAllowed: map[string]bool{},
		readable: map[string]Input{}, prerequisiteOf: map[string]*expr.Value{}, namedCRDs: crdSet{},
	}
}

// declare finds out what the composition has: its schema, inputs and nodes.
func (c *capturing) declare() {
	c.checkIdentity()
	c.readSchema()
	c.declareInputs(c.definition.Inputs)
	c.namedCRDs.add(c.definition.CRDs...)
	c.addPrerequisites(c.asKubectlApplies(c.definition.Prerequisites))
	c.addEntries()
}

// capture runs the passes in the order that gives the clearest errors. Each
// goes on after the errors of those before it, with what is left.
func capture(d *Definition, depth int, budget *expr.Budget, charts *renderedCharts) *capturing {
	c := newCapturing(d, depth)
	c.budget, c.charts = budget, charts
	c.open = c.open || c.status.IsUnknown()
	c.declare()
	if len(c.Nodes) > MaxNodes {
		c.report(diag.Errorf(diag.LimitExceeded, "the composition has %d nodes, and the limit is %d", len(c.Nodes), MaxNodes).
			At(d.Places["resources"]).Fix("Split it into several compositions."))
		c.Nodes, c.open = nil, true
		return c
	}
	c.declareEdges()
	if c.applyAspects(c.inline()); budget.IsSpent() {
		c.report(budget.Problems(d.Places["resources"])...)
		c.Nodes, c.open = nil, true
		return c
	}
	c.normalize()
	c.checkIgnoredFields()
	c.checkReruns()
	c.checkSingletons()
	statusTypes := c.checkTypes()
	c.connect()
	c.traceSecrets()
	c.projectStatus(statusTypes)
	return c
}

func (c *capturing) report(problems ...diag.Diagnostic) { c.problems.Add(problems...) }

func (c *capturing) readSchema() {
	var problems diag.List
	c.schema, problems = specschema.Parse(c.definition.Schema, c.definition.Types)
	c.report(problems...)
	c.open = c.open || c.definition.Schema.HasUnknown() || c.definition.Types.HasUnknown()
}

// normalize gives each object its final form, and checks that form.
func (c *capturing) normalize() {
	scopes, nodes := c.declaredScopes(), ByID(c.Nodes)
	c.checkPrerequisites()
	for i := range c.Nodes {
		node := &c.Nodes[i]
		if node.Desired == nil || node.Kind == ChartNode {
			continue
		}
		node.Desired = c.canonical(node.Desired)
		node.describe()
		c.settleScope(node, scopes)
		c.dropNamespace(node)
		c.checkObject(node)
		c.checkIterators(node, nodes)
	}
}

func (c *capturing) canonical(object *expr.Value) *expr.Value {
	object = kinds.WithoutNullItems(typeOf(object), object.WithoutNulls())
	canonicalizer, ok := kinds.DesiredCanonicalizer(typeOf(object))
	if !ok || object.Get("spec") == nil {
		return object
	}
	applied := Canonicalizer{canonicalizer.ID, canonicalizer.Revision, "desired"}
	if !slices.Contains(c.Provenance.Canonicalizers, applied) {
		c.Provenance.Canonicalizers = append(c.Provenance.Canonicalizers, applied)
	}
	return canonicalizer.Apply(object)
}

func (c *capturing) finish() (*Composition, diag.List) {
	c.problems = c.problems.Distinct()
	if c.problems.HasErrors() || c.open {
		return nil, c.problems
	}
	c.Entries = maps.Clone(c.groups)
	maps.DeleteFunc(c.Entries, func(id string, nodes []string) bool { return len(nodes) == 0 || slices.Equal(nodes, []string{id}) })
	c.Outputs = map[string]*expr.Value{}
	if c.status != nil {
		maps.Copy(c.Outputs, c.status.Fields)
	}
	// Documents hold lists that are empty, never null.
	c.Nodes, c.Inputs, c.Aspects = canon.OrEmpty(c.Nodes), canon.OrEmpty(c.Inputs), canon.OrEmpty(c.Aspects)
	c.Provenance.Canonicalizers = canon.OrEmpty(c.Provenance.Canonicalizers)
	c.RepresentationRequirements = c.requirements()
	c.Schemas.Spec = c.specIR()
	c.Capabilities = c.potential(c.Inputs)
	c.notes = placeless(c.problems)
	if c.HasCharts() {
		c.origin = c.definition
	}
	if err := c.seal(); err != nil {
		return nil, append(c.problems, diag.From(err, diag.InvalidArgument)...)
	}
	return c.Composition, c.problems
}

// placeless returns diagnostics as a document holds them: the same whatever
// the front end, and so without their places.
func placeless(problems diag.List) diag.List {
	kept := diag.List{}
	for _, problem := range problems {
		kept.Add(problem.At(diag.Place{}))
	}
	return kept
}
