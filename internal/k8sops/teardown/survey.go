package teardown

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// survey reads every object, and frees those that may stay from owners that
// will go. It reports whether it is safe to delete anything.
func (r *run) survey(ctx context.Context) bool {
	each(r.tasks, func(t *task) {
		switch t.failure = r.read(ctx, t); {
		case t.failure != nil:
		case t.Role == artifact.RoleGraphChild:
			t.failure = r.traceChild(ctx, t)
		case t.mayOutliveOwner():
			t.failure = r.untilCurrent(ctx, t, r.detach)
		}
	})
	for _, t := range r.tasks {
		if t.failure != nil && t.mayOutliveOwner() {
			return false
		}
	}
	return true
}

// spareStaying frees the entries that stay from owners that will go, and reports
// whether it could.
func (r *run) spareStaying(ctx context.Context) bool {
	var staying []*task
	for _, entry := range r.Staying {
		t := &task{Entry: entry, staying: true}
		if len(r.tasks) > 0 && concernsUs(entry) && !t.WrittenByKRO() && r.byKey[entry.Key()] == nil {
			staying = append(staying, t)
		}
	}
	each(staying, func(t *task) {
		if t.failure = r.read(ctx, t); t.failure == nil {
			t.failure = r.untilCurrent(ctx, t, r.detach)
		}
	})
	failed := slices.DeleteFunc(staying, func(t *task) bool { return t.failure == nil })
	r.tasks = append(r.tasks, failed...)
	return len(failed) == 0
}

func (t *task) mayOutliveOwner() bool {
	if t.WrittenByKRO() {
		return false
	}
	return t.Lifecycle.Deletion != policy.Delete || t.Lifecycle.Sharing == policy.Shareable ||
		t.GroupKind() == kinds.Namespace || t.GroupKind() == kinds.CRD
}

func (r *run) read(ctx context.Context, t *task) error {
	if t.Role == artifact.RoleSingletonOwner {
		return nil
	}
	get := r.client.GetManaged
	if t.WrittenByKRO() {
		get = r.client.Get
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
func (r *run) detach(ctx context.Context, t *task) error {
	references := cluster.Meta(t.live).GetOwnerReferences()
	if len(references) == 0 {
		return nil
	}
	if claim, err := r.claimOn(t.live); err != nil || !claim.ours {
		return err
	}
	var remaining []metav1.OwnerReference
	for _, reference := range references {
		drop, err := r.endangers(ctx, t, reference)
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
	return r.patchMetadata(ctx, t, map[string]any{"ownerReferences": remaining})
}

// endangers reports whether the owner is ours, and would take the object against its contract.
func (r *run) endangers(ctx context.Context, t *task, reference metav1.OwnerReference) (bool, error) {
	ref := ownerRef(t.live, reference)
	clusterScoped := ref
	clusterScoped.Namespace = ""
	if r.byKey[ref.Key()] != nil || r.byKey[clusterScoped.Key()] != nil {
		return true, nil
	}
	if t.staying || t.Lifecycle.UnusedEvidence == policy.OwnerReferences {
		return false, nil // it is meant to keep an owner that stays
	}
	owner, err := r.client.Get(ctx, ref)
	if cluster.Is(err, cluster.Forbidden) {
		return false, nil // we may read what we wrote
	}
	return r.Token != "" && cluster.Meta(owner).GetAnnotations()[artifact.TokenAnnotation] == r.Token, err
}
