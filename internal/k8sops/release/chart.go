// Package release does for a chart what Helm does besides writing its objects: it
// runs the hooks and keeps their record, and it takes a release over from Helm.
package release

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Run is what the charts of one apply or dry run share.
type Run struct {
	Walker  *walk.Walker
	Tracker *inventory.Tracker
	// Stored is the inventory from before the run, or nil.
	Stored *inventory.Stored
	// MovedRelease is the NAMESPACE/NAME of the helm_release that was moved to the instance, if one was.
	MovedRelease string
}

// Charts are those of one run.
type Charts []*chart

// chart is the nodes of one release.
type chart struct {
	Run
	release policy.Release
	// objects has the CRDs too. Record and secrets may be nil.
	objects, hooks  []*walk.Node
	record, secrets *walk.Node
	takeover        takeover

	// action and earlier are set by the step before the objects, for the one after them. Earlier is zero if no record was stored.
	action  Action
	earlier Record
}

// ChartsOf groups the nodes that come from charts.
func ChartsOf(run Run) Charts {
	var charts Charts
	for _, n := range run.Walker.Graph.Nodes {
		if n.Chart == nil {
			continue
		}
		if charts.of(n) == nil {
			charts = append(charts, &chart{Run: run, release: n.Chart.Release})
		}
		switch c := charts.of(n); n.Chart.Part {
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

func (charts Charts) of(n *walk.Node) *chart {
	for _, c := range charts {
		if c.release == n.Chart.Release {
			return c
		}
	}
	return nil
}

// wasInstalled tells an install from the upgrade of a chart that had no hooks, or whose record
// is lost. An install with hooks writes its record before its first object.
func (c *chart) wasInstalled() bool {
	return slices.ContainsFunc(c.objects, func(n *walk.Node) bool { return n.Chart.Is(policy.ChartObject) && c.wasWritten(n) })
}

// wasWritten reports whether an earlier run has written a node's object.
func (c *chart) wasWritten(n *walk.Node) bool {
	return c.Stored != nil && slices.ContainsFunc(c.Stored.Entries, func(entry artifact.Entry) bool {
		return entry.Node == n.ID && entry.Written.UID != ""
	})
}
