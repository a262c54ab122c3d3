package k8sops

import (
	"context"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// chart is the nodes of one release in one run.
type chart struct {
	op      *operation
	release policy.Release
	// objects has the CRDs too. Record and secrets may be nil.
	objects, hooks  []*walk.Node
	record, secrets *walk.Node

	// action and earlier are set by the step before the objects, for the one after them. Earlier is zero if no record was stored.
	action  release.Action
	earlier release.Record

	findHelm sync.Once
	helm     *release.HelmRelease
	helmErr  error
}

// chartsOf groups the nodes that come from charts.
func chartsOf(op *operation) []*chart {
	var charts []*chart
	for _, n := range op.walker.Graph.Nodes {
		if n.Chart == nil {
			continue
		}
		index := slices.IndexFunc(charts, func(c *chart) bool { return c.release == n.Chart.Release })
		if index < 0 {
			index, charts = len(charts), append(charts, &chart{op: op, release: n.Chart.Release})
		}
		switch c := charts[index]; n.Chart.Part {
		case policy.ChartObject, policy.ChartCRD:
			c.objects = append(c.objects, n)
		case policy.ChartHookObject:
			c.hooks = append(c.hooks, n)
		case policy.ChartRecord:
			c.record = n
		case policy.ChartSecrets:
			c.secrets = n
		case policy.ChartPreHooks:
		}
	}
	return charts
}

func (o *operation) chartOf(n *walk.Node) *chart {
	return o.charts[slices.IndexFunc(o.charts, func(c *chart) bool { return c.release == n.Chart.Release })]
}

func (c *chart) runner(before func(context.Context) error) release.Runner {
	return release.Runner{Client: c.op.executor.client, Reporter: c.op.reporter, Owner: c.op.plan.Owner, Before: before}
}

// handleChart carries out the nodes of a chart that are not plain objects.
func (a *apply) handleChart(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
	c := a.chartOf(n)
	switch n.Chart.Part {
	case policy.ChartHookObject:
		a.declare(n, desired[0]) // The reporter learns of its secrets.
		return desired, nil
	case policy.ChartPreHooks:
		return nil, a.beginRelease(ctx, c)
	case policy.ChartSecrets:
		secret, err := c.completeSecrets(ctx, desired[0])
		if err != nil {
			return nil, err
		}
		return a.writeChartState(ctx, n, secret)
	default:
		return a.finishRelease(ctx, c)
	}
}

// writeChartState writes one of a chart's two Secrets, whose keys the plan does not have.
func (a *apply) writeChartState(ctx context.Context, n *walk.Node, secret cluster.Object) ([]cluster.Object, error) {
	a.tracker.IntendFields(artifact.RefOf(secret), a.declare(n, secret))
	return a.writes.handle(ctx, n, []cluster.Object{secret})
}
