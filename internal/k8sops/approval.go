package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// unapproved gives those of the entries whose deletion the plan did not name, and
// would take place: an object that is gone, retained or someone else's is not among them.
func (e *Executor) unapproved(ctx context.Context, owner artifact.Owner, entries []artifact.Entry, approval *changes.Approval) ([]artifact.Entry, error) {
	unnamed := slices.DeleteFunc(slices.Clone(entries), func(entry artifact.Entry) bool {
		if entry.IsSingleton() {
			return approval.AllowsLeaving(entry.Node)
		}
		// The generated CRD is in no preview, and goes with its RGD.
		return entry.Role == artifact.RoleGeneratedCRD || entry.Lifecycle.Deletion == policy.Retain || approval.Allows(changes.Delete, entry.Node, entry.Ref)
	})
	deleted, err := parallel.Map(unnamed, func(entry artifact.Entry) (bool, error) { return e.wouldDelete(ctx, owner, entry) })
	var found []artifact.Entry
	for i, entry := range unnamed {
		if deleted[i] {
			found = append(found, entry)
		}
	}
	return found, err
}

// wouldDelete reports whether an entry's object exists, and goes when the instance no longer has it.
func (e *Executor) wouldDelete(ctx context.Context, owner artifact.Owner, entry artifact.Entry) (bool, error) {
	if entry.IsSingleton() {
		_, record, err := e.singletons.Read(ctx, entry.AsOwner())
		return record != nil && record.Holders.IsLast(owner.ID()), err
	}
	_, deleted, err := e.predictPrune(ctx, ownership.Claim{Owner: owner, Entry: entry, Recorded: true})
	return deleted, err
}

// predictPrune gives an entry's object, unless that is gone or going, and whether a prune would delete it.
func (e *Executor) predictPrune(ctx context.Context, claim ownership.Claim) (live cluster.Object, deleted bool, err error) {
	live, err = e.client.Get(ctx, claim.Entry.Ref)
	switch {
	case claim.Entry.WrittenByKRO() && cluster.Is(err, cluster.Forbidden):
		return nil, false, nil // KRO writes the children, so the user need not be able to read them
	case live == nil || cluster.IsTerminating(live):
		return nil, false, err
	}
	return live, claim.WouldDelete(live) && !e.singletons.StillNeeds(ctx, claim.Entry), nil
}

// keepUnapproved takes out of a prune what the plan did not name. That stays in the inventory, for the next plan to show.
func (a *apply) keepUnapproved(ctx context.Context, stale []artifact.Entry) (leaving, kept []artifact.Entry, err error) {
	ours := slices.DeleteFunc(slices.Clone(stale), artifact.Entry.WrittenByKRO)
	kept, err = a.executor.unapproved(ctx, a.plan.Owner, ours, a.approval)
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

// checkChildrenApproved refuses a plan on which KRO would delete a child that it
// did not name. KRO cannot be told to leave one, so this comes before any write.
func (o *operation) checkChildrenApproved(ctx context.Context, approval *changes.Approval) error {
	// A create has no state to name them in, so its dry run has.
	isNew := o.caller.creates() && o.caller.Inherited == ""
	dropped := slices.DeleteFunc(o.tracker.Entries(), func(entry artifact.Entry) bool {
		return entry.Role != artifact.RoleGraphChild || approval.Keeps(entry.Node, entry.Ref) || isNew && !approval.Protects(entry.Node, entry.Ref)
	})
	return o.executor.requireApproved(ctx, o.plan.Owner, dropped, approval)
}

// requireApproved fails if any of the entries would be deleted without the plan having named it.
func (e *Executor) requireApproved(ctx context.Context, owner artifact.Owner, entries []artifact.Entry, approval *changes.Approval) error {
	unnamed, err := e.unapproved(ctx, owner, entries, approval)
	if len(unnamed) == 0 || err != nil {
		return err
	}
	protected := slices.DeleteFunc(slices.Clone(unnamed), func(entry artifact.Entry) bool { return !approval.Protects(entry.Node, entry.Ref) })
	if len(protected) > 0 {
		return diag.Errorf(diag.DeletionPrevented, "%s protects %s of %s", changes.ProtectionArgument, artifact.Enumerate(protected), owner).
			Fix("To delete it, first take it out of %s. The instance was not changed.", changes.ProtectionArgument)
	}
	return diag.Errorf(diag.NotInPlan, "%s has %s, whose deletion the plan did not name", owner, artifact.Enumerate(unnamed)).
		Fix("Plan again with a refresh, or first apply with -refresh-only. The instance was not changed.")
}

// approveWrite gives the check that a write makes before it replaces or adopts an object.
func approveWrite(approval *changes.Approval, entry artifact.Entry, mayAdopt bool) func(changes.Action) error {
	return func(action changes.Action) error {
		switch {
		case action == changes.Adopt && mayAdopt, approval.Allows(action, entry.Node, entry.Ref):
			return nil
		case action == changes.Adopt:
			return diag.Errorf(diag.NotInPlan, "%s is not managed by this instance, and the plan did not say that it would be adopted", entry.Ref).Fix("Plan again. It was not changed.")
		case approval.Protects(entry.Node, entry.Ref):
			return diag.Errorf(diag.DeletionPrevented, "%s has to be recreated, and %s protects it", entry.Ref, changes.ProtectionArgument).
				Fix("Undo the change, or take it out of %s. It was not changed.", changes.ProtectionArgument)
		}
		return diag.Errorf(diag.ImmutableField, "%s cannot be changed in place", entry.Ref).
			Fix("The plan did not say that the object would be recreated, so it was left as it is. Plan again.")
	}
}

// changingIDs lists the resources of a plan whose objects may change. It is never nil.
func changingIDs(plan *artifact.Plan, approval *changes.Approval) []string {
	ids := []string{}
	for _, resource := range plan.Resources {
		if approval.Changes(resource.ID) {
			ids = append(ids, resource.ID)
		}
	}
	return ids
}
