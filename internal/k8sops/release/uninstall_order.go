package release

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// leavingChart is a chart with hooks whose record is among a deletion's entries.
type leavingChart struct {
	ref    artifact.Ref
	record Record
	// first is deleted ahead of the pre-delete hooks, and main between those and the post-delete hooks.
	first, main map[artifact.Key]bool
}

// keys identifies the chart's objects and its record. The post-delete hooks may need its Namespace, so that is not among them.
func (c leavingChart) keys() map[artifact.Key]bool {
	keys := map[artifact.Key]bool{c.ref.Key(): true}
	for _, object := range c.record.Objects {
		if !kinds.IsNamespace(object.GroupKind()) {
			keys[object.Key()] = true
		}
	}
	return keys
}

// inOrder says what goes with each chart, and puts a chart that uses another ahead of it.
func inOrder(charts []leavingChart, order prune.Order) []leavingChart {
	chartOf, users := map[artifact.Key]artifact.Ref{}, map[artifact.Ref]map[artifact.Ref]bool{}
	for _, chart := range charts {
		for key := range chart.keys() {
			chartOf[key] = chart.ref
		}
	}
	for i, chart := range charts {
		first, main, used := order.Before(chart.keys()), chart.keys(), order.After(chart.keys())
		users[chart.ref] = map[artifact.Ref]bool{}
		for key := range first {
			// No chart loses an object before its own hooks have run, even if two use each other.
			if other, isOfChart := chartOf[key]; isOfChart {
				users[chart.ref][other] = true
				delete(first, key)
			} else if used[key] {
				main[key] = true // it belongs between two of the chart's objects
				delete(first, key)
			}
		}
		for _, ref := range supplantedBy(For(policy.PreDelete, chart.record.DeleteHooks)) {
			first[ref.Key()] = true
		}
		for _, ref := range supplantedBy(For(policy.PostDelete, chart.record.DeleteHooks)) {
			main[ref.Key()] = true
		}
		delete(main, chart.ref.Key())
		charts[i].first, charts[i].main = first, main
	}
	return usersFirst(charts, users)
}

func usersFirst(charts []leavingChart, users map[artifact.Ref]map[artifact.Ref]bool) []leavingChart {
	var sorted []leavingChart
	for len(charts) > 0 {
		next := max(0, slices.IndexFunc(charts, func(chart leavingChart) bool {
			return !slices.ContainsFunc(charts, func(other leavingChart) bool { return users[chart.ref][other.ref] })
		}))
		sorted = append(sorted, charts[next])
		charts = slices.Delete(charts, next, next+1)
	}
	return sorted
}
