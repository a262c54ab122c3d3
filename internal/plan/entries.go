package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// entryNodes maps the id of each entry to the ids of its nodes.
type entryNodes map[string][]string

func (e entryNodes) isEntry(id string) bool {
	_, found := e[id]
	return found
}

// nontrivial leaves out the entries that have no node, or only the one with their own id.
func (e entryNodes) nontrivial() entryNodes {
	kept := maps.Clone(e)
	maps.DeleteFunc(kept, func(id string, nodes []string) bool { return len(nodes) == 0 || slices.Equal(nodes, []string{id}) })
	return kept
}

// expansion is what one entry adds to the graph.
type expansion struct {
	nodes []Node
	edges []policy.Edge
	// chartReads are the edges into a chart's objects from the nodes that its arguments
	// read. Unlike the others, they have the ids that the outermost composition uses.
	chartReads []policy.Edge
}

// addEntries makes the nodes of each entry. It takes them by id, so that
// nothing depends on the order in which a front end gives them.
func (d *draft) addEntries() {
	entries := slices.SortedStableFunc(slices.Values(d.definition.Entries), func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
	for _, entry := range entries {
		d.entryNodes[entry.ID] = nil
	}
	nested := captureNested(d.findings, entries, d.env, &d.inputs)
	hasInputs := len(d.inputs.readable()) > 0
	taken := map[string]bool{}
	for _, entry := range entries {
		idProblems := checkID(entry.ID, "resource id", entry.Place, hasInputs)
		d.report(idProblems...)
		d.report(checkOptionsApply(entry)...)
		expanded := d.expand(entry, nested[entry.ID])
		d.declaredEdges = append(d.declaredEdges, expanded.edges...)
		d.chartReads = append(d.chartReads, expanded.chartReads...)
		for _, node := range expanded.nodes {
			derived, place := node.ID != entry.ID, node.Place.Or(entry.Place)
			if taken[node.ID] || derived && d.entryNodes.isEntry(node.ID) {
				d.report(diag.Errorf(diag.InvalidID, "two nodes have the id %q", node.ID).At(place).
					Fix("Rename one, or remove it if it is the same object twice. A nested node's id is its entry's id followed by its own."))
				continue
			}
			if derived && len(idProblems) == 0 {
				d.report(checkID(node.ID, "resource id", place, hasInputs)...)
			}
			d.report(node.setOptions(entry)...)
			taken[node.ID] = true
			d.entryNodes[entry.ID] = append(d.entryNodes[entry.ID], node.ID)
			d.nodes = append(d.nodes, node)
		}
		if len(d.nodes) > MaxNodes {
			return
		}
	}
}

// expand turns the body of an entry into nodes. nested is nil unless that is a composition without errors.
func (d *draft) expand(entry Entry, nested *nestedComposition) expansion {
	var expanded expansion
	var problems diag.List
	switch {
	case entry.Template != nil:
		expanded.nodes = []Node{objectNode(entry.ID, entry.Template, entry.Place)}
	case entry.ExternalRef != nil:
		node := objectNode(entry.ID, entry.ExternalRef, entry.Place)
		node.Kind, node.Lifecycle = ExternalNode, policy.External()
		expanded.nodes = []Node{node}
	case entry.Hook != nil:
		expanded.nodes = []Node{hookNode(entry.ID, entry.Hook, entry.Place)}
	case entry.Nested != nil && nested == nil:
		d.incomplete = true
	case entry.isSingleton():
		expanded.nodes, problems = singletonNodes(entry, nested.composition, d.nestedSpecOf(entry))
		d.incomplete = d.incomplete || expanded.nodes == nil
	case entry.Nested != nil:
		expanded = d.flatten(entry, nested)
	case entry.Chart != nil && d.env.charts == nil:
		expanded.nodes, problems = pendingChartNodes(entry, d.definition.Scope)
	case entry.Chart != nil:
		expanded, problems = expandChart(entry, d.env.charts, d.definition.CRDs, d.nodes)
	default:
		expanded.nodes, problems = manifestNodes(entry)
	}
	d.report(problems...)
	return expanded
}
