package compile

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// impliedEdges returns the edges that put each Namespace and CRD that we write before
// whatever may need it. instanceNamespace may be nil.
func impliedEdges(resources []artifact.Resource, edges []policy.Edge, instanceNamespace *expr.Value) []policy.Edge {
	var implied []policy.Edge
	users := indexUsers(resources, instanceNamespace)
	graph := order.New(edges, order.Any)
	for _, provider := range resources {
		dependents := users.of(provider)
		if len(dependents) == 0 {
			continue
		}
		// What the provider itself waits for cannot wait for it.
		before := graph.Ancestors(provider.ID)
		for _, id := range dependents {
			if !before[id] {
				implied = append(implied, policy.Edge{Kind: policy.ReadyEdge, From: provider.ID, To: id})
				graph[id] = append(graph[id], provider.ID)
			}
		}
	}
	return implied
}

// users finds the resources that we write or read by what they need.
type users struct {
	ofKind map[schema.GroupKind][]string
	// inNamespace is by the namespace's name, and inNode by the id of the Namespace whose name is read.
	inNamespace, inNode map[string][]string
	// anywhere are those whose namespace is not known yet, and inAnyNamed are all those of inNamespace.
	anywhere, inAnyNamed []string
}

func indexUsers(resources []artifact.Resource, instanceNamespace *expr.Value) users {
	u := users{ofKind: map[schema.GroupKind][]string{}, inNamespace: map[string][]string{}, inNode: map[string][]string{}}
	namespaces := map[string]bool{}
	for _, resource := range resources {
		namespaces[resource.ID] = kinds.IsNamespace(resource.Identity.GroupKind())
	}
	for _, resource := range resources {
		if resource.Desired == nil || resource.Operation == artifact.Require || resource.Operation == artifact.Observe {
			continue
		}
		kind, namespace := resource.Identity.GroupKind(), resource.Identity.NamespaceOr(instanceNamespace)
		u.ofKind[kind] = append(u.ofKind[kind], resource.ID)
		name, literal := namespace.Text()
		reference, plain := namespace.AsReference()
		switch {
		case namespace == nil || resource.Identity.Scope == policy.Cluster:
		case literal:
			u.inNamespace[name], u.inAnyNamed = append(u.inNamespace[name], resource.ID), append(u.inAnyNamed, resource.ID)
		case plain && namespaces[reference.Root] && slices.Equal(reference.Path, expr.Keys("metadata", "name")):
			u.inNode[reference.Root] = append(u.inNode[reference.Root], resource.ID)
		default:
			u.anywhere = append(u.anywhere, resource.ID)
		}
	}
	return u
}

// of lists what may need a Namespace or a CRD, and nothing for any other resource.
func (u users) of(provider artifact.Resource) []string {
	defined, _, isCRD := plan.DefinedKind(provider.Desired)
	name, literal := provider.Identity.Name.Text()
	switch {
	case provider.Operation != artifact.Write:
		return nil
	case isCRD:
		return u.ofKind[defined]
	case !kinds.IsNamespace(provider.Identity.GroupKind()):
		return nil
	case literal:
		return slices.Concat(u.inNamespace[name], u.inNode[provider.ID], u.anywhere)
	default:
		return slices.Concat(u.inAnyNamed, u.inNode[provider.ID], u.anywhere)
	}
}
