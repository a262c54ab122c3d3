// Package order sorts nodes by their edges.
package order

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Graph maps each node to those that come before it.
type Graph map[string][]string

// New returns the graph of the edges that keep accepts.
func New(edges []policy.Edge, keep func(policy.Edge) bool) Graph {
	graph := Graph{}
	for _, edge := range policy.SortedEdges(edges) {
		if before := graph[edge.To]; keep(edge) && !slices.Contains(before, edge.From) {
			graph[edge.To] = append(before, edge.From)
		}
	}
	return graph
}

// Sort returns ids with each after those that come before it, and otherwise as
// given. It also returns the loops that it met, each from a node, through what
// that node depends on, back to the node.
func (g Graph) Sort(ids []string) (sorted []string, loops [][]string) {
	done := make(map[string]bool, len(ids))
	var trail []string
	var visit func(id string)
	visit = func(id string) {
		finished, seen := done[id]
		if seen && !finished {
			loops = append(loops, append(slices.Clone(trail[slices.Index(trail, id):]), id))
		}
		if seen {
			return
		}
		done[id], trail = false, append(trail, id)
		for _, before := range g[id] {
			visit(before)
		}
		done[id], trail = true, trail[:len(trail)-1]
		sorted = append(sorted, id)
	}
	for _, id := range ids {
		visit(id)
	}
	return sorted, loops
}

// Ancestors returns, in order, every node that id depends on, directly or not.
func (g Graph) Ancestors(id string) []string {
	found := map[string]bool{}
	for pending := slices.Clone(g[id]); len(pending) > 0; pending = pending[1:] {
		if next := pending[0]; !found[next] {
			found[next] = true
			pending = append(pending, g[next]...)
		}
	}
	return slices.Sorted(maps.Keys(found))
}
