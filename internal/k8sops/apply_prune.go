package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// prune deletes what has left the plan, and reports whether that is complete.
func (a *apply) prune(ctx context.Context) bool {
	if err := a.findOrphans(ctx); err != nil {
		a.reporter.Fail(err)
		return false
	}
	keepsGraph, err := a.awaitsInstances(ctx)
	if err != nil {
		a.reporter.Fail(err)
		return false
	}
	declared, stale := a.partition()
	leaving := slices.DeleteFunc(stale, func(entry artifact.Entry) bool {
		if !keepsGraph && a.executor.singletons.StillNeeds(ctx, entry) {
			a.reporter.Add(diag.Warningf(diag.ObjectRetained, "%s was kept, as its singleton is still there", entry.Ref).On(entry.Node, "").
				Fix("It is deleted when the composition next changes, or is destroyed."))
			return true
		}
		return entry.Role == artifact.RoleGraphChild && !a.wait // KRO prunes it in its own time
	})
	leaving, kept, err := a.keepUnapproved(ctx, leaving)
	if keepsGraph {
		leaving = slices.DeleteFunc(leaving, isForKRO)
	}
	if len(leaving) == 0 || err != nil {
		a.reporter.Fail(err)
		return err == nil
	}
	request := prune.Request{Entries: leaving, Staying: append(declared, kept...), Before: a.journal.BeforeDelete, Reason: "it is no longer declared"}
	deletion := uninstall{
		runner:  release.Runner{Client: a.executor.client, Reporter: a.reporter, Owner: a.plan.Owner, Before: a.journal.BeforeDelete},
		request: request, remove: func(part prune.Request) artifact.DeletionResult { return a.remove(ctx, part) },
	}
	result, err := deletion.run(ctx)
	a.reporter.Fail(err)
	return err == nil && result.Status == artifact.DeletionComplete
}

// findOrphans finds the rest of an earlier create whose inventory was lost too,
// once one of its objects has shown that there was one.
func (a *apply) findOrphans(ctx context.Context) error {
	if !a.writes.resumed.Load() || a.stored != nil || a.caller.Token != "" {
		return nil
	}
	found, err := a.executor.recoverInventory(ctx, a.plan.Owner, Caller{Known: a.caller.Known}, &report.Reporter{})
	if err != nil {
		return err
	}
	a.tracker.AddEarlier(found.Entries)
	_, stale := a.tracker.Partition()
	found.Token, found.Supersedes = a.header.Token, append(found.Supersedes, found.Token)
	return a.executor.transfer(ctx, found, stale, a.journal.BeforeWrite)
}

// remove deletes entries, and takes those that are done with out of the inventory.
func (a *apply) remove(ctx context.Context, request prune.Request) artifact.DeletionResult {
	result := a.executor.prune(ctx, a.header, request, a.reporter)
	unfinished := inventory.Index(result.Unfinished(request.Entries))
	for _, entry := range request.Entries {
		if _, remains := unfinished[entry.Key()]; !remains {
			a.tracker.Drop(entry.Ref)
		}
	}
	return result
}

// rollBack deletes what the run created. It reports whether the instance is gone with that.
func (a *apply) rollBack(ctx context.Context) bool {
	var created, others []artifact.Entry
	instanceIsNew := a.tracker.IsNew(a.plan.Owner.Ref())
	for _, entry := range a.tracker.Entries() {
		if a.tracker.IsNew(entry.Ref) || (instanceIsNew && entry.Role == artifact.RoleGraphChild) {
			created = append(created, entry)
		} else {
			others = append(others, entry)
		}
	}
	isPin := func(entry artifact.Entry) bool {
		n := a.walker.Graph.Node(entry.Node)
		return entry.Role == artifact.RolePinnedSecrets || n != nil && holdsPins(n)
	}
	mayHoldValues := func(entry artifact.Entry) bool {
		return isRetained(entry) && entry.Lifecycle.Instancing.Key != policy.ChartCRDScope
	}
	if len(others) > 0 || slices.ContainsFunc(created, mayHoldValues) {
		// An object that stays may have been given their values.
		others = append(others, slices.DeleteFunc(slices.Clone(created), func(entry artifact.Entry) bool { return !isPin(entry) })...)
		created = slices.DeleteFunc(created, isPin)
	}
	if len(created) == 0 {
		return false
	}
	ctx, cancel := afterwards(ctx, a.executor.Timeouts.Rollback)
	defer cancel()
	request := prune.Request{Entries: created, Staying: others, Before: a.journal.BeforeUndo, Reason: "the run that created it is rolled back"}
	if a.caller.Token == "" && len(others) == 0 {
		request.Inventory = a.journal.Guard
	}
	result := a.remove(ctx, request)
	if len(result.Deleted) > 0 {
		a.reporter.Add(diag.Warningf(diag.RolledBack, "the run failed, so the objects that it created were deleted: %s", artifact.Enumerate(result.Deleted)))
	}
	return request.Inventory != nil && result.Status == artifact.DeletionComplete
}

// deleteOrphans takes back the creates that were in flight when another run overtook
// this one. That run has not seen them, so nothing else would delete them.
func (a *apply) deleteOrphans(ctx context.Context) {
	orphans := a.journal.Unchecked()
	if len(orphans) == 0 || a.move != nil { // a move's custom resource would take the instance's objects with it
		return
	}
	ctx, cancel := afterwards(ctx, a.executor.Timeouts.Record)
	defer cancel()
	current, err := a.executor.store.Reread(ctx, a.plan.Owner)
	if err != nil {
		a.reporter.Fail(err)
		return
	}
	orphans = slices.DeleteFunc(orphans, func(entry artifact.Entry) bool {
		return current.Lists(entry.Ref) && current.Deleting != artifact.DeletingInstance
	})
	a.remove(ctx, prune.Request{Entries: orphans, Reason: "it was created after another run had taken over"})
}
