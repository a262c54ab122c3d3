package k8sops

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/restore"
)

// undo takes back as much of a failed run as the caller asked for. It reports whether that has ended the run, and with what result.
func (a *apply) undo(ctx context.Context) (Result, bool) {
	switch {
	case !a.rollback || errors.Is(ctx.Err(), context.Canceled):
		return Result{}, false
	case a.mustKeepCreated():
		a.reporter.Add(a.nothingUndone())
		return Result{}, false
	case a.restorer != nil:
		// This comes first, so that nothing refers to the new objects when they go.
		a.restorer.Run(ctx)
	}
	if a.rollBack(ctx) {
		return Result{Resumed: a.writes.resumed.Load(), Phase: artifact.PhaseIncomplete}, true
	}
	if !a.restorer.IsComplete() {
		return Result{}, false
	}
	return a.finishRestored(ctx), true
}

// mustKeepCreated reports whether KRO would delete older objects along with a custom resource that the run has created.
func (a *apply) mustKeepCreated() bool {
	return a.move != nil || len(a.takenOver) > 0 && a.tracker.IsNew(a.plan.Owner.Ref())
}

func (a *apply) nothingUndone() diag.Diagnostic {
	if a.move != nil {
		return diag.Warningf(diag.TargetMove, "nothing of %s was undone, as its target is changing", a.plan.Owner).
			Fix("Apply again to finish the move, or apply the earlier target to reverse it.")
	}
	return diag.Warningf(diag.NotRestored, "nothing of %s was undone: %s", a.plan.Owner, restore.CheckTakenOver(a.takenOver)).Fix("Fix the failure, and apply again.")
}

// newRestorer gives the restored objects as long to become ready as the run has, within limits.
func newRestorer(ctx context.Context, op *operation, guard *inventory.Guard) *restore.Restorer {
	timeouts := op.executor.Timeouts
	readyWithin := timeouts.Rollback
	if deadline, limited := ctx.Deadline(); limited {
		readyWithin = min(max(time.Until(deadline), timeouts.Record), timeouts.Rollback)
	}
	return &restore.Restorer{
		Walker: op.walker, Tracker: op.tracker, Guard: guard, Status: op.executor.statuses(), Log: &restore.Log{},
		Earlier: op.stored, Header: op.header, TakenOver: op.takenOver, WriteWithin: timeouts.Rollback, ReadyWithin: readyWithin,
		Prune: func(ctx context.Context, request prune.Request) artifact.DeletionResult {
			return op.executor.prune(ctx, op.header, request, op.reporter)
		},
	}
}

// rollBack deletes what the run created. It reports whether the instance is gone with that.
func (a *apply) rollBack(ctx context.Context) bool {
	leaving, staying := restore.Rollback(a.walker.Graph, a.tracker)
	if len(leaving) == 0 {
		return false
	}
	ctx, cancel := cluster.Afterwards(ctx, a.executor.Timeouts.Rollback)
	defer cancel()
	request := prune.Request{Entries: leaving, Staying: staying, Before: a.journal.BeforeUndo, Reason: "the run that created it is rolled back"}
	if a.caller.Token == "" && len(staying) == 0 {
		request.Inventory = a.journal.Guard
	}
	result := a.remove(ctx, request)
	if len(result.Deleted) > 0 {
		a.reporter.Add(diag.Warningf(diag.RolledBack, "the run failed, so the objects that it created were deleted: %s", artifact.Enumerate(result.Deleted)))
	}
	return request.Inventory != nil && result.Status == artifact.DeletionComplete
}

// finishRestored ends a run that has been undone whole, and gives the instance as it was before.
func (a *apply) finishRestored(ctx context.Context) Result {
	ctx, cancel := cluster.Afterwards(ctx, a.executor.Timeouts.Record)
	defer cancel()
	// Singletons are shared, so they are not put back.
	result := Result{Token: a.header.Token, Phase: artifact.PhaseIncomplete, Done: a.shares.done()}
	earlier, err := a.restorer.Finish(ctx)
	if err != nil {
		a.reporter.Fail(err)
		return result
	}
	state := stateOf(earlier)
	_ = state.addStatus(ctx, a.executor.statuses(), earlier, nil, a.reporter) // without a status, the host keeps its own
	result.Restored, result.Health, result.Status = true, state.Health, state.Status
	return result
}

// deleteOrphans takes back the creates that were in flight when another run overtook
// this one. That run has not seen them, so nothing else would delete them.
func (a *apply) deleteOrphans(ctx context.Context) {
	orphans := a.journal.Unchecked()
	if len(orphans) == 0 || a.mustKeepCreated() {
		return
	}
	ctx, cancel := cluster.Afterwards(ctx, a.executor.Timeouts.Record)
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
