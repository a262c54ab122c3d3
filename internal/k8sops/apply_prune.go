package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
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
		if !keepsGraph && a.executor.singletons.StillNeeds(ctx, a.plan.Owner, entry) {
			a.reporter.Add(diag.Warningf(diag.ObjectRetained, "%s was kept, as its singleton is still there", entry.Ref).On(entry.Node, "").
				Fix("It is deleted when the composition next changes, or is destroyed."))
			return true
		}
		return entry.Role == artifact.RoleGraphChild && !a.wait // KRO prunes it in its own time
	})
	if err := a.retainInSingletons(ctx, leaving); err != nil {
		a.reporter.Fail(err)
		return false
	}
	leaving, kept, err := a.keepUnapproved(ctx, leaving)
	if keepsGraph {
		leaving = slices.DeleteFunc(leaving, isForKRO)
	}
	if len(leaving) == 0 || err != nil {
		a.reporter.Fail(err)
		return err == nil
	}
	request := prune.Request{Entries: leaving, Staying: append(declared, kept...), Before: a.journal.BeforeDelete, Reason: "it is no longer declared"}
	result, err := a.releases.Runner.Uninstall(ctx, request, func(part prune.Request) artifact.DeletionResult { return a.remove(ctx, part) })
	a.reporter.Fail(err)
	return err == nil && result.Status == artifact.DeletionComplete
}

// pruneEarly deletes those of some objects that have left the plan. One that is retained waits for the prune at the end.
func (a *apply) pruneEarly(ctx context.Context, refs []artifact.Ref) error {
	staying, stale := a.partition()
	var leaving []artifact.Entry
	for _, entry := range stale {
		if entry.Lifecycle.Deletion != policy.Retain && slices.ContainsFunc(refs, func(ref artifact.Ref) bool { return ref.Key() == entry.Key() }) {
			leaving = append(leaving, entry)
		} else {
			staying = append(staying, entry)
		}
	}
	if err := a.gate.Require(ctx, leaving); err != nil || len(leaving) == 0 {
		return err
	}
	request := prune.Request{Entries: leaving, Staying: staying, Before: a.journal.BeforeDelete, Reason: "a hook takes its place"}
	return a.remove(ctx, request).Diagnostics().Err()
}

// retainInSingletons makes the singletons that the instance leaves retain what the plan retains, as their own inventories decide that.
func (a *apply) retainInSingletons(ctx context.Context, leaving []artifact.Entry) error {
	if a.gate.Approval == nil {
		return nil
	}
	return parallel.ForEach(ctx, artifact.WithRole(leaving, artifact.RoleSingletonOwner), func(ctx context.Context, _ int, singleton artifact.Entry) error {
		if err := a.journal.BeforeWrite(ctx); err != nil {
			return err
		}
		approved := a.gate.Approval.Within(singleton.Node)
		return a.executor.singletons.Retain(ctx, singleton.AsOwner(), func(entry artifact.Entry) bool {
			return entry.WrittenByUs() && approved.Allows(changes.Retain, entry.Node, entry.Ref)
		})
	})
}

// keepUnapproved takes out of a prune what the plan did not name. That stays in the inventory, for the next plan to show.
func (a *apply) keepUnapproved(ctx context.Context, stale []artifact.Entry) (leaving, kept []artifact.Entry, err error) {
	ours := slices.DeleteFunc(slices.Clone(stale), artifact.Entry.WrittenByKRO)
	kept, err = a.gate.Unapproved(ctx, ours)
	if len(kept) == 0 || err != nil {
		return stale, nil, err
	}
	isKept := map[artifact.Key]bool{}
	for _, entry := range kept {
		a.tracker.MarkLeftover(entry.Ref)
		isKept[entry.Key()] = true
	}
	a.reporter.Add(diag.Warningf(diag.NotInPlan, "%s no longer declares %s, but the apply did not delete that", a.plan.Owner, artifact.Enumerate(kept)).
		Fix("The plan did not name the deletion, or prevent_deletion forbids it. Plan again to see it."))
	return slices.DeleteFunc(stale, func(entry artifact.Entry) bool { return isKept[entry.Key()] }), kept, nil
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
