package compile

import (
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// subject is what a compiler reads of a composition or a plan, besides its graph.
type subject struct {
	identity plan.CompositionIdentity
	inputs   []plan.Input
	needs    []policy.Capability
	options  plan.CompilerOptions
	// composition is the key under which the RGD is cached. It is nil for a singleton, which is only a plan.
	composition *plan.Composition
}

// subjectOf takes the target, as a singleton is compiled for that of the composition that uses it.
func subjectOf(p *plan.Plan, target policy.Target) subject {
	options := p.Options
	options.Target = target
	return subject{identity: p.Composition, inputs: p.Inputs, needs: p.RequiredCapabilities, options: options}
}

// workingGraph is a copy of a plan's graph, whose nodes and edges a compiler may rewrite.
type workingGraph struct {
	plan.Graph
	byID map[string]*plan.Node
}

func newWorkingGraph(graph plan.Graph) *workingGraph {
	graph.Nodes = slices.Clone(graph.Nodes)
	return &workingGraph{graph, plan.ByID(graph.Nodes)}
}

func (g *workingGraph) isReadBy(value *expr.Value) bool {
	return slices.ContainsFunc(value.Roots(), func(root string) bool { return g.byID[root] != nil })
}

// builder collects one artifact plan.
type builder struct {
	subject
	graph *workingGraph
	// outside is as outsideNodes gives it on kro, and nil on direct.
	outside  map[string]bool
	out      *artifact.Plan
	problems diag.List
}

// newBuilder prepares the graph for the subject's target, and reports what that target cannot do.
func newBuilder(s subject, graph plan.Graph) *builder {
	target := s.options.Target
	b := &builder{subject: s, graph: newWorkingGraph(graph), out: &artifact.Plan{
		Version:  artifact.PlanVersion,
		Compiler: artifact.Compiler{Target: target, Version: compilerVersion},
		Owner:    artifact.Owner{Composition: s.identity.Name, APIVersion: s.identity.APIVersion, Kind: s.identity.Kind},
		Status:   []artifact.Projection{}, RequiredCapabilities: []policy.Capability{}, Diagnostics: diag.List{},
	}}
	addOwnerReferences(b.graph)
	guardInliner{b.graph, target, s.identity.Scope}.run()
	if target == policy.KRO {
		b.outside = outsideNodes(b.graph.Nodes, s.options.KRO.HoistNamespaces)
		b.problems = checkOutsideNodes(b.graph.Graph, b.outside)
	}
	b.problems.Add(negotiate(target, s.needs, b.graph, b.outside)...)
	return b
}

func (b *builder) add(resource artifact.Resource) {
	b.out.Resources = append(b.out.Resources, resource)
}

func (b *builder) join(kind policy.EdgeKind, from, to string) {
	b.out.Edges = append(b.out.Edges, policy.Edge{Kind: kind, From: from, To: to})
}

// finish puts the resources in order. It gives the plan its digest if known says that no value is unknown.
func (b *builder) finish(known bool) (*artifact.Plan, diag.List) {
	problems := b.problems.Distinct()
	if problems.HasErrors() {
		return nil, problems
	}
	out := b.out
	out.Edges = policy.SortedEdges(out.Edges)
	out.Resources = inCreationOrder(out.Resources, out.Edges)
	if !known {
		return out, problems
	}
	digest, err := out.Digest()
	if err != nil && !errors.Is(err, expr.ErrUnknown) {
		return nil, append(problems, diag.From(err, diag.InvalidArgument)...)
	}
	out.CompiledArtifact = digest
	return out, problems
}

func inCreationOrder(resources []artifact.Resource, edges []policy.Edge) []artifact.Resource {
	ids, byID := make([]string, len(resources)), make(map[string]artifact.Resource, len(resources))
	for i, resource := range resources {
		ids[i], byID[resource.ID] = resource.ID, resource
	}
	// The planner has refused loops, and the compilers add no edge that closes one.
	ids, _ = order.New(edges, policy.Edge.OrdersCreation).Sort(ids)
	sorted := make([]artifact.Resource, len(ids))
	for i, id := range ids {
		sorted[i] = byID[id]
	}
	return sorted
}

// intentOf returns the intent of an object with the default lifecycle and readiness.
func intentOf(desired *expr.Value, scope policy.Scope) policy.Intent {
	identity := policy.IdentityOf(desired, scope)
	return policy.Intent{
		Identity: identity, Desired: desired, Lifecycle: policy.Owned(),
		Readiness: policy.Readiness{Strategy: readiness.Default(identity.GroupKind())},
	}
}

// inSingleton prefixes the node of each problem with that of the singleton.
func inSingleton(singleton string, problems diag.List) diag.List {
	for i, problem := range problems {
		problems[i].Node = artifact.SingletonKey(singleton, problem.Node)
	}
	return problems
}
