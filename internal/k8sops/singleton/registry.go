package singleton

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Registry joins and leaves the singletons of one cluster.
type Registry struct {
	Client *cluster.Client
	Store  inventory.Store
	// Delete deletes a singleton's objects and inventory.
	Delete func(ctx context.Context, stored *inventory.Stored, progress func(report.Event)) diag.List
}

// Applicant is an instance that asks for a singleton.
type Applicant struct {
	Owner artifact.Owner
	Host  policy.Host
	Token string
	// Node is the singleton's id in the instance.
	Node string
	Plan *artifact.Plan
	Spec Spec
}

// Read gives a singleton's inventory and record. Either may be nil.
func (r Registry) Read(ctx context.Context, singleton artifact.Owner) (*inventory.Stored, *Record, error) {
	stored, err := r.Store.Read(ctx, singleton)
	record, damage := RecordOf(stored)
	return stored, record, cmp.Or(err, damage)
}

// Join makes an instance a holder of a singleton, and creates its inventory if there is none.
func (r Registry) Join(ctx context.Context, a Applicant, reporter *report.Reporter) (Membership, error) {
	ctx = cluster.Because(ctx, a.Owner.String()+" joins the singleton")
	for {
		stored, record, err := r.update(ctx, a.Plan.Owner, func(record *Record) error { return r.add(ctx, record, a) })
		switch {
		case err != nil:
			return Membership{}, err
		case stored == nil:
			err = r.create(ctx, a)
		case record == nil:
			err = notASingleton(stored.Owner)
		case record.Closed():
			err = r.delete(ctx, stored, a.Node, reporter)
		default:
			return Membership{Token: stored.Token, Spec: a.Spec.Digest}, nil
		}
		if err != nil && !inventory.IsChanged(err) {
			return Membership{}, err
		}
	}
}

// CheckJoin gives the reason for which Join would refuse an instance. It writes nothing.
func (r Registry) CheckJoin(ctx context.Context, a Applicant) error {
	stored, record, err := r.Read(ctx, a.Plan.Owner)
	switch {
	case err != nil || stored == nil:
		return err
	case record == nil:
		return notASingleton(stored.Owner)
	}
	return r.add(ctx, record, a)
}

func notASingleton(owner artifact.Owner) error {
	return diag.Errorf(diag.SingletonShared, "%s was deployed as an instance of its own, so it cannot be a singleton", owner).
		Fix("Delete that instance, or give the singleton another key.")
}

func (r Registry) add(ctx context.Context, record *Record, a Applicant) error {
	if ref, onKRO := a.Plan.GraphRef(); onKRO {
		// Whoever may change the singleton's RGD must be able to change the spec with it.
		rgd, err := r.Client.GetManaged(ctx, ref)
		if err != nil {
			return err
		}
		annotations, _ := ownership.Read(rgd) // the composition's own apply reports damage
		record.Holders = record.Holders.PreferCreator(annotations.Holders.Creator)
	}
	holder := ownership.Holder{Composition: a.Owner.Composition, Token: a.Token, Node: a.Node}
	if differences := record.Join(a.Owner.ID(), holder, a.Spec); differences != nil {
		return artifact.SingletonMismatch(a.Plan.Owner.String(), record.Holders.Creator, differences)
	}
	return nil
}

// create stores the inventory of a new singleton, with no objects yet and one holder.
func (r Registry) create(ctx context.Context, a Applicant) error {
	var record Record
	if err := r.add(ctx, &record, a); err != nil {
		return err
	}
	_, err := r.Store.Create(ctx, artifact.Inventory{
		Owner: a.Plan.Owner, Target: a.Spec.Target, Host: a.Host, Token: inventory.NewToken(), Phase: artifact.PhaseIncomplete,
	}, map[string]string{Annotation: record.encode()})
	return err
}

