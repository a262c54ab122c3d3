package k8sops

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// handleChart gives a chart's own nodes as they would be after the apply, and says whether it has handled the node.
func (d *dryRun) handleChart(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, bool, error) {
	switch {
	case n.Chart.Is(policy.ChartHookObject):
		return desired, true, nil
	case n.Chart.Is(policy.ChartSecrets):
		secret, err := d.chartOf(n).completeSecrets(ctx, desired[0])
		return []cluster.Object{secret}, err != nil, err
	case n.Chart.Is(policy.ChartRecord):
		// Its content follows from the other nodes, which show any change.
		return desired, true, d.intend(n, desired, true)
	}
	return desired, false, nil
}

// describeCharts says which hooks the apply will run, and which releases it will take over.
func (d *dryRun) describeCharts(ctx context.Context) {
	for _, c := range d.charts {
		if !slices.ContainsFunc(slices.Concat(c.objects, c.hooks, []*walk.Node{c.secrets, c.record}), func(n *walk.Node) bool { return n != nil && d.checked[n.ID] }) {
			continue
		}
		// What a plan may not read, it does not describe. The apply reports it.
		if helm, _ := c.helmRelease(ctx); helm != nil {
			c.reportTakeover(helm, "will be")
		}
		c.checkCapabilities(ctx)
		if c.record != nil {
			c.describeHooks(ctx)
		}
	}
}

// checkCapabilities warns where Helm, which asks the cluster, would render other objects.
func (c *chart) checkCapabilities(ctx context.Context) {
	if len(c.objects) == 0 || c.objects[0].Chart.Probe == nil {
		return
	}
	probe, client := c.objects[0].Chart.Probe, c.op.executor.client
	version, err := client.ServerVersion(ctx)
	served := slices.DeleteFunc(probe.Asks(), func(name string) bool { return !client.HasAPI(ctx, name) })
	if err != nil || !probe.Differs(version, served) {
		return
	}
	remedy := "Set kube_version to " + strconv.Quote(version)
	if len(served) > 0 {
		remedy += ", and add to api_versions " + diag.Quoted(served)
	}
	c.op.reporter.Add(diag.Warningf(diag.ChartCapabilities, "with this cluster's version and APIs, the chart %s of %s would give other objects than the plan has", c.release.Chart, c.op.plan.Owner).
		Fix("%s.", remedy))
}

func (c *chart) describeHooks(ctx context.Context) {
	action, _ := c.decideAction(ctx)
	if action == "" {
		return
	}
	hooks := make([]release.Hook, len(c.hooks))
	for i, n := range c.hooks {
		hooks[i] = c.hookOf(n)
	}
	var steps []string
	for _, event := range []policy.HookEvent{action.Before(), action.After()} {
		for _, hook := range release.For(event, hooks) {
			identity := c.op.walker.Graph.Node(hook.Node).Identity
			name, _ := identity.Name.Text()
			steps = append(steps, fmt.Sprintf("  - %s: %s %s", event, identity.Kind, name))
		}
	}
	if len(steps) > 0 {
		c.op.reporter.Add(diag.Warningf(diag.ChartHook, "the apply of %s runs the %s hooks of the chart %s", c.op.plan.Owner, action, c.release.Chart).
			Fix("They run in this order:\n%s", strings.Join(steps, "\n")))
	}
}
