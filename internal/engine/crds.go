package engine

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// checkCustomKinds warns of what does not fit the cluster's CRDs, once for each
// composition. On the kro target, KRO's own compiler makes this check.
func (c *Cluster) checkCustomKinds(ctx context.Context, d *Deployment) diag.List {
	if d.instanceOf == nil || d.instanceOf.Target != policy.Direct {
		return nil
	}
	if _, checked := c.typeChecked.LoadOrStore(d.instanceOf, true); checked {
		return nil
	}
	var warnings diag.List
	schemas := plan.KindSchemas{}
	for _, node := range d.instanceOf.NodesOfOtherCRDs() {
		// A kind whose schema cannot be read stays unchecked.
		published, err := c.client.Schema(ctx, node.Identity.APIVersion, node.Identity.Kind)
		if err == nil {
			schemas[node.Identity.GroupVersionKind()] = published
		} else if cluster.Is(err, cluster.KindNotServed) && len(node.Activation) == 0 {
			warnings.Add(c.kindNotServed(ctx, node))
		}
	}
	return append(warnings, d.instanceOf.CheckAgainst(schemas)...)
}

// kindNotServed is only a warning, as another resource of the same apply may install the kind.
func (c *Cluster) kindNotServed(ctx context.Context, node plan.Node) diag.Diagnostic {
	const ifInstalled = "Unless something installs its CustomResourceDefinition first, the apply waits for it until the timeout."
	warning := diag.Warningf(diag.KindMissing, "the cluster does not serve %s in %s", node.Identity.Kind, node.Identity.APIVersion).
		On(node.ID, "apiVersion").At(node.Desired.Get("apiVersion").Place)
	if near, found := c.client.SuggestKind(ctx, node.Identity.GroupVersionKind()); found {
		return warning.Fix("Did you mean %s in %s? %s", near.Kind, near.APIVersion, ifInstalled)
	}
	return warning.Fix("Check the apiVersion and the kind. %s", ifInstalled)
}