// Leave takes an instance off a singleton, and deletes that after the last. It
// says why the singleton stays, or nothing if it is gone.
func (r Registry) Leave(ctx context.Context, entry artifact.Entry, owner artifact.Owner, token string, reporter *report.Reporter) (string, error) {
	stored, record, err := r.update(cluster.Because(ctx, owner.String()+" leaves the singleton"), entry.AsOwner(), func(record *Record) error {
		record.Holders = record.Holders.Without(owner.ID(), token)
		return nil
	})
	switch {
	case err != nil:
		return "", err
	case stored == nil:
		return r.explainMissing(ctx, entry, reporter)
	case record == nil:
		return "it is now an instance of its own", nil
	case !record.Closed():
		return "it is still used by " + strings.Join(record.Holders.IDs(), ", "), nil
	}
	return "", r.delete(ctx, stored, entry.Node, reporter)
}

// Retain gives some objects of a singleton the deletion policy retain. It does so for any
// holder, as two that leave together cannot tell which is the last.
func (r Registry) Retain(ctx context.Context, singleton artifact.Owner, isRetained func(artifact.Entry) bool) error {
	ctx = cluster.Because(ctx, "the plan retains objects of the singleton")
	return retry.While(ctx, retry.Forever, inventory.IsChanged, func() error {
		stored, err := r.Store.Reread(ctx, singleton)
		if stored == nil || !slices.ContainsFunc(stored.Entries, isRetained) {
			return err
		}
		edited := stored.Inventory
		edited.Entries = slices.Clone(edited.Entries)
		for i, entry := range edited.Entries {
			if isRetained(entry) {
				edited.Entries[i].Lifecycle.Deletion = policy.Retain
			}
		}
		_, err = r.Store.Update(ctx, stored, edited)
		return err
	})
}

// explainMissing tells a singleton that is gone from one whose inventory someone deleted.
func (r Registry) explainMissing(ctx context.Context, entry artifact.Entry, reporter *report.Reporter) (string, error) {
	found, err := r.Store.Recover(ctx, entry.AsOwner(), "", nil)
	if err != nil || len(found.Entries)+len(found.Unproven) == 0 {
		return "", err
	}
	reporter.Add(diag.Warningf(diag.InventoryLost, "the singleton %s was kept: its inventory was deleted, so nothing shows who else uses it", entry.Ref).
		On(entry.Node, "").Fix("Apply any instance that uses it to restore the inventory. If there is none, run `typekro delete KIND/NAME -n typekro-singletons --force`."))
	return "nothing shows that it is unused", nil
}

// delete removes a singleton whose record is closed. Several runs may do so at once, and late.
func (r Registry) delete(ctx context.Context, stored *inventory.Stored, node string, reporter *report.Reporter) error {
	problems := r.Delete(ctx, stored, reporter.ProgressOf(node))
	if problems.Has(diag.InventoryChanged) {
		return nil // another run has finished the deletion
	}
	return reporter.AddFrom(node, problems)
}

// Transfer gives an instance's hold on a singleton a new token, if it has one of the former ones.
func (r Registry) Transfer(ctx context.Context, entry artifact.Entry, owner artifact.Owner, token string, former []string) error {
	_, _, err := r.update(ctx, entry.AsOwner(), func(record *Record) error {
		record.Holders, _ = record.Holders.Transferred(owner.ID(), token, former)
		return nil
	})
	return err
}

// update stores what change makes of a singleton's record, and starts over if
// another run wrote first. A record that is closed or missing is not changed.
func (r Registry) update(ctx context.Context, singleton artifact.Owner, change func(*Record) error) (stored *inventory.Stored, record *Record, err error) {
	// A conflict means that another run got through, so together the runs always make progress.
	err = retry.While(ctx, retry.Forever, retry.IsConflict, func() (err error) {
		stored, err = r.Store.Reread(ctx, singleton)
		if err != nil {
			return err
		}
		record, err = RecordOf(stored)
		if record == nil || record.Closed() {
			return err
		}
		before := record.encode()
		if err := change(record); err != nil || record.encode() == before {
			return err
		}
		patch := expr.Keys("metadata", "annotations", Annotation).Set(nil, record.encode())
		_, err = r.Client.PatchUnchanged(ctx, stored.ConfigMap, patch, cluster.WriteOptions{})
		return err
	})
	return stored, record, err
}
