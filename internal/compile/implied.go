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

// addImpliedEdges puts each Namespace and CRD that we write before whatever may
// need it. instanceNamespace may be nil.
func (b *builder) addImpliedEdges(instanceNamespace *expr.Value) {
	users := indexUsers(b.out.Resources, instanceNamespace)
	graph := order.New(b.out.Edges, order.Any)
	for _, provider := range b.out.Resources {
		needy := users.of(provider)
		if len(needy) == 0 {
			continue
		}
		// What the provider itself waits for cannot wait for it.
		before := graph.Ancestors(provider.ID)
		for _, id := range needy {
			if !before[id] {
				b.join(policy.ReadyEdge, provider.ID, id)
				graph[id] = append(graph[id], provider.ID)
			}
		}
	}
}

// users finds the resources that we write or read by what they need.
type users struct {
	ofKind map[schema.GroupKind][]string
	// inNamespace is by the namespace's name, and inNode by the id of the Namespace whose name is read.
	inNamespace, inNode map[string][]string
	// anywhere are those whose namespace is not known yet, and named all of inNamespace.
	anywhere, named []string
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
			u.inNamespace[name], u.named = append(u.inNamespace[name], resource.ID), append(u.named, resource.ID)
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
		return slices.Concat(u.named, u.inNode[provider.ID], u.anywhere)
	}
}
