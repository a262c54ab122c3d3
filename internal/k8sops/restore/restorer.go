package restore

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
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Restorer puts back what a failed apply has updated.
type Restorer struct {
	Walker  *walk.Walker
	Tracker *inventory.Tracker
	// Guard is all that a write has to check: the update that it undoes has recorded any deletion that may follow.
	Guard  *inventory.Guard
	Status status.Reader
	Log    *Log
	// Earlier is the inventory from before the run, or nil. Header is the run's own.
	Earlier *inventory.Stored
	Header  artifact.Inventory
	// TakenOver lists the existing objects that KRO has taken over.
	TakenOver []artifact.Ref
	Prune     func(context.Context, prune.Request) artifact.DeletionResult
	// WriteWithin bounds the writes, and ReadyWithin each wait that follows them.
	WriteWithin, ReadyWithin time.Duration

	restored []artifact.Entry
	// partial says that something of the run remains.
	partial bool
}

// Run undoes the updates in the order of the plan, and waits for the objects to be ready again.
func (r *Restorer) Run(ctx context.Context) {
	writing, cancel := cluster.Afterwards(ctx, r.WriteWithin)
	defer cancel()
	if r.graphChanged() {
		r.keep("the objects of %s follow the present ResourceGraphDefinition, which is the composition's and was not put back", r.Header.Owner)
	}
	r.reportDeleted()
	// Only an apply that waited has listed all the children, so that the others are known to be new.
	wasReady := r.Earlier.IsReady()
	var additions kro.Additions
	if wasReady && len(r.Log.Of(artifact.InstanceID)) > 0 {
		additions = kro.FindAdditions(writing, r.Walker.Client, r.Tracker)
	}
	var pins []*walk.Node
	for _, n := range r.Walker.Graph.Nodes {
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
	r.Walker.Reporter.Add(diag.Warningf(diag.Restored, "the run failed, so the objects that it updated were put back: %s", artifact.Enumerate(r.restored)))
	if wasReady && !r.partial {
		r.awaitReady(ctx)
		r.removeAdditions(ctx, additions)
	}
}

// reportDeleted names the earlier objects that the run has already pruned, as to make way for a hook.
func (r *Restorer) reportDeleted() {
	if r.Earlier == nil {
		return
	}
	for _, entry := range r.Earlier.Entries {
		if r.Tracker.IsDropped(entry.Ref) {
			r.keep("%s has left %s, and was not put back", entry.Ref, r.Header.Owner)
		}
	}
}

// graphChanged reports whether KRO runs another graph than before. The first release
// did not record it, and then only a new sensitive input shows a change.
func (r *Restorer) graphChanged() bool {
	switch {
	case r.Earlier == nil || r.Header.Graph == "":
		return false
	case r.Earlier.Graph == "":
		return !slices.Equal(slices.Sorted(maps.Keys(r.Earlier.Secrets.Wanted)), slices.Sorted(maps.Keys(r.Header.Secrets.Wanted)))
	}
	return r.Earlier.Graph != r.Header.Graph
}

// removeAdditions waits for KRO to delete the children that the run added, and removes what KRO leaves behind.
func (r *Restorer) removeAdditions(ctx context.Context, additions kro.Additions) {
	ctx, cancel := cluster.Afterwards(ctx, r.ReadyWithin)
	defer cancel()
	if len(additions.Children) > 0 {
		request := prune.Request{Entries: additions.Children, Before: r.Guard.Check, Reason: "the run that created it is undone"}
		r.partial = r.Prune(ctx, request).Status != artifact.DeletionComplete
	}
	if err := additions.RemoveKeys(ctx, r.Walker.Client, r.Guard.Check); err != nil {
		r.keep("a Secret of %s may keep keys that the run added: %s", r.Header.Owner, err)
	}
}

// keep reports a change that remains.
func (r *Restorer) keep(format string, args ...any) {
	r.partial = true
	r.Walker.Reporter.Add(diag.Warningf(diag.NotRestored, format, args...).Fix("Fix the failure and apply again, or apply the earlier configuration."))
}

func (r *Restorer) undo(ctx context.Context, n *walk.Node) {
	updates, refusal := r.Log.Of(n.ID), r.reasonToKeep(n)
	failures := parallel.Try(updates, func(_ int, update Update) error {
		if refusal != nil {
			return refusal
		}
		return update.Undo(ctx, r.Walker.Client, r.Guard.Check)
	})
	for i, update := range updates {
		if failures[i] != nil {
			r.keep("%s was not put back: %s", update.Entry.Ref, failures[i])
			continue
		}
		r.restored = append(r.restored, update.Entry)
		if update.Adopts() {
			r.Tracker.Drop(update.Entry.Ref)
		} else if update.Recorded {
			r.Tracker.Forget(update.Entry.Ref)
		}
	}
}

// reasonToKeep says why to undo an update would lose something.
func (r *Restorer) reasonToKeep(n *walk.Node) error {
	switch {
	case holdsPins(n) && mustKeepPins(r.partial, r.Tracker.Created()):
		return errors.New("an object that stays may have its new values")
	case n.Role == artifact.RoleInstance:
		return CheckTakenOver(r.TakenOver)
	}
	return nil
}

var errNotReady = errors.New("the restored objects are not ready")

// awaitReady goes by the tests of the earlier apply, as the objects are now that one's.
func (r *Restorer) awaitReady(ctx context.Context) {
	ctx, cancel := cluster.Afterwards(ctx, r.ReadyWithin)
	defer cancel()
	affected, restored := r.Earlier.Inventory, inventory.Index(r.restored)
	affected.Entries = slices.DeleteFunc(slices.Clone(affected.Entries), func(entry artifact.Entry) bool {
		_, isRestored := restored[entry.Key()]
		return !isRestored && entry.Role != artifact.RoleInstance && entry.Role != artifact.RoleGraphChild
	})
	err := retry.While(ctx, retry.Forever, func(err error) bool { return errors.Is(err, errNotReady) }, func() error {
		if r.Header.Target == policy.KRO && !kro.HasCaughtUp(ctx, r.Walker.Client, r.Walker.Graph.Plan) {
			return errNotReady
		}
		// An object that may not be read has no health, and is not waited for.
		health, _ := r.Status.Health(ctx, affected, r.Walker.Client.Get)
		if health == readiness.Pending || health == readiness.Failed || ctx.Err() != nil {
			return errNotReady
		}
		return nil
	})
	if err != nil {
		r.Walker.Reporter.Add(diag.Warningf(diag.InstanceNotReady, "the objects of %s were put back, and are not ready again after %s", r.Header.Owner, r.ReadyWithin.Round(time.Second)).
			Fix("The next plan shows the instance's health."))
	}
}

// Undoes reports whether a node's objects were put back: by us or, as children, by KRO. A nil Restorer has put back none.
func (r *Restorer) Undoes(node string, role artifact.Role) bool {
	return r != nil && slices.ContainsFunc(r.restored, func(entry artifact.Entry) bool {
		return entry.Node == node || entry.Role == artifact.RoleInstance && role == artifact.RoleGraphChild
	})
}

// IsComplete reports whether the earlier inventory describes the instance again. It follows the rollback.
func (r *Restorer) IsComplete() bool {
	if r == nil || r.partial || r.Earlier == nil || r.Earlier.Token != r.Header.Token {
		return false
	}
	earlier := inventory.Index(r.Earlier.Entries)
	return !slices.ContainsFunc(r.Tracker.Entries(), func(entry artifact.Entry) bool {
		was, listed := earlier[entry.Key()]
		return entry.Role != artifact.RoleGraphChild && (!listed || was.Lifecycle.Deletion != entry.Lifecycle.Deletion)
	})
}

// Finish stores the earlier inventory again, and gives it.
func (r *Restorer) Finish(ctx context.Context) (artifact.Inventory, error) {
	earlier := r.Earlier.Inventory
	if !earlier.RecordsReadiness() { // it is saved in the present version, which does
		earlier.Readiness, earlier.Sensitive = r.Header.Readiness, true
	}
	return earlier, r.Guard.Save(cluster.Because(ctx, "recording that the run was undone"), earlier)
}
