// Package order sorts nodes by their edges.
package order

import (
	"math/big"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// maxLoops bounds the loops that Sort spells out, as each may be as long as the graph.
const maxLoops = 20

// Graph maps each node to those that come before it.
type Graph map[string][]string

// Any accepts every edge.
func Any(policy.Edge) bool { return true }

// New returns the graph of the edges that keep accepts.
func New(edges []policy.Edge, keep func(policy.Edge) bool) Graph {
	graph := Graph{}
	for _, edge := range policy.SortedEdges(edges) {
		if before := graph[edge.To]; keep(edge) && (before == nil || before[len(before)-1] != edge.From) {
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
		if seen && !finished && len(loops) < maxLoops {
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

// Ancestors returns every node that id depends on, directly or not.
func (g Graph) Ancestors(id string) map[string]bool {
	found := map[string]bool{}
	for pending := slices.Clone(g[id]); len(pending) > 0; pending = pending[1:] {
		if next := pending[0]; !found[next] {
			found[next] = true
			pending = append(pending, g[next]...)
		}
	}
	return found
}

// Traits holds, for each node, its own traits and those of all its ancestors.
// They are bit sets, so that a long chain stays cheap.
type Traits map[string]*big.Int

// Inherit passes traits down the graph. Each of the ids must come after those that it depends on.
func (g Graph) Inherit(ids []string, ownTraits func(id string) []string) Traits {
	bits := map[string]int{}
	inherited := make(Traits, len(ids))
	for _, id := range ids {
		set := new(big.Int)
		for _, trait := range ownTraits(id) {
			if _, numbered := bits[trait]; !numbered {
				bits[trait] = len(bits)
			}
			set.SetBit(set, bits[trait], 1)
		}
		for _, before := range g[id] {
			set.Or(set, inherited[before])
		}
		inherited[id] = set
	}
	return inherited
}

// Includes reports whether id has every trait that other has.
func (t Traits) Includes(id, other string) bool {
	return new(big.Int).AndNot(t[other], t[id]).Sign() == 0
}
