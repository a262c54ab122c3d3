package plan

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// asKubectlApplies returns what kubectl would make of a list of literal objects:
// cluster-scoped ones lose their namespace, and of one that is listed twice the last wins.
func (c *capturing) asKubectlApplies(objects []*expr.Value) []*expr.Value {
	var kept []*expr.Value
	positions := map[string]int{}
	for _, object := range withoutStrayNamespaces(objects) {
		identity := policy.IdentityOf(object, "")
		name, _ := identity.Name.Text()
		position, repeated := positions[identityKey(identity)]
		switch {
		case name == "" || identity.Kind == "" || identity.Namespace.IsUnknown():
			kept = append(kept, object)
		case !repeated:
			positions[identityKey(identity)] = len(kept)
			kept = append(kept, object)
		default:
			if first := kept[position]; !first.HasUnknown() && !object.HasUnknown() && !first.WithoutNulls().Equal(object.WithoutNulls()) {
				c.report(diag.Warningf(diag.DuplicateObject, "the %s %q is listed twice with different content, and the last one is used, as kubectl does", identity.Kind, name).
					At(object.Place).Fix("Remove one of the two. The other is at %s.", first.Place))
			}
			kept[position] = object
		}
	}
	return slices.Clip(kept)
}

// dropNamespace removes the namespace of a cluster-scoped object, as the API server does.
func (c *capturing) dropNamespace(node *Node) {
	namespace := node.Identity.Namespace
	if node.Identity.Scope != policy.Cluster || namespace == nil {
		return
	}
	if !namespace.Equal(expr.String("")) {
		c.report(diag.Warningf(diag.InvalidTemplate, "a %s is cluster-scoped, so its namespace is ignored", node.Identity.Kind).
			On(node.ID, "metadata.namespace").At(namespace.Place.Or(node.Place)).Fix("Remove metadata.namespace. That changes nothing in the cluster."))
	}
	node.Desired = node.Desired.WithPath(nil, "metadata", "namespace")
	node.describe()
}
