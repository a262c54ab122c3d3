package release

import (
	"context"
	"slices"
	"strings"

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

func (u *uninstall) run(ctx context.Context) (artifact.DeletionResult, error) {
	u.learnSecrets(ctx)
	charts, err := u.leavingCharts(ctx)
	if err != nil {
		return u.done, err
	}
	for _, chart := range charts {
		if !u.removeOnly(chart.first) {
			return u.done, nil
		}
		err = u.runner.beforeUninstall(ctx, chart.ref, chart.record)
		if err != nil || !u.removeOnly(chart.main) {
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

// learnSecrets reads the Secrets that other objects got their secrets from, as a refusal may quote one.
// A user who may not read them may still delete.
func (u *uninstall) learnSecrets(ctx context.Context) {
	for _, entry := range u.request.Entries {
		switch {
		case entry.Role == artifact.RolePinnedSecrets:
			pins, _ := u.runner.Client.GetManaged(ctx, entry.Ref)
			u.runner.Reporter.LearnSource(pins)
		case kinds.IsSecret(entry.GroupKind()) && strings.HasSuffix(entry.Name, policy.ChartSecretsSuffix):
			rendered, _ := u.runner.Client.GetManaged(ctx, entry.Ref)
			u.runner.Reporter.Learn(rendered)
		}
	}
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
			charts = append(charts, leavingChart{ref: entry.Ref, record: *record})
		}
	}
	if len(charts) > 0 {
		charts = inOrder(charts, prune.OrderOf(ctx, u.runner.Client, u.request))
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
