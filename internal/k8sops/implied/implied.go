// Package implied works out the order that Kubernetes itself implies among
// objects: what admission or a controller looks up is written first and deleted
// last. The package is pure, and rules.go has the one table.
//
// The order is derived on each run and never stored, so a new rule changes no
// digest. Namespaces and CRDs are not here: their edges are part of the artifact plan.
package implied

import (
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// CreationEdges returns the existence edges to add to a plan's own. Together they have no cycle.
func CreationEdges(plan *artifact.Plan) []policy.Edge {
	objects := newSet(plan.Bindings.Instance.Get("metadata", "namespace"))
	for _, resource := range plan.Resources {
		if resource.Operation == artifact.Write {
			objects.add(resource.ID, resource.Desired)
		}
	}
	g := newGraph(plan.Edges)
	for _, r := range rules {
		if r.required {
			g.add(r.pairs(objects))
		}
	}
	// What a delayed node waits for may need the dependent to run, in a way that no edge shows.
	delayed := g.descendants(delayedNodes(plan))
	for _, r := range rules {
		if !r.required {
			g.add(slices.DeleteFunc(r.pairs(objects), func(p pair) bool { return delayed[p.first] }))
		}
	}
	return g.added
}

// delayedNodes lists the nodes that wait for more than the write of another.
func delayedNodes(plan *artifact.Plan) []string {
	resources := make(map[string]*artifact.Resource, len(plan.Resources))
	for i := range plan.Resources {
		resources[plan.Resources[i].ID] = &plan.Resources[i]
	}
	var delayed []string
	for _, edge := range plan.Edges {
		if from := resources[edge.From]; from != nil && delays(edge, from) {
			delayed = append(delayed, edge.To)
		}
	}
	return delayed
}

func delays(edge policy.Edge, from *artifact.Resource) bool {
	kind := from.Identity.GroupKind()
	switch {
	case !edge.OrdersCreation(), from.Operation == artifact.Require, from.Operation == artifact.Pin:
		return false
	case from.Operation != artifact.Write:
		return true
	case edge.Kind == policy.OutputEdge:
		return len(from.Readiness.ReadyWhen) > 0 || !strings.HasPrefix(edge.Output, "metadata.")
	}
	return edge.Kind == policy.ReadyEdge && !kinds.IsNamespace(kind) && !kinds.IsCRD(kind)
}

// Live is an object in the cluster, with the id of the group that it is deleted with.
type Live struct {
	ID     string
	Object map[string]any
}

// DeletionEdges returns the edges to add to the given ones, and closes no cycle.
// From is deleted only once To is gone.
func DeletionEdges(live []Live, given []policy.Edge) []policy.Edge {
	objects := newSet(nil)
	for _, l := range live {
		objects.add(l.ID, expr.FromJSON(l.Object))
	}
	g := newGraph(given)
	for _, r := range rules {
		g.add(r.pairs(objects))
	}
	return g.added
}
