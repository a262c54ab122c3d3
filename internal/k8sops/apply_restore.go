package k8sops

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/restore"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// restorer puts back what a failed apply has updated.
type restorer struct {
	*operation
	guard *inventory.Guard
	log   *restore.Log
	// readyWithin is how long the objects get to become ready again.
	readyWithin time.Duration

	restored []artifact.Entry
	// partial says that something of the run remains.
	partial bool
}

// newRestorer gives the restored objects as long as the run had, within limits.
func newRestorer(ctx context.Context, op *operation, guard *inventory.Guard) *restorer {
	timeouts := op.executor.Timeouts
	r := &restorer{operation: op, guard: guard, log: &restore.Log{}, readyWithin: timeouts.Rollback}
	if deadline, limited := ctx.Deadline(); limited {
		r.readyWithin = min(max(time.Until(deadline), timeouts.Record), timeouts.Rollback)
	}
	return r
}

// run undoes the updates in the order of the plan, and waits for the objects to be ready again.
func (r *restorer) run(ctx context.Context) {
	writing, cancel := afterwards(ctx, r.executor.Timeouts.Rollback)
	defer cancel()
	if r.graphChanged() {
		r.keep("the objects of %s follow the present ResourceGraphDefinition, which is the composition's and was not put back", r.plan.Owner)
	}
	// Only an apply that waited has listed all the children, so that the others are known to be new.
	wasReady := r.stored != nil && r.stored.Phase == artifact.PhaseReady
	var additions kro.Additions
	if wasReady && len(r.log.Of(artifact.InstanceID)) > 0 {
		additions = kro.FindAdditions(writing, r.executor.client, r.tracker)
	}
	var pins []*walk.Node
	for _, n := range r.walker.Graph.Nodes {
		if holdsPins(n) {
			pins = append(pins, n)
		} else {
			r.undo(writing, n)
		}
	}
	for _, n := range pins {
		r.undo(writing, n)
	}
	if len(r.restored) == 0 {
		return
	}
	r.reporter.Add(diag.Warningf(diag.Restored, "the run failed, so the objects that it updated were put back: %s", artifact.Enumerate(r.restored)))
	if wasReady && !r.partial {
		r.awaitReady(ctx)
		r.removeAdditions(ctx, additions)
	}
}

// graphChanged reports whether KRO runs another graph than before. The first release
// did not record it, and then only a new sensitive input shows a change.
func (r *restorer) graphChanged() bool {
	switch {
	case r.stored == nil || r.header.Graph == "":
		return false
	case r.stored.Graph == "":
		return !slices.Equal(slices.Sorted(maps.Keys(r.stored.Secrets.Wanted)), slices.Sorted(maps.Keys(r.header.Secrets.Wanted)))
	}
	return r.stored.Graph != r.header.Graph
}

// removeAdditions waits for KRO to delete the children that the run added, and removes what KRO leaves behind.
func (r *restorer) removeAdditions(ctx context.Context, additions kro.Additions) {
	ctx, cancel := afterwards(ctx, r.readyWithin)
	defer cancel()
	if len(additions.Children) > 0 {
		request := prune.Request{Entries: additions.Children, Before: r.guard.Check, Reason: "the run that created it is undone"}
		r.partial = r.executor.prune(ctx, r.header, request, r.reporter).Status != artifact.DeletionComplete
	}
	if err := additions.RemoveKeys(ctx, r.executor.client, r.guard.Check); err != nil {
		r.keep("a Secret of %s may keep keys that the run added: %s", r.plan.Owner, err)
	}
}

// keep reports a change that remains.
func (r *restorer) keep(format string, args ...any) {
	r.partial = true
	r.reporter.Add(diag.Warningf(diag.NotRestored, format, args...).Fix("Fix the failure and apply again, or apply the earlier configuration."))
}

// holdsPins reports whether a node is a Secret that keeps values which could not be made again.
func holdsPins(n *walk.Node) bool {
	return n.Operation == artifact.Pin || n.Chart.Is(policy.ChartSecrets)
}

