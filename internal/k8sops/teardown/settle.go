package teardown

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// settle deletes an entry's object, or decides to keep it.
func (r *run) settle(ctx context.Context, t *task) error {
	switch {
	case t.Role == artifact.RoleGraphChild:
		return r.awaitChild(ctx, t)
	case t.Role == artifact.RoleSingletonOwner:
		return r.leaveSingleton(ctx, t)
	case t.live == nil:
		return r.awaitRemoval(ctx, t)
	case t.Role == artifact.RoleGeneratedCRD:
		return r.settleGeneratedCRD(ctx, t)
	case slices.ContainsFunc(r.Staying, func(e artifact.Entry) bool { return e.Written.UID == cluster.UID(t.live) }):
		// One object has two names if its scope was declared wrongly, or two groups serve it.
		t.kept = &retention{artifact.RetainedSuperseded, "it is still wanted, under another name"}
		return nil
	}
	claim, err := r.claimOn(t.live)
	switch {
	case err != nil:
		return err
	case !claim.ours:
		t.kept = r.whyNotOurs(t.live)
		return nil
	case len(claim.others) > 0:
		return r.leaveToOthers(ctx, t, claim)
	case terminating(t.live) && t.Lifecycle.Deletion != policy.Retain:
		return r.remove(ctx, t)
	}
	kept, err := r.reasonToKeep(ctx, t, claim)
	switch {
	case err != nil:
		return err
	case kept != nil:
		return r.release(ctx, t, kept)
	}
	return r.remove(ctx, t)
}

func (r *run) leaveSingleton(ctx context.Context, t *task) error {
	reason, err := r.Leave(ctx, t.Entry)
	if t.gone = err == nil && reason == ""; reason != "" {
		t.kept = &retention{artifact.RetainedInUse, reason}
	}
	return err
}

// reasonToKeep applies the contract, then the rules of kinds that hold other objects.
func (r *run) reasonToKeep(ctx context.Context, t *task, claim claim) (*retention, error) {
	switch t.Lifecycle.Deletion {
	case policy.Delete:
	case policy.Retain:
		return &retention{artifact.RetainedByContract, `its deletion contract is "retain"`}, nil
	case policy.DeleteWhenUnused:
		if kept, err := r.proveUnused(ctx, t, claim); kept != nil || err != nil {
			return kept, err
		}
	default:
		return nil, unproven(t.Ref, "its deletion contract %q is not known", t.Lifecycle.Deletion)
	}
	switch t.GroupKind() {
	case kinds.Namespace:
		return r.reasonToKeepNamespace(ctx, t)
	case kinds.CRD:
		return r.reasonToKeepCRD(ctx, t)
	case kinds.RGD:
		return nil, r.requireNoInstances(ctx, t)
	}
	return nil, nil
}

// remove deletes the object as it was last seen, and waits for it and its descendants.
func (r *run) remove(ctx context.Context, t *task) error {
	if t.family == nil {
		t.family = familyOf(t.live)
	}
	if err := t.family.refresh(ctx, r); err != nil {
		return err
	}
	if !terminating(t.live) {
		options := preconditions(t.live)
		options.Propagation = t.family.propagation()
		result, err := r.client.Delete(ctx, t.Ref, options)
		if err != nil {
			return err
		}
		r.doomed.Store(options.UID, true)
		t.live = result.Object
	}
	return r.awaitRemoval(ctx, t)
}

func (r *run) awaitRemoval(ctx context.Context, t *task) error {
	if t.live != nil {
		r.doomed.Store(cluster.UID(t.live), true)
		if err := r.awaitGone(ctx, &t.live); err != nil {
			return err
		}
	}
	if t.family != nil {
		if err := t.family.await(ctx, r); err != nil {
			return err
		}
	}
	t.gone = true
	return nil
}

// awaitGone waits until no object has this one's UID, and keeps it up to date meanwhile.
func (r *run) awaitGone(ctx context.Context, object *cluster.Object) error {
	uid := cluster.UID(*object)
	return r.client.Await(ctx, artifact.RefOf(*object), func(live cluster.Object) (bool, error) {
		if cluster.UID(live) != uid {
			live = nil
		}
		*object = live
		return live == nil, nil
	})
}

// awaitAll waits for objects that others are deleting, and names those that are late.
func (r *run) awaitAll(ctx context.Context, objects []cluster.Object) error {
	for i := range objects {
		if err := r.awaitGone(ctx, &objects[i]); err != nil {
			return &waiting{objects: objects[i:], cause: err}
		}
	}
	return nil
}

func preconditions(object cluster.Object) cluster.DeleteOptions {
	return cluster.DeleteOptions{UID: cluster.UID(object), ResourceVersion: cluster.Meta(object).GetResourceVersion()}
}

func terminating(object cluster.Object) bool {
	return cluster.Meta(object).GetDeletionTimestamp() != nil
}
