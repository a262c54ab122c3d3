package engine

import (
	"context"
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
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
	warnings := c.checkKindsOfCharts(ctx, d.Plan)
	_, checked := c.typeChecked.LoadOrStore(d.instanceOf, true)
	if checked {
		return warnings
	}
	defined := definedKinds(d.Plan)
	schemas := plan.KindSchemas{}
	for _, node := range d.instanceOf.NodesOfOtherCRDs() {
		if defined[kindName(node.Identity)] {
			continue // A chart brings its CRD, and the instance's plan has checked the node against that.
		}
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

// checkKindsOfCharts warns of each kind of a chart's objects that neither the cluster nor the plan has.
func (c *Cluster) checkKindsOfCharts(ctx context.Context, p *artifact.Plan) diag.List {
	var warnings diag.List
	known := definedKinds(p)
	for _, resource := range p.Resources {
		if !resource.Chart.Is(policy.ChartObject, policy.ChartCRD) || known[kindName(resource.Identity)] {
			continue
		}
		known[kindName(resource.Identity)] = true
		_, err := c.client.Resolve(ctx, resource.Identity.APIVersion, resource.Identity.Kind)
		if cluster.Is(err, cluster.KindNotServed) {
			warnings.Add(c.kindNotServed(ctx, plan.Node{ID: resource.ID, Intent: resource.Intent}))
		}
	}
	return warnings
}

// definedKinds holds the kindName of each kind that a CRD of the plan or of its singletons defines.
func definedKinds(p *artifact.Plan) map[string]bool {
	defined := map[string]bool{}
	for _, resource := range p.Resources {
		for _, name := range plan.APIVersionsOf([]*expr.Value{resource.Desired}) {
			defined[name] = true
		}
		if resource.Singleton != nil {
			maps.Copy(defined, definedKinds(resource.Singleton))
		}
	}
	return defined
}

func kindName(identity policy.Identity) string { return identity.APIVersion + "/" + identity.Kind }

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