func (r *restorer) undo(ctx context.Context, n *walk.Node) {
	updates, refusal := r.log.Of(n.ID), r.reasonToKeep(n)
	errs := make([]error, len(updates))
	_ = parallel.ForEach(context.WithoutCancel(ctx), updates, func(_ context.Context, i int, update restore.Update) error {
		errs[i] = refusal
		if refusal == nil {
			errs[i] = update.Undo(ctx, r.executor.client, r.guard.Check)
		}
		return nil // the others are put back all the same
	})
	for i, update := range updates {
		if errs[i] != nil {
			r.keep("%s was not put back: %s", update.Entry.Ref, errs[i])
			continue
		}
		r.restored = append(r.restored, update.Entry)
		if update.Adopts() {
			r.tracker.Drop(update.Entry.Ref)
		} else if update.Recorded {
			r.tracker.Forget(update.Entry.Ref)
		}
	}
}

// reasonToKeep says why to undo an update would lose something.
func (r *restorer) reasonToKeep(n *walk.Node) error {
	switch {
	case holdsPins(n) && (r.partial || slices.ContainsFunc(r.tracker.Created(), isRetained)):
		return errors.New("an object that stays may have its new values")
	case n.Role == artifact.RoleInstance:
		return r.errTakenOver()
	}
	return nil
}

var errNotReady = errors.New("the restored objects are not ready")

// awaitReady goes by the tests of the earlier apply, as the objects are now that one's.
func (r *restorer) awaitReady(ctx context.Context) {
	ctx, cancel := afterwards(ctx, r.readyWithin)
	defer cancel()
	affected, restored := r.stored.Inventory, inventory.Index(r.restored)
	affected.Entries = slices.DeleteFunc(slices.Clone(affected.Entries), func(entry artifact.Entry) bool {
		_, isRestored := restored[entry.Key()]
		return !isRestored && entry.Role != artifact.RoleInstance && entry.Role != artifact.RoleGraphChild
	})
	err := retry.While(ctx, retry.Forever, func(err error) bool { return errors.Is(err, errNotReady) }, func() error {
		if r.plan.Compiler.Target == policy.KRO && !kro.HasCaughtUp(ctx, r.executor.client, r.plan) {
			return errNotReady
		}
		// An object that may not be read has no health, and is not waited for.
		health, _ := r.executor.healthOf(ctx, affected, r.executor.client.Get)
		if health == readiness.Pending || health == readiness.Failed || ctx.Err() != nil {
			return errNotReady
		}
		return nil
	})
	if err != nil {
		r.reporter.Add(diag.Warningf(diag.InstanceNotReady, "the objects of %s were put back, and are not ready again after %s", r.plan.Owner, r.readyWithin.Round(time.Second)).
			Fix("The next plan shows the instance's health."))
	}
}

// undoes reports whether a node's objects were put back: by us or, as children, by KRO. A nil restorer has put back none.
func (r *restorer) undoes(node string, role artifact.Role) bool {
	return r != nil && slices.ContainsFunc(r.restored, func(entry artifact.Entry) bool {
		return entry.Node == node || entry.Role == artifact.RoleInstance && role == artifact.RoleGraphChild
	})
}

// isComplete reports whether the earlier inventory describes the instance again. It follows the rollback.
func (r *restorer) isComplete() bool {
	if r == nil || r.partial || r.stored == nil || r.stored.Token != r.header.Token {
		return false
	}
	earlier := inventory.Index(r.stored.Entries)
	return !slices.ContainsFunc(r.tracker.Entries(), func(entry artifact.Entry) bool {
		was, listed := earlier[entry.Key()]
		return entry.Role != artifact.RoleGraphChild && (!listed || was.Lifecycle.Deletion != entry.Lifecycle.Deletion)
	})
}

// finish stores the earlier inventory, and gives the instance as that describes it.
func (r *restorer) finish(ctx context.Context) Result {
	ctx, cancel := afterwards(ctx, r.executor.Timeouts.Record)
	defer cancel()
	earlier, result := r.stored.Inventory, Result{Token: r.header.Token, Phase: artifact.PhaseIncomplete}
	if !earlier.RecordsReadiness() { // it is saved in the present version, which does
		earlier.Readiness, earlier.Sensitive = r.header.Readiness, true
	}
	if err := r.guard.Save(cluster.Because(ctx, "recording that the run was undone"), earlier); err != nil {
		r.reporter.Fail(err)
		return result
	}
	get := eachOnce(r.executor.client.Get)
	result.Restored = true
	result.Health, _ = r.executor.healthOf(ctx, earlier, get)
	result.Status, _ = r.executor.statuses().Compute(ctx, earlier, get, r.reporter) // without one, the state keeps its own
	return result
}
