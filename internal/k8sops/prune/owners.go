package prune

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func ownerRef(object cluster.Object, reference metav1.OwnerReference) artifact.Ref {
	return artifact.Ref{APIVersion: reference.APIVersion, Kind: reference.Kind, Namespace: cluster.Meta(object).GetNamespace(), Name: reference.Name}
}

// findOwner gives the owner that a reference names, or nil if it is proven gone.
func findOwner(ctx context.Context, client *cluster.Client, object cluster.Object, reference metav1.OwnerReference) (cluster.Object, error) {
	// An owner whose kind is not served may come back with it.
	if _, err := client.ResolveAnyVersion(ctx, reference.APIVersion, reference.Kind); err != nil {
		return nil, err
	}
	owner, err := client.Get(ctx, ownerRef(object, reference))
	if cluster.UID(owner) != string(reference.UID) {
		return nil, err
	}
	return owner, nil
}

// detacher keeps the garbage collector from taking, along with a deleted owner, an object that is meant to stay.
type detacher struct {
	instance
	byKey taskIndex
}

func (d detacher) mayOutliveOwner(t *task) bool {
	if t.WrittenByKRO() {
		return false
	}
	verdict, _ := d.classify(t)
	return t.live != nil && !verdict.MayDelete() || verdict.Deletion != policy.Delete || t.Lifecycle.Sharing == policy.Shareable ||
		t.GroupKind() == kinds.Namespace || t.GroupKind() == kinds.CRD
}

// detach removes an object's references to owners of ours.
func (d detacher) detach(ctx context.Context, t *task) error {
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
func (d detacher) endangers(ctx context.Context, t *task, reference metav1.OwnerReference) (bool, error) {
	ref := ownerRef(t.live, reference)
	if d.byKey.ofOwner(ref) != nil {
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
func (d detacher) deletesOwner(ctx context.Context, t *task, reference metav1.OwnerReference) (bool, error) {
	listed := d.byKey.ofOwner(ownerRef(t.live, reference))
	if listed == nil {
		return false, nil
	}
	owner, err := d.client.Get(ctx, listed.Ref)
	return d.claimOn(listed).WouldDelete(owner), err
}
