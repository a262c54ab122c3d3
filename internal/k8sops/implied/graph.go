package implied

import (
	"cmp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// maxEdges bounds the pairs of one rule, which can be quadratic where names are computed.
const maxEdges = 100_000

// pair says, by ids, that one object is written before another.
type pair struct{ first, then string }

// graph takes new edges as long as they close no cycle.
type graph struct {
	before, after map[string][]string
	joined        map[pair]bool
	added         []policy.Edge
}

func newGraph(edges []policy.Edge) *graph {
	g := &graph{before: map[string][]string{}, after: map[string][]string{}, joined: map[pair]bool{}}
	for _, edge := range edges {
		p := pair{edge.From, edge.To}
		ordered := g.joined[p] || edge.OrdersCreation() // delete_after leaves creation to be ordered
		g.join(p)
		g.joined[p] = ordered
	}
	return g
}

func (g *graph) join(p pair) {
	g.joined[p] = true
	g.before[p.then] = append(g.before[p.then], p.first)
	g.after[p.first] = append(g.after[p.first], p.then)
}

func (g *graph) add(pairs []pair) {
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.then, b.then)) })
	var ancestors map[string]bool
	for i, p := range pairs {
		// An edge from a node does not change that node's ancestors.
		if i == 0 || p.first != pairs[i-1].first {
			ancestors = reachable(g.before, []string{p.first})
		}
		if !ancestors[p.then] && !g.joined[p] {
			g.join(p)
			g.added = append(g.added, policy.Edge{Kind: policy.ExistenceEdge, From: p.first, To: p.then})
		}
	}
}

// descendants returns the nodes, and all that follow them.
func (g *graph) descendants(ids []string) map[string]bool { return reachable(g.after, ids) }

func reachable(next map[string][]string, from []string) map[string]bool {
	found := map[string]bool{}
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		if id := pending[0]; !found[id] {
			found[id] = true
			pending = append(pending, next[id]...)
		}
	}
	return found
}
