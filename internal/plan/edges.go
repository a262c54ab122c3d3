package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/plan/typecheck"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// declareEdges reads the edges that entries state. The id of an entry with
// several nodes stands for all of them.
func (c *capturing) declareEdges() {
	nodes := ByID(c.Nodes)
	for _, entry := range c.definition.Entries {
		var owners []Name
		if entry.OwnedBy.Text != "" {
			owners = []Name{entry.OwnedBy}
		}
		for _, option := range []struct {
			kind  policy.EdgeKind
			names []Name
		}{
			{policy.ExistenceEdge, entry.After}, {policy.ReadyEdge, entry.AfterReady},
			{policy.OwnershipEdge, owners}, {policy.DeleteAfterEdge, entry.DeleteAfter},
		} {
			for _, name := range option.names {
				c.joinGroups(option.kind, entry, c.resolveName(entry.ID, name, nodes), nodes)
			}
		}
	}
}

func (c *capturing) resolveName(node string, name Name, nodes map[string]*Node) []string {
	if members, ok := c.groups[name.Text]; ok {
		return members
	}
	if nodes[name.Text] != nil {
		return []string{name.Text}
	}
	if !c.open {
		problem := diag.Errorf(diag.UnknownReference, "there is no resource with the id %q", name.Text).On(node, "").At(name.Place)
		if len(c.problems) < typecheck.MaxSuggestions {
			ids := slices.AppendSeq(slices.Collect(maps.Keys(nodes)), maps.Keys(c.groups))
			slices.Sort(ids)
			problem = problem.Suggest(name.Text, slices.Compact(ids))
		}
		c.report(problem)
	}
	return nil
}

func (c *capturing) joinGroups(kind policy.EdgeKind, entry Entry, others []string, nodes map[string]*Node) {
	if kind == policy.OwnershipEdge && len(others) > 0 {
		if owner := nodes[others[0]]; len(others) > 1 || owner.Desired == nil || owner.Kind == ChartNode || owner.IsCollection() {
			c.report(diag.Errorf(diag.InvalidArgument, "owned_by must name one object, and %q is not one", entry.OwnedBy.Text).
				On(entry.ID, "").At(entry.OwnedBy.Place).Fix("Name a template or an external_ref without for_each or a selector."))
			return
		}
	}
	if len(c.declaredEdges)+len(c.groups[entry.ID])*len(others) > MaxEdges {
		c.report(diag.Errorf(diag.LimitExceeded, "the composition declares more than %d edges, which is the limit", MaxEdges).On(entry.ID, "").At(entry.Place).
			Fix("An edge between two entries joins each node of one to each node of the other. Name single nodes."))
		return
	}
	for _, member := range c.groups[entry.ID] {
		for _, other := range others {
			edge := policy.Edge{Kind: kind, From: other, To: member}
			switch {
			case other == member && member != entry.ID:
				// A group may follow one of its own members.
				continue
			case kind == policy.OwnershipEdge && nodes[member].Kind != ResourceNode:
				continue
			case kind == policy.DeleteAfterEdge:
				edge.From, edge.To = member, other
			}
			c.declaredEdges = append(c.declaredEdges, edge)
		}
	}
}

// connect adds the edges of the references, and puts the nodes in order.
func (c *capturing) connect() {
	nodes := ByID(c.Nodes)
	edges := slices.Concat(c.declaredEdges, c.edgesOfChartReads(nodes))
	for _, node := range c.Nodes {
		for _, reference := range node.References() {
			if nodes[reference.Root] != nil {
				edges = append(edges, policy.Edge{Kind: policy.OutputEdge, From: reference.Root, To: node.ID, Output: reference.Path.String()})
			}
		}
	}
	c.Edges = policy.SortedEdges(edges)
	// Deletion runs every edge backwards, so delete_after may not close a loop either.
	sorted, loops := order.New(c.Edges, order.Any).Sort(slices.Sorted(maps.Keys(nodes)))
	for _, loop := range loops {
		c.report(cycle(loop).At(nodes[loop[0]].placeOfReference(loop[1])))
	}
	awaited := map[string]bool{}
	for _, edge := range c.Edges {
		awaited[edge.From] = awaited[edge.From] || edge.Kind == policy.ReadyEdge
		if edge.Kind == policy.OwnershipEdge {
			c.checkOwner(nodes[edge.From], nodes[edge.To])
		}
	}
	ordered := make([]Node, len(sorted))
	for i, id := range sorted {
		ordered[i] = *nodes[id]
		if awaited[id] {
			c.checkAwaited(nodes[id])
		}
		ordered[i].settleStrategy(awaited[id])
	}
	c.Nodes = ordered
}

func cycle(loop []string) diag.Diagnostic {
	return diag.Errorf(diag.DependencyCycle, "%s, where each depends on the next", strings.Join(loop, " -> ")).
		Fix("Remove one of these references or edges. A name can come from schema, and not from the other object.")
}

func (n *Node) placeOfReference(id string) diag.Place {
	for _, value := range n.Inputs() {
		for _, leaf := range value.Leaves() {
			if slices.Contains(leaf.Roots(), id) {
				return leaf.Place.Or(n.Place)
			}
		}
	}
	return n.Place
}

// checkOwner refuses an owner that Kubernetes would take for one that is gone,
// upon which it would delete the child.
func (c *capturing) checkOwner(owner, child *Node) {
	if owner.Identity.Scope == policy.Cluster {
		return
	}
	a, b := owner.Identity.Namespace, child.Identity.Namespace
	inherited := b.Equal(expr.Ident(owner.ID).Select("metadata", "namespace").Value())
	if child.Identity.Scope == policy.Cluster || !a.Equal(b) && !inherited && !a.HasUnknown() && !b.HasUnknown() {
		c.report(diag.Errorf(diag.InvalidArgument, "its owner %q may be in another namespace, and Kubernetes would then delete it", owner.ID).
			On(child.ID, "").At(child.Place).Fix("Write the namespace of both in the same way, or set resource_scope on an owner that is cluster-scoped."))
	}
}

// settleStrategy gives a node its kind's readiness strategy, unless it has one.
// An object that is only read need just exist, unless something is after_ready it.
func (n *Node) settleStrategy(awaited bool) {
	switch {
	case n.Desired == nil, n.Kind == ChartNode, n.Readiness.Strategy != policy.Strategy{}:
	case n.Lifecycle.Management == policy.ReferenceOnly && !awaited:
		n.Readiness.Strategy = readiness.Exists
	default:
		n.Readiness.Strategy = readiness.Default(n.Identity.GroupKind())
	}
}
