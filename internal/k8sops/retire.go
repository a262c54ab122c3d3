package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/instances"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// A composition moves to direct before its instances do, and KRO has to serve them until
// they have. So its apply leaves the RGD in the inventory, and the last instance to move retires it.

// isForKRO reports whether a composition's entry is of no use on direct.
func isForKRO(entry artifact.Entry) bool {
	return entry.Role == artifact.RoleGraph || entry.Role == artifact.RoleGeneratedCRD
}

// instancesOnKRO lists the instances of the composition's own RGD, if that is among the entries.
func (e *Executor) instancesOnKRO(ctx context.Context, entries []artifact.Entry) ([]cluster.Object, error) {
	i := slices.IndexFunc(entries, func(entry artifact.Entry) bool { return entry.Node == artifact.GraphID })
	if i < 0 {
		return nil, nil
	}
	rgd, err := e.client.Get(ctx, entries[i].Ref)
	if rgd == nil {
		return nil, err
	}
	return instances.Of(ctx, e.client.ListMetadata, rgd)
}

// awaitsInstances reports whether a composition that is now on direct has to keep its RGD.
func (o *operation) awaitsInstances(ctx context.Context) (bool, error) {
	if !o.plan.Owner.IsDefinition() || o.plan.Compiler.Target != policy.Direct {
		return false, nil
	}
	running, err := o.executor.instancesOnKRO(ctx, o.tracker.Entries())
	// At first, ours are about to follow in the same run.
	isFirst := o.stored != nil && o.stored.Target == policy.KRO
	var staying []artifact.Ref
	for _, instance := range running {
		if !isFirst || cluster.Meta(instance).GetLabels()[ownership.ManagedLabel] == "" {
			staying = append(staying, artifact.RefOf(instance))
		}
	}
	if len(staying) > 0 {
		o.reporter.Add(diag.Warningf(diag.InstancesRemain, "the ResourceGraphDefinition of %s stays for as long as KRO runs %s", o.plan.Owner, artifact.Enumerate(staying)).
			Fix("Move each to the target direct, or delete it. One that was made with another tool has to be imported first."))
	}
	return len(running) > 0, err
}

// retireGraph deletes the RGD that an instance's composition has kept, if no instance needs it any more.
func (a *apply) retireGraph(ctx context.Context) bool {
	if a.move == nil || a.move.ToKRO() {
		return true
	}
	complete, err := a.executor.retire(ctx, artifact.Owner{Composition: a.plan.Owner.Composition}, a.reporter)
	// The composition's next apply does it then.
	if cluster.Is(err, cluster.Forbidden) || inventory.IsChanged(err) {
		return true
	}
	a.reporter.Fail(err)
	return complete
}

func (e *Executor) retire(ctx context.Context, composition artifact.Owner, reporter *report.Reporter) (complete bool, err error) {
	lock, err := e.locks.acquire(ctx, composition)
	if err != nil {
		return false, err
	}
	defer lock.release()
	stored, err := e.store.Reread(ctx, composition)
	// Only an apply that finished has checked that its plan named the deletion.
	if stored == nil || stored.Target != policy.Direct || stored.Phase == artifact.PhaseIncomplete {
		return err == nil, err
	}
	running, err := e.instancesOnKRO(ctx, stored.Entries)
	if len(running) > 0 || err != nil {
		return err == nil, err
	}
	var leaving, staying []artifact.Entry
	for _, entry := range stored.Entries {
		if isForKRO(entry) && !entry.Leftover && !e.singletons.StillNeeds(ctx, stored.Owner, entry) {
			leaving = append(leaving, entry)
		} else {
			staying = append(staying, entry)
		}
	}
	if len(leaving) == 0 {
		return true, nil
	}
	guard, remaining := e.store.Guard(stored.Owner, stored), stored.Inventory
	remaining.Deleting = artifact.DeletingObjects
	if err := guard.Save(cluster.Because(ctx, "recording that the ResourceGraphDefinition is being deleted"), remaining); err != nil {
		return false, err
	}
	request := prune.Request{Entries: leaving, Staying: staying, Before: guard.Check, Reason: "its last instance has moved to the target direct"}
	if len(staying) == 0 {
		request.Inventory = guard
	}
	result := e.prune(ctx, remaining, request, reporter)
	if result.Status != artifact.DeletionComplete || len(staying) == 0 {
		return result.Status == artifact.DeletionComplete, nil
	}
	remaining.Entries, remaining.Deleting = staying, ""
	err = guard.Save(cluster.Because(ctx, "recording that the ResourceGraphDefinition is gone"), remaining)
	return err == nil, err
}
