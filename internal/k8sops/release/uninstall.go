package release

import (
	"context"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Uninstall is a deletion that stops for the delete hooks of the charts among its entries.
// It gives remove one part of the request at a time. With an error, some entries may be gone.
func (r Runner) Uninstall(ctx context.Context, request prune.Request, remove func(prune.Request) artifact.DeletionResult) (artifact.DeletionResult, error) {
	return (&uninstall{runner: r, request: request, remove: remove}).run(ctx)
}

// uninstall is one call of Uninstall.
type uninstall struct {
	runner Runner
	// request holds the entries that are still to go.
	request prune.Request
	remove  func(prune.Request) artifact.DeletionResult
	// done holds what the steps so far have deleted and retained.
	done artifact.DeletionResult
}

// leavingChart is a chart with hooks whose record is among the entries.
type leavingChart struct {
	ref    artifact.Ref
	record Record
	// own holds its objects, and dependents what has to be gone before those.
	own, dependents map[artifact.Key]bool
}

func (u *uninstall) run(ctx context.Context) (artifact.DeletionResult, error) {
	charts, err := u.leavingCharts(ctx)
	if err != nil {
		return u.done, err
	}
	for _, chart := range charts {
		if !u.removeOnly(chart.dependents) {
			return u.done, nil
		}
		err = u.runner.beforeUninstall(ctx, chart.ref, chart.record)
		if err != nil || !u.removeOnly(chart.own) {
			return u.done, err
		}
		err = u.runner.afterUninstall(ctx, chart.ref, chart.record)
		if err != nil || !u.removeOnly(map[artifact.Key]bool{chart.ref.Key(): true}) {
			return u.done, err
		}
	}
	u.step(u.request)
	return u.done, nil
}

// leavingCharts gives the charts whose delete hooks are due, in order.
func (u *uninstall) leavingCharts(ctx context.Context) ([]leavingChart, error) {
	var charts []leavingChart
	for _, entry := range u.request.Entries {
		if !IsRecord(entry.Ref) || entry.Lifecycle.Deletion == policy.Retain {
			continue
		}
		record, err := readRecord(ctx, u.runner.Client, u.runner.Owner, entry.Ref)
		if err != nil {
			return nil, err
		}
		if record != nil && !u.stays(*record) && !u.isRetained(ctx, *record) {
			charts = append(charts, newLeavingChart(entry.Ref, *record))
		}
	}
	if len(charts) > 0 {
		putInOrder(charts, prune.OrderOf(ctx, u.runner.Client, u.request))
	}
	return charts, nil
}

// stays reports whether the record goes without its chart, as when a new version has no hooks.
// A Namespace or a CRD proves nothing, as another entry may have it too.
func (u *uninstall) stays(record Record) bool {
	return slices.ContainsFunc(u.request.Staying, func(entry artifact.Entry) bool {
		return !kinds.IsNamespace(entry.GroupKind()) && !kinds.IsCRD(entry.GroupKind()) &&
			slices.ContainsFunc(record.Objects, func(ref artifact.Ref) bool { return ref.Key() == entry.Key() })
	})
}

// isRetained reports whether all of a chart's objects stay in the cluster, so that its delete hooks must not act on them.
func (u *uninstall) isRetained(ctx context.Context, record Record) bool {
	entries, retained := inventory.Index(u.request.Entries), false
	for _, ref := range record.Objects {
		entry, listed := entries[ref.Key()]
		if !listed || kinds.IsCRD(ref.GroupKind()) {
			continue
		}
		// If the object cannot be read, its entry decides, and its deletion reports that.
		live, _ := u.runner.Client.GetManaged(ctx, ref)
		if verdict, _ := ownership.Classify(live, ownership.Claim{Owner: u.runner.Owner, Entry: entry, Recorded: true}); verdict.Deletion != policy.Retain {
			return false
		}
		retained = true
	}
	return retained
}

func newLeavingChart(ref artifact.Ref, record Record) leavingChart {
	chart := leavingChart{ref: ref, record: record, own: map[artifact.Key]bool{}}
	for _, object := range record.Objects {
		// The post-delete hooks may need the Namespace.
		if !kinds.IsNamespace(object.GroupKind()) {
			chart.own[object.Key()] = true
		}
	}
	return chart
}

// putInOrder finds each chart's dependents, and puts a chart that comes after another before it.
func putInOrder(charts []leavingChart, order prune.Order) {
	all := map[artifact.Key]bool{}
	for i, chart := range charts {
		keys := maps.Clone(chart.own)
		keys[chart.ref.Key()] = true
		charts[i].dependents = order.Before(keys)
		maps.Copy(all, keys)
	}
	slices.SortStableFunc(charts, func(a, b leavingChart) int { return len(a.dependents) - len(b.dependents) })
	for _, chart := range charts {
		// Two charts may each use an object of the other. Neither loses one before its own hooks have run.
		maps.DeleteFunc(chart.dependents, func(key artifact.Key, _ bool) bool { return all[key] })
	}
}

// removeOnly removes some of the entries, and reports whether that is complete.
func (u *uninstall) removeOnly(keys map[artifact.Key]bool) bool {
	part := u.request
	part.Entries = slices.DeleteFunc(slices.Clone(u.request.Entries), func(entry artifact.Entry) bool { return !keys[entry.Key()] })
	if len(part.Entries) == 0 {
		return true
	}
	u.request.Entries = slices.DeleteFunc(slices.Clone(u.request.Entries), func(entry artifact.Entry) bool { return keys[entry.Key()] })
	part.Inventory, part.Staying = nil, slices.Concat(part.Staying, u.request.Entries)
	return u.step(part)
}

func (u *uninstall) step(request prune.Request) bool {
	result := u.remove(request)
	result.Deleted, result.Retained = slices.Insert(result.Deleted, 0, u.done.Deleted...), slices.Insert(result.Retained, 0, u.done.Retained...)
	u.done = result
	return result.Status == artifact.DeletionComplete
}
