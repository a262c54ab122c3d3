package walk

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/implied"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Graph is the nodes of a plan.
type Graph struct {
	Plan *artifact.Plan
	// Nodes are in the plan's order.
	Nodes []*Node

	byID       map[string]*Node
	namespaces []*Node
	evaluator  evaluate.Evaluator
	// edges are the plan's, and those that Kubernetes implies.
	edges []policy.Edge
}

var edgeLevels = map[policy.EdgeKind]Level{policy.OutputEdge: Usable, policy.ReadyEdge: Ready}

// NewGraph makes a node for each of a plan's resources.
func NewGraph(plan *artifact.Plan) *Graph {
	g := &Graph{Plan: plan, evaluator: evaluate.New(plan, nil), edges: slices.Concat(plan.Edges, implied.CreationEdges(plan))}
	g.evaluator.HoldsSecrets = true
	g.link(nil)
	g.orderDeletion()
	return g
}

// link makes the nodes, but for those that are given.
func (g *Graph) link(given []*Node) {
	g.byID = make(map[string]*Node, len(g.Plan.Resources))
	for _, n := range given {
		g.byID[n.ID] = n
	}
	fresh := map[string]*Node{}
	for i := range g.Plan.Resources {
		resource := &g.Plan.Resources[i]
		if g.byID[resource.ID] == nil {
			n := &Node{Resource: resource, needs: map[*Node]Level{}, readsStatus: statusReads(resource), published: make(chan struct{})}
			for _, id := range g.evaluator.Reads(n.ID) {
				n.Reads, n.needs[g.byID[id]] = append(n.Reads, g.byID[id]), Present
			}
			g.byID[n.ID], fresh[n.ID] = n, n
		}
		g.Nodes = append(g.Nodes, g.byID[resource.ID])
		if g.byID[resource.ID].WritesNamespace() {
			g.namespaces = append(g.namespaces, g.byID[resource.ID])
		}
	}
	for _, edge := range g.edges {
		if from, to := g.byID[edge.From], fresh[edge.To]; from != nil && to != nil && edge.OrdersCreation() {
			to.needs[from] = max(to.needs[from], edgeLevels[edge.Kind])
		}
	}
}

// statusReads finds the ids of which a resource reads the status, or the whole object.
func statusReads(resource *artifact.Resource) map[string]bool {
	ids := map[string]bool{}
	for _, reference := range resource.References() {
		if field := FieldOf(reference); len(field) == 0 || field[0].Key == "status" {
			ids[reference.Root] = true
		}
	}
	return ids
}

// Node returns the node with an id, or nil.
func (g *Graph) Node(id string) *Node { return g.byID[id] }

// Resource returns the resource with an id, or nil.
func (g *Graph) Resource(id string) *artifact.Resource {
	if n := g.byID[id]; n != nil {
		return n.Resource
	}
	return nil
}

// Split separates the nodes that follow KRO's instance from the others. On direct there are none.
func (g *Graph) Split() (outer, inner []*Node) {
	isInner := map[*Node]bool{}
	for _, n := range g.Nodes {
		for producer := range n.needs {
			isInner[n] = isInner[n] || isInner[producer] || producer.ID == artifact.InstanceID
		}
		if isInner[n] {
			inner = append(inner, n)
		} else {
			outer = append(outer, n)
		}
	}
	return outer, inner
}

// FreshInner gives new copies of the inner nodes, which can be walked without publishing the originals.
func (g *Graph) FreshInner() []*Node {
	outer, _ := g.Split()
	fresh := Graph{Plan: g.Plan, evaluator: g.evaluator, edges: g.edges}
	fresh.link(outer)
	_, inner := fresh.Split()
	for _, n := range inner {
		n.DeleteAfter = g.byID[n.ID].DeleteAfter
	}
	return inner
}

// Sources says, by id, which objects the nodes stand for, as far as that is known.
func (g *Graph) Sources() map[string]artifact.Source {
	sources := map[string]artifact.Source{}
	for _, n := range g.Nodes {
		n.mu.Lock()
		if n.source != nil {
			sources[n.ID] = *n.source
		}
		n.mu.Unlock()
	}
	return sources
}

// Seen gives the objects of all nodes as they were last seen.
func (g *Graph) Seen() map[artifact.Key]cluster.Object {
	seen := map[artifact.Key]cluster.Object{}
	for _, n := range g.Nodes {
		for _, object := range n.Objects() {
			seen[artifact.RefOf(object).Key()] = object
		}
	}
	return seen
}

// isNamespaceComing reports whether a Namespace that does not wait for n is
// still to be written. Its name may be one that no edge could predict.
func (g *Graph) isNamespaceComing(n *Node) bool {
	return slices.ContainsFunc(g.namespaces, func(namespace *Node) bool {
		return !namespace.IsPublished() && !namespace.waitsFor(n, map[*Node]bool{})
	})
}

// orderDeletion sets each node's DeleteAfter. Order carries through the nodes
// that may have nothing to delete, such as hooks.
func (g *Graph) orderDeletion() {
	next := map[string][]string{}
	for _, edge := range g.Plan.Edges {
		if edge.From != artifact.InstanceID { // its children go because it does
			next[edge.From] = append(next[edge.From], edge.To)
		}
	}
	for _, n := range g.Nodes {
		seen := map[string]bool{}
		for open := slices.Clone(next[n.ID]); len(open) > 0; open = open[1:] {
			later := g.byID[open[0]]
			if later == nil || seen[later.ID] {
				continue
			}
			seen[later.ID] = true
			if later.IsInventoried() {
				n.DeleteAfter = append(n.DeleteAfter, later.ID)
			}
			if !later.IsInventoried() || len(later.Activation) > 0 || later.IsCollection() {
				open = append(open, next[later.ID]...)
			}
		}
		slices.Sort(n.DeleteAfter)
	}
}
