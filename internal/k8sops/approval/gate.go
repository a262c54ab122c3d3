// Package approval holds an operation to what its plan named. It only reads.
package approval

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/singleton"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Gate checks the deletions of one instance.
type Gate struct {
	Client     *cluster.Client
	Singletons singleton.Registry
	Owner      artifact.Owner
	// Approval is what the plan named. If it is nil, there was no plan, and all is allowed.
	Approval *changes.Approval
}

// Unapproved gives those of the entries whose deletion the plan did not name, and
// would take place: an object that is gone, retained or someone else's is not among them.
func (g Gate) Unapproved(ctx context.Context, entries []artifact.Entry) ([]artifact.Entry, error) {
	if g.Approval == nil {
		return nil, nil
	}
	unnamed := slices.DeleteFunc(slices.Clone(entries), func(entry artifact.Entry) bool {
		return !entry.IsSingleton() &&
			(!entry.Role.IsPreviewed() || entry.Lifecycle.Deletion == policy.Retain || g.Approval.Allows(changes.Delete, entry.Node, entry.Ref))
	})
	deleted, err := parallel.Map(unnamed, func(entry artifact.Entry) (bool, error) {
		if entry.IsSingleton() {
			return g.hasUnapprovedObjects(ctx, entry)
		}
		return g.WouldDelete(ctx, entry)
	})
	var found []artifact.Entry
	for i, entry := range unnamed {
		if deleted[i] {
			found = append(found, entry)
		}
	}
	return found, err
}

// singletonToDelete gives a singleton's inventory if the instance is its last holder, and otherwise nil.
func (g Gate) singletonToDelete(ctx context.Context, singleton artifact.Entry) (*inventory.Stored, error) {
	stored, record, err := g.Singletons.Read(ctx, singleton.AsOwner())
	if record == nil || !record.Holders.IsLast(g.Owner.ID()) {
		return nil, err
	}
	return stored, err
}

// hasUnapprovedObjects looks into a singleton that goes with the instance. Another holder may have added to it since the plan.
func (g Gate) hasUnapprovedObjects(ctx context.Context, singleton artifact.Entry) (bool, error) {
	stored, err := g.singletonToDelete(ctx, singleton)
	if stored == nil || err != nil {
		return false, err
	}
	g.Owner, g.Approval = stored.Owner, g.Approval.Within(singleton.Node)
	unnamed, err := g.Unapproved(ctx, stored.Entries)
	return len(unnamed) > 0, err
}

// WouldDelete reports whether an entry's object exists, and goes when the instance no longer has it.
func (g Gate) WouldDelete(ctx context.Context, entry artifact.Entry) (bool, error) {
	if entry.IsSingleton() {
		stored, err := g.singletonToDelete(ctx, entry)
		return stored != nil, err
	}
	_, deleted, err := g.PredictPrune(ctx, ownership.Claim{Owner: g.Owner, Entry: entry, Recorded: true})
	return deleted, err
}

// PredictPrune gives an entry's object, unless that is gone or going, and whether a prune would delete it.
func (g Gate) PredictPrune(ctx context.Context, claim ownership.Claim) (live cluster.Object, deleted bool, err error) {
	live, err = g.Client.Get(ctx, claim.Entry.Ref)
	switch {
	case prune.IsHiddenChild(claim.Entry, err):
		return nil, false, nil
	case live == nil || cluster.IsTerminating(live):
		return nil, false, err
	}
	return live, claim.WouldDelete(live) && !g.Singletons.StillNeeds(ctx, claim.Owner, claim.Entry), nil
}

// Require fails if any of the entries would be deleted without the plan having named it.
func (g Gate) Require(ctx context.Context, entries []artifact.Entry) error {
	unnamed, err := g.Unapproved(ctx, entries)
	if len(unnamed) == 0 || err != nil {
		return err
	}
	protected := slices.DeleteFunc(slices.Clone(unnamed), func(entry artifact.Entry) bool { return !g.Approval.Protects(entry.Node, entry.Ref) })
	if len(protected) > 0 {
		return diag.Errorf(diag.DeletionPrevented, "%s protects %s of %s", changes.ProtectionArgument, artifact.Enumerate(protected), g.Owner).
			Fix("To delete it, first take it out of %s. The instance was not changed.", changes.ProtectionArgument)
	}
	return diag.Errorf(diag.NotInPlan, "%s has %s, whose deletion the plan did not name", g.Owner, artifact.Enumerate(unnamed)).
		Fix("Plan again with a refresh, or first apply with -refresh-only. The instance was not changed.")
}

// ForWrite gives the check that a write makes before it replaces or adopts an object.
func (g Gate) ForWrite(entry artifact.Entry, mayAdopt bool) func(changes.Action) error {
	return func(action changes.Action) error {
		switch {
		case action == changes.Adopt && mayAdopt, g.Approval.Allows(action, entry.Node, entry.Ref):
			return nil
		case action == changes.Adopt:
			return diag.Errorf(diag.NotInPlan, "%s is not managed by this instance, and the plan did not say that it would be adopted", entry.Ref).Fix("Plan again. It was not changed.")
		case g.Approval.Protects(entry.Node, entry.Ref):
			return diag.Errorf(diag.DeletionPrevented, "%s has to be recreated, and %s protects it", entry.Ref, changes.ProtectionArgument).
				Fix("Undo the change, or take it out of %s. It was not changed.", changes.ProtectionArgument)
		}
		return diag.Errorf(diag.ImmutableField, "%s cannot be changed in place", entry.Ref).
			Fix("The plan did not say that the object would be recreated, so it was left as it is. Plan again.")
	}
}
