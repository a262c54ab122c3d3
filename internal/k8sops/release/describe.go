package release

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Describe says which hooks an apply will run, and which releases it will take over. Changing holds the ids of the nodes that change.
func (charts Charts) Describe(ctx context.Context, changing map[string]bool) {
	for _, c := range charts {
		if !slices.ContainsFunc(slices.Concat(c.objects, c.hooks, []*walk.Node{c.secrets, c.record}), func(n *walk.Node) bool { return n != nil && changing[n.ID] }) {
			continue
		}
		// What a plan may not read, it does not describe. The apply reports it.
		if helm, _ := c.helmRelease(ctx); helm != nil {
			c.reportTakeover("will be")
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
	probe, client := c.objects[0].Chart.Probe, c.Walker.Client
	version, err := client.ServerVersion(ctx)
	served := slices.DeleteFunc(probe.Asks(), func(name string) bool { return !client.HasAPI(ctx, name) })
	if err != nil || !probe.Differs(version, served) {
		return
	}
	remedy := "Set kube_version to " + strconv.Quote(version)
	if len(served) > 0 {
		remedy += ", and add to api_versions " + diag.Quoted(served)
	}
	c.Walker.Reporter.Add(diag.Warningf(diag.ChartCapabilities, "with this cluster's version and APIs, the chart %s of %s would give other objects than the plan has", c.release.Chart, c.Walker.Graph.Plan.Owner).
		Fix("%s.", remedy))
}

func (c *chart) describeHooks(ctx context.Context) {
	action, _ := c.decideAction(ctx)
	if action == "" {
		return
	}
	hooks := make([]Hook, len(c.hooks))
	for i, n := range c.hooks {
		hooks[i] = c.hookOf(n)
	}
	var steps []string
	for _, event := range []policy.HookEvent{action.Before(), action.After()} {
		for _, hook := range For(event, hooks) {
			identity := c.Walker.Graph.Node(hook.Node).Identity
			name, _ := identity.Name.Text()
			steps = append(steps, fmt.Sprintf("  - %s: %s %s", event, identity.Kind, name))
		}
	}
	if len(steps) > 0 {
		c.Walker.Reporter.Add(diag.Warningf(diag.ChartHook, "the apply of %s runs the %s hooks of the chart %s", c.Walker.Graph.Plan.Owner, action, c.release.Chart).
			Fix("They run in this order:\n%s", strings.Join(steps, "\n")))
	}
}
