package k8sops

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

// followerPatience bounds the wait for a child, as admission may keep it from ever being as we compute it.
const followerPatience = 15 * time.Second

// awaitFollowers waits for the children that are computed from a singleton or a
// hoisted Namespace. A change of those shows in no generation and no digest, so
// the instance may still be Ready from before.
func (r *run) awaitFollowers(ctx context.Context, instance *node, outer []*node) error {
	_, children := newGraph(r.plan, outer...).split()
	follows := followers(outer, children)
	if len(follows) == 0 {
		return nil
	}
	patient, cancel := context.WithTimeout(ctx, followerPatience)
	defer cancel()
	behind := walk(patient, children, func(ctx context.Context, n *node) error {
		if follows[n.ID] {
			return r.shadow(ctx, n, r.awaitFollower)
		}
		return r.shadow(ctx, n, r.readObject)
	})
	// If KRO has been refused, or has more to do, it says so by now.
	objects, _ := instance.snapshot()
	now, err := r.client.Get(ctx, artifact.RefOf(objects[0]))
	if now == nil {
		return err
	}
	instance.updateOne(0, now)
	if err := r.awaitInstance(ctx, instance); err != nil {
		return err
	}
	for _, f := range behind {
		if stalled, ok := errors.AsType[*stall](f.err); ok && follows[f.node.ID] && patient.Err() != nil {
			r.add(diag.Warningf(diag.UpdateUnconfirmed, "KRO reports the instance ready, but %s", stalled.what).On(f.node.ID, "").
				Fix("That is expected if admission changes the object. Otherwise, see that KRO is running."))
		}
	}
	return nil
}

// followers holds the ids of the children that read more than the name of an outer node, directly or not.
func followers(outer, children []*node) map[string]bool {
	follows := map[string]bool{}
	for _, n := range children {
		for _, reference := range expr.List(n.Inputs()...).References() {
			isOuter := slices.ContainsFunc(outer, func(producer *node) bool { return producer.ID == reference.Root })
			if follows[reference.Root] || isOuter && !slices.Equal(reference.Path, namePath) {
				follows[n.ID] = true
			}
		}
	}
	return follows
}

// awaitFollower is awaitUpdated, and for labels and annotations too.
func (r *run) awaitFollower(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	desired, _ = expr.Keys("metadata", "labels", artifact.KROManagedByLabel).Remove(desired).(cluster.Object)
	declared := declare(n.Resource, desired)
	return r.awaitChild(ctx, n, declared, func(child cluster.Object) bool {
		return len(fields.Changes(child, declared.Applied(kroManager, child))) == 0
	})
}
