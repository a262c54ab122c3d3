package k8sops

import (
	"context"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// finish records the run, however it ended.
func (a *apply) finish(ctx context.Context, succeeded bool) Result {
	result := Result{Resumed: a.writes.resumed.Load(), Phase: artifact.PhaseIncomplete}
	for _, n := range a.walker.Graph.Nodes {
		recordSuccesses(a.tracker, n)
	}
	final, timeouts := a.currentHeader(), a.executor.Timeouts
	final.Entries = a.tracker.Entries()
	computed, err := a.finalStatus(ctx, final, succeeded)
	switch {
	case succeeded && err != nil:
		a.reporter.Fail(err)
	case succeeded && a.wait:
		final.Phase, final.Secrets.InUse = artifact.PhaseReady, final.Secrets.Wanted
	case succeeded:
		final.Phase, final.Secrets.InUse = artifact.PhaseApplied, final.Secrets.Wanted
	}
	if final.Phase != artifact.PhaseIncomplete {
		final.EndMove()
	}
	limit := cluster.Afterwards
	if succeeded {
		limit = cluster.WithGrace // one request that hangs must not fail a run that has time left
	}
	recording, cancel := limit(ctx, timeouts.Record)
	defer cancel()
	if !succeeded && a.caller.Token == "" && len(final.Entries) == 0 {
		if gone, _ := a.journal.Guard.Delete(recording, final.Token); gone { // a create that made nothing leaves nothing
			return result
		}
	}
	if succeeded && a.plan.Owner.IsDefinition() && len(a.plan.Resources)+len(final.Entries) == 0 {
		return a.finishEmpty(recording, final)
	}
	result.Token, result.Done, result.Status = final.Token, a.done(), computed
	result.Health = a.finalHealth(recording, final)
	err = a.journal.Guard.Save(cluster.Because(recording, "recording how the run ended"), final)
	a.reporter.Fail(err)
	if err == nil {
		result.Phase = final.Phase
	} else if inventory.IsChanged(err) {
		a.deleteOrphans(ctx)
	}
	if stored := a.journal.Guard.Stored(); stored != nil && stored.Token != final.Token {
		result.Token = a.caller.Token // the run took nothing over
	}
	return result
}

// finishEmpty ends the apply of a composition that has nothing left in the cluster, and so needs no inventory.
func (a *apply) finishEmpty(ctx context.Context, final artifact.Inventory) Result {
	if _, err := a.journal.Guard.Delete(ctx, final.Token); err != nil {
		a.reporter.Fail(err)
		return Result{Token: final.Token, Phase: artifact.PhaseIncomplete}
	}
	return Result{Phase: final.Phase}
}

func (a *apply) finalStatus(ctx context.Context, final artifact.Inventory, succeeded bool) (map[string]any, error) {
	timeouts := a.executor.Timeouts
	limit := timeouts.Explain
	if succeeded {
		limit = timeouts.Schema + timeouts.Record
	}
	ctx, cancel := cluster.Afterwards(ctx, limit)
	defer cancel()
	seen := a.walker.Graph.Seen()
	maps.DeleteFunc(seen, func(_ artifact.Key, object cluster.Object) bool { return a.tracker.IsDropped(artifact.RefOf(object)) })
	return a.executor.statuses().Compute(ctx, final, a.executor.statuses().Getter(nil, seen), a.reporter)
}

// finalHealth goes by the objects as the run last saw them.
func (a *apply) finalHealth(ctx context.Context, final artifact.Inventory) readiness.State {
	switch {
	case final.Phase == artifact.PhaseReady:
		return readiness.Ready
	case a.reporter.Diagnostics().Has(diag.ObjectFailed):
		return readiness.Failed
	case final.Phase == artifact.PhaseIncomplete:
		return readiness.Pending
	}
	seen := a.walker.Graph.Seen()
	health, _ := a.executor.statuses().Health(ctx, final, func(_ context.Context, ref artifact.Ref) (cluster.Object, error) { return seen[ref.Key()], nil })
	return health
}

// done lists the ids of the resources that are now as planned.
func (a *apply) done() []string {
	var ids []string
	instance := a.walker.Graph.Node(artifact.InstanceID)
	for _, n := range a.walker.Graph.Nodes {
		rolledBack := slices.ContainsFunc(n.Objects(), func(object cluster.Object) bool {
			return a.tracker.IsNew(artifact.RefOf(object)) && a.tracker.IsDropped(artifact.RefOf(object))
		})
		handedToKRO := n.Role == artifact.RoleGraphChild && instance != nil && instance.IsPublished()
		if (n.IsPublished() || handedToKRO) && !rolledBack && !a.restorer.Undoes(n.ID, n.Role) {
			ids = append(ids, n.ID)
		}
	}
	return append(ids, a.shares.done()...)
}
