// Package compile lowers plans to artifact plans, for either target. It is
// pure, and no host can change what it gives.
package compile

import (
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/capability"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// compilerVersion changes when a compiler gives other artifacts for the same plan.
const compilerVersion = 1

// Definition compiles the objects that all instances of a composition share. A
// plan with no resources needs no cluster. It gives no plan if there are errors.
func Definition(c *plan.Composition) (*artifact.Plan, diag.List) {
	return PublishedDefinition(c, nil)
}

// PublishedDefinition is Definition with the ConfigMap that publishes the composition, which may be nil.
func PublishedDefinition(c *plan.Composition, publication *expr.Value) (*artifact.Plan, diag.List) {
	b := newBuilder(subject{c.Identity, &c.Graph, c.Inputs, c.Capabilities, c.CompilerOptions, c})
	// On direct, each instance answers for the nodes that its own spec switches on.
	b.negotiate(slices.DeleteFunc(slices.Clone(c.Capabilities), func(need policy.Capability) bool {
		return c.Target == policy.Direct && need.Node != ""
	}))
	b.problems.Add(c.Apply.Check(policy.Apply{}, c.Places["apply"])...)
	b.addPublication(publication, b.addDefinition())
	b.out.SemanticContent = c.Digest
	return b.finish(c.Digest != "")
}

// Instance plans an instance, and compiles it for the composition's target. It
// gives no plan if there are errors, and one without digests while a value is unknown.
func Instance(c *plan.Composition, in plan.Instance) (*artifact.Plan, diag.List) {
	p, problems := c.Plan(in)
	if p == nil {
		return nil, problems
	}
	needs := p.RequiredCapabilities
	if c.Target == policy.KRO {
		// One RGD serves every spec.
		needs = c.Capabilities
	}
	s := subjectOf(p, needs)
	s.origin = c
	compiled, faults := instance(p, s, in)
	return compiled, append(problems, faults...)
}

func instance(p *plan.Plan, s subject, in plan.Instance) (*artifact.Plan, diag.List) {
	b := newBuilder(s)
	b.negotiate(s.needs)
	b.in, b.out.Diagnostics, b.out.Entries = in, p.Diagnostics, p.Entries
	b.out.RequiredCapabilities = p.RequiredCapabilities
	b.out.SemanticContent, b.out.PlanIdentity = p.SemanticContent, p.PlanIdentity
	b.out.Owner.Name, _ = p.Instance.Name.Text()
	b.out.Owner.Namespace, _ = p.Instance.Namespace.Text()
	b.bind(p)
	b.out.Arguments = b.arguments()
	b.markUnreadSecrets(b.dropGuarded())
	if b.Target == policy.KRO {
		b.addKROInstance(p)
	} else {
		b.addDirectInstance(p)
	}
	b.checkOverrides()
	return b.finish(p.Known() && !in.ApplyUnknown)
}

// CheckHost refuses what the host cannot do of a plan.
func CheckHost(p *artifact.Plan, host policy.Host) diag.List {
	if host == policy.Standalone {
		return capability.StandaloneHost.Negotiate(p.Needs())
	}
	return capability.TerraformHost.Negotiate(p.Needs())
}

// subject is what a compiler reads of a composition, or of a plan.
type subject struct {
	identity plan.CompositionIdentity
	*plan.Graph
	inputs []plan.Input
	needs  []policy.Capability
	plan.CompilerOptions
	// origin is the composition, or nil for a singleton, which is only a plan.
	origin *plan.Composition
}

func subjectOf(p *plan.Plan, needs []policy.Capability) subject {
	return subject{p.Composition, &p.Graph, p.Inputs, needs, p.Options, nil}
}

// builder collects one artifact plan.
type builder struct {
	subject
	in       plan.Instance
	out      *artifact.Plan
	problems diag.List
	// nodes are those of the graph, with owned_by written into them.
	nodes []plan.Node
	byID  map[string]*plan.Node
	// outside holds, on kro, the nodes that we handle and KRO does not.
	outside map[string]bool
	// readsMetadata says, on kro, that the graph reads the instance's labels or annotations.
	readsMetadata bool
	// scope holds what is known of the instance and its inputs.
	scope expr.Scope
	// budget pays for the constants that are folded.
	budget expr.Budget
}

func newBuilder(s subject) *builder {
	b := &builder{subject: s, nodes: withOwnerReferences(s.Graph), out: &artifact.Plan{
		Version:  artifact.PlanVersion,
		Compiler: artifact.Compiler{Target: s.Target, Version: compilerVersion},
		Owner:    artifact.Owner{Composition: s.identity.Name, APIVersion: s.identity.APIVersion, Kind: s.identity.Kind},
		Status:   []artifact.Projection{}, RequiredCapabilities: []policy.Capability{}, Diagnostics: diag.List{},
	}}
	b.byID = plan.ByID(b.nodes)
	b.inlineGuarded()
	if s.Target == policy.KRO {
		b.outside = b.outsideNodes()
	}
	return b
}

func (b *builder) negotiate(needs []policy.Capability) {
	compiler := capability.DirectCompiler
	if b.Target == policy.KRO {
		compiler, needs = capability.KROCompiler, b.needsOfChildren(needs)
	}
	for _, need := range needs {
		for _, refusal := range compiler.Negotiate([]policy.Capability{need}) {
			b.problems.Add(refusal.At(b.placeOf(need)))
		}
	}
}

// placeOf finds what has the need: a node, else a status field, else the schema.
func (b *builder) placeOf(need policy.Capability) diag.Place {
	if node := b.byID[need.Node]; node != nil {
		return node.Place
	}
	for _, projection := range b.Status.Projections {
		if "status."+projection.Path.String() == need.Detail ||
			slices.ContainsFunc(projection.Value.References(), func(r expr.Reference) bool { return r.String() == need.Detail }) {
			return projection.Value.Place
		}
	}
	return b.Schemas.Spec.SimpleSchema.Where()
}

func (b *builder) add(resource artifact.Resource) {
	b.out.Resources = append(b.out.Resources, resource)
}

func (b *builder) join(kind policy.EdgeKind, from, to string) {
	b.out.Edges = append(b.out.Edges, policy.Edge{Kind: kind, From: from, To: to})
}

func (b *builder) finish(known bool) (*artifact.Plan, diag.List) {
	b.problems = append(b.problems.Distinct(), b.budget.Problems(diag.Place{})...)
	if b.problems.HasErrors() {
		return nil, b.problems
	}
	out := b.out
	out.Edges = policy.SortedEdges(out.Edges)
	ids, byID := make([]string, len(out.Resources)), make(map[string]artifact.Resource, len(out.Resources))
	for i, resource := range out.Resources {
		ids[i], byID[resource.ID] = resource.ID, resource
	}
	// The planner has refused loops, and the compilers add no edge that closes one.
	sorted, _ := order.New(out.Edges, policy.Edge.OrdersCreation).Sort(ids)
	out.Resources = make([]artifact.Resource, len(sorted))
	for i, id := range sorted {
		out.Resources[i] = byID[id]
	}
	if !known {
		return out, b.problems
	}
	digest, err := out.Digest()
	if err != nil && !errors.Is(err, expr.ErrUnknown) {
		return nil, append(b.problems, diag.From(err, diag.InvalidArgument)...)
	}
	out.CompiledArtifact = digest
	return out, b.problems
}
