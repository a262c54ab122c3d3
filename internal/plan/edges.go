package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/plan/typecheck"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// edgeDeclarer turns after, after_ready, owned_by and delete_after into edges.
type edgeDeclarer struct {
	*findings
	entryNodes entryNodes
	nodes      map[string]*Node
	edges      []policy.Edge
}

// declareEdges appends the edges that the entries state. The id of an entry with
// several nodes stands for all of them.
func declareEdges(f *findings, entries []Entry, members entryNodes, nodes []Node, edges []policy.Edge) []policy.Edge {
	e := edgeDeclarer{f, members, ByID(nodes), edges}
	for _, entry := range entries {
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
				e.join(option.kind, entry, e.resolve(entry.ID, name))
			}
		}
	}
	return e.edges
}

// resolve returns the nodes that a name stands for. entryID is for the message.
func (e *edgeDeclarer) resolve(entryID string, name Name) []string {
	if members, ok := e.entryNodes[name.Text]; ok {
		return members
	}
	if e.nodes[name.Text] != nil {
		return []string{name.Text}
	}
	if !e.incomplete {
		problem := diag.Errorf(diag.UnknownReference, "there is no resource with the id %q", name.Text).On(entryID, "").At(name.Place)
		if len(e.problems) < typecheck.MaxSuggestions {
			ids := slices.AppendSeq(slices.Collect(maps.Keys(e.nodes)), maps.Keys(e.entryNodes))
			slices.Sort(ids)
			problem = problem.Suggest(name.Text, slices.Compact(ids))
		}
		e.report(problem)
	}
	return nil
}

// join adds an edge between each node of the entry and each of the others.
func (e *edgeDeclarer) join(kind policy.EdgeKind, entry Entry, others []string) {
	if kind == policy.OwnershipEdge && len(others) > 0 {
		if owner := e.nodes[others[0]]; len(others) > 1 || !owner.isObject() || owner.IsCollection() {
			e.report(diag.Errorf(diag.InvalidArgument, "owned_by must name one object, and %q is not one", entry.OwnedBy.Text).
				On(entry.ID, "").At(entry.OwnedBy.Place).Fix("Name a template or an external_ref without for_each or a selector."))
			return
		}
	}
	if len(e.edges)+len(e.entryNodes[entry.ID])*len(others) > MaxEdges {
		e.report(diag.Errorf(diag.LimitExceeded, "the composition declares more than %d edges, which is the limit", MaxEdges).On(entry.ID, "").At(entry.Place).
			Fix("An edge between two entries joins each node of one to each node of the other. Name single nodes."))
		return
	}
	for _, member := range e.entryNodes[entry.ID] {
		for _, other := range others {
			edge := policy.Edge{Kind: kind, From: other, To: member}
			switch {
			case other == member && member != entry.ID:
				// An entry may name one of its own nodes, which its other nodes then follow.
				continue
			case kind == policy.OwnershipEdge && e.nodes[member].Kind != ResourceNode:
				continue
			case kind == policy.DeleteAfterEdge:
				edge.From, edge.To = member, other
			}
			e.edges = append(e.edges, edge)
		}
	}
}

// allEdges returns the given edges and those of the nodes' references. It leaves out an edge
// that lacks a node at one end, such as one whose id was refused.
func allEdges(nodes []Node, given ...[]policy.Edge) []policy.Edge {
	byID := ByID(nodes)
	edges := slices.DeleteFunc(slices.Concat(given...), func(edge policy.Edge) bool { return byID[edge.From] == nil || byID[edge.To] == nil })
	for i := range nodes {
		edges = append(edges, nodes[i].OutputEdges(byID)...)
	}
	return policy.SortedEdges(edges)
}

// sortNodes returns the nodes in an order in which they can be written, and reports each cycle.
func sortNodes(nodes []Node, edges []policy.Edge) ([]Node, diag.List) {
	byID := ByID(nodes)
	// Deletion runs every edge backwards, so delete_after may not close a loop either.
	ids, loops := order.New(edges, order.Any).Sort(slices.Sorted(maps.Keys(byID)))
	var problems diag.List
	for _, loop := range loops {
		problems.Add(cycle(loop).At(byID[loop[0]].placeOfReference(loop[1])))
	}
	sorted := make([]Node, len(ids))
	for i, id := range ids {
		sorted[i] = *byID[id]
	}
	return sorted, problems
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

// checkOwners refuses an owner in another namespace. Kubernetes would take it for one that is gone, and delete the child.
func checkOwners(nodes []Node, edges []policy.Edge) diag.List {
	var problems diag.List
	byID := ByID(nodes)
	for _, edge := range edges {
		if edge.Kind == policy.OwnershipEdge && !canOwn(byID[edge.From], byID[edge.To]) {
			problems.Add(diag.Errorf(diag.InvalidArgument, "its owner %q may be in another namespace, and Kubernetes would then delete it", edge.From).
				On(edge.To, "").At(byID[edge.To].Place).Fix("Write the namespace of both in the same way, or set resource_scope on an owner that is cluster-scoped."))
		}
	}
	return problems
}

func canOwn(owner, child *Node) bool {
	if owner.Identity.Scope == policy.Cluster {
		return true
	}
	ofOwner, ofChild := owner.Identity.Namespace, child.Identity.Namespace
	inherited := ofChild.Equal(expr.Ident(owner.ID).Select("metadata", "namespace").Value())
	return child.Identity.Scope != policy.Cluster && (ofOwner.Equal(ofChild) || inherited || ofOwner.HasUnknown() || ofChild.HasUnknown())
}
