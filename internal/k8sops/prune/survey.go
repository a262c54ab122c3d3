package prune

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// survey reads every object, and frees those that may stay from owners that
// will go. It reports whether it is safe to delete anything.
func (d *deletion) survey(ctx context.Context) bool {
	each(d.tasks, func(t *task) {
		t.failure = d.read(ctx, t)
		if t.Role == artifact.RoleApplication && ownership.IsKROChild(t.live, d.Owner) {
			t.Role = artifact.RoleGraphChild // the target was changing, and KRO has it already
		}
		switch {
		case t.failure != nil:
		case t.Role == artifact.RoleGraphChild:
			t.failure = d.traceChild(ctx, t)
		case d.mayOutliveOwner(t):
			t.failure = d.untilCurrent(ctx, t, d.detach)
		}
	})
	for _, t := range d.tasks {
		if t.failure != nil && d.mayOutliveOwner(t) {
			return false
		}
	}
	return true
}

// spareStaying frees the entries that stay from owners that will go, and reports
// whether it could.
func (d *deletion) spareStaying(ctx context.Context) bool {
	var staying []*task
	for _, entry := range d.Staying {
		t := &task{Entry: entry, staying: true}
		if len(d.tasks) > 0 && concernsUs(entry) && !t.WrittenByKRO() && d.byKey[entry.Key()] == nil {
			staying = append(staying, t)
		}
	}
	each(staying, func(t *task) {
		t.failure = d.read(ctx, t)
		if t.failure == nil {
			t.failure = d.untilCurrent(ctx, t, d.detach)
		}
	})
	failed := slices.DeleteFunc(staying, func(t *task) bool { return t.failure == nil })
	d.tasks = append(d.tasks, failed...)
	return len(failed) == 0
}

func (d *deletion) mayOutliveOwner(t *task) bool {
	if t.WrittenByKRO() {
		return false
	}
	verdict, _ := d.classify(t)
	return t.live != nil && !verdict.MayDelete() || verdict.Deletion != policy.Delete || t.Lifecycle.Sharing == policy.Shareable ||
		t.GroupKind() == kinds.Namespace || t.GroupKind() == kinds.CRD
}

func (d *deletion) read(ctx context.Context, t *task) error {
	if t.Role == artifact.RoleSingletonOwner {
		return nil
	}
	get := d.client.GetManaged
	if t.WrittenByKRO() {
		get = d.client.Get
	}
	live, err := get(ctx, t.Ref)
	switch {
	case err == nil:
		t.live = live
	case t.Role == artifact.RoleGraphChild && cluster.Is(err, cluster.Forbidden):
		// Who may not see a child has the word of KRO's finalizer that it is gone.
		return nil
	}
	return err
}

// detach removes the references to owners of ours, through which the garbage
// collector would take an object that is meant to stay.
func (d *deletion) detach(ctx context.Context, t *task) error {
	references := cluster.Meta(t.live).GetOwnerReferences()
	if len(references) == 0 {
		return nil
	}
	verdict, err := d.classify(t)
	if err != nil {
		return err
	}
	endangers := d.endangers
	if verdict.Relation != ownership.Owned {
		endangers = d.deletesOwner // someone else's object is changed only to save it
	}
	var remaining []metav1.OwnerReference
	for _, reference := range references {
		drop, err := endangers(ctx, t, reference)
		if err != nil {
			return err
		}
		if !drop {
			remaining = append(remaining, reference)
		}
	}
	if len(remaining) == len(references) {
		return nil
	}
	return d.patch(cluster.Because(ctx, "it is to outlive an owner"), t, expr.Keys("metadata", "ownerReferences").Set(nil, remaining))
}

// endangers reports whether the owner is ours, and would take the object against its deletion policy.
func (d *deletion) endangers(ctx context.Context, t *task, reference metav1.OwnerReference) (bool, error) {
	ref := ownerRef(t.live, reference)
	if d.taskOf(ref) != nil {
		return true, nil
	}
	if t.staying || t.Lifecycle.UnusedEvidence == policy.OwnerReferences {
		return false, nil // it is meant to keep an owner that stays
	}
	owner, err := d.client.Get(ctx, ref)
	if cluster.Is(err, cluster.Forbidden) {
		return false, nil // we may read what we wrote
	}
	return d.owns(owner), err
}

// deletesOwner reports whether this run is about to delete the owner.
func (d *deletion) deletesOwner(ctx context.Context, t *task, reference metav1.OwnerReference) (bool, error) {
	listed := d.taskOf(ownerRef(t.live, reference))
	if listed == nil {
		return false, nil
	}
	owner, err := d.client.Get(ctx, listed.Ref)
	return d.claimOn(listed).WouldDelete(owner), err
}

// taskOf finds the task of an owner, which may be cluster-scoped.
func (d *deletion) taskOf(owner artifact.Ref) *task {
	clusterScoped := owner
	clusterScoped.Namespace = ""
	return cmp.Or(d.byKey[owner.Key()], d.byKey[clusterScoped.Key()])
}
