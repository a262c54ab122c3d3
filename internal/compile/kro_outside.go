package compile

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// outsideNodes marks the nodes that we handle ourselves on the kro target: hooks, singletons and hoisted Namespaces.
func outsideNodes(nodes []plan.Node, hoistNamespaces bool) map[string]bool {
	outside := map[string]bool{}
	for _, node := range nodes {
		hoisted := hoistNamespaces && node.Kind == plan.ResourceNode && kinds.IsNamespace(node.Identity.GroupKind())
		if hoisted || node.Kind == plan.HookNode || node.Kind == plan.SingletonNode {
			outside[node.ID] = true
		}
	}
	return outside
}

// checkOutsideNodes refuses an outside node that would have to be handled in the middle of KRO's graph.
func checkOutsideNodes(graph plan.Graph, outside map[string]bool) diag.List {
	var problems diag.List
	late := afterInstance(graph, outside)
	precedesChild := map[string]bool{}
	for _, edge := range graph.Edges {
		precedesChild[edge.From] = precedesChild[edge.From] || edge.OrdersCreation() && !outside[edge.To]
	}
	for _, node := range graph.Nodes {
		refuse := func(what string, remedy diag.Text) {
			problems.Add(diag.Errorf(diag.Unsupported, "the kro target cannot %s", what).On(node.ID, "").At(node.Place).Fix("%s", remedy))
		}
		switch {
		case !outside[node.ID] || !late[node.ID]:
		case node.Kind == plan.HookNode && precedesChild[node.ID]:
			refuse("run a hook between children, as KRO applies them all by itself", diag.Textf("Put the hook before all children or after them, or use %s.", policy.Direct.Setting()))
		case node.Kind == plan.SingletonNode:
			refuse("make a singleton wait for the graph, as it is deployed first", diag.Textf("Let its include_when and after name only schema, hooks and other singletons."))
		case node.Kind == plan.ResourceNode:
			refuse("hoist a Namespace that depends on the graph or on the stored instance", diag.Textf("Compute it from the spec alone, or set hoist_namespaces = false."))
		}
	}
	return problems
}

// afterInstance marks the nodes that cannot be handled before the instance is stored.
func afterInstance(graph plan.Graph, outside map[string]bool) map[string]bool {
	before := order.New(graph.Edges, policy.Edge.OrdersCreation)
	stored := expr.StoredMetadata()
	late := map[string]bool{}
	for _, node := range graph.Nodes {
		late[node.ID] = !outside[node.ID] || slices.ContainsFunc(before[node.ID], func(id string) bool { return late[id] }) ||
			slices.ContainsFunc(node.References(), func(r expr.Reference) bool {
				return r.Root == expr.InstanceRoot && len(r.Path) > 1 && r.Path[0].Key == "metadata" && stored[r.Path[1].Key] != nil
			})
	}
	return late
}
