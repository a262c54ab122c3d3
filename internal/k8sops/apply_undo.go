package k8sops

import (
	"context"
	"errors"
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// errTakenOver says why the custom resource can be neither deleted nor put back. It is nil if it can.
func (o *operation) errTakenOver() error {
	if len(o.takenOver) == 0 {
		return nil
	}
	return fmt.Errorf("KRO would delete %s, which was there before", artifact.Enumerate(o.takenOver))
}

// isRetained reports whether an object outlives a rollback.
func isRetained(entry artifact.Entry) bool {
	return entry.Role == artifact.RoleApplication && entry.Lifecycle.Deletion != policy.Delete
}

// undo takes back as much of a failed run as the caller asked for. It reports whether that has ended the run, and with what result.
func (a *apply) undo(ctx context.Context) (Result, bool) {
	switch {
	case !a.rollback || errors.Is(ctx.Err(), context.Canceled):
		return Result{}, false
	case a.move != nil:
		// KRO would delete the objects that it has taken over along with the new custom resource.
		a.reporter.Add(diag.Warningf(diag.TargetMove, "nothing of %s was undone, as its target is changing", a.plan.Owner).
			Fix("Apply again to finish the move, or apply the earlier target to reverse it."))
		return Result{}, false
	case len(a.takenOver) > 0 && a.tracker.IsNew(a.plan.Owner.Ref()):
		a.reporter.Add(diag.Warningf(diag.NotRestored, "nothing of %s was undone: %s", a.plan.Owner, a.errTakenOver()).Fix("Fix the failure, and apply again."))
		return Result{}, false
	case a.restorer != nil:
		// This comes first, so that nothing refers to the new objects when they go.
		a.restorer.run(ctx)
	}
	if a.rollBack(ctx) {
		return Result{Resumed: a.writes.resumed.Load(), Phase: artifact.PhaseIncomplete}, true
	}
	if !a.restorer.isComplete() {
		return Result{}, false
	}
	result := a.restorer.finish(ctx)
	result.Done = a.doneInSingletons() // they are shared, so they are not put back
	return result, true
}
