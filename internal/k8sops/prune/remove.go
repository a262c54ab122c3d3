package prune

import (
	"context"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// remover deletes objects, and waits for them and their descendants.
type remover struct {
	instance
	// deleted holds the UIDs of what this run deletes, and of their descendants.
	deleted sync.Map
}

func (r *remover) wasDeleted(uid string) bool {
	_, deleted := r.deleted.Load(uid)
	return deleted
}

// trace finds the descendants that a task's object has now.
func (r *remover) trace(ctx context.Context, t *task) error {
	if t.descendants == nil {
		t.descendants = descendantsOf(t.live)
	}
	err := t.descendants.refresh(ctx, r.client)
	for _, uid := range t.descendants.uids[1:] {
		r.deleted.Store(uid, true)
	}
	return err
}

// remove deletes the object as it was last seen.
func (r *remover) remove(ctx context.Context, t *task) error {
	if err := r.trace(ctx, t); err != nil {
		return err
	}
	if !cluster.IsTerminating(t.live) {
		if err := r.before(ctx); err != nil {
			return err
		}
		options := cluster.Unchanged(t.live)
		options.Propagation = t.descendants.propagation()
		result, err := r.client.Delete(ctx, t.Ref, options)
		if err != nil {
			return err
		}
		r.deleted.Store(options.UID, true)
		t.live = result.Object
	}
	return r.awaitRemoval(ctx, t)
}

// awaitRemoval waits until the object is gone, and the garbage collector has taken every descendant.
func (r *remover) awaitRemoval(ctx context.Context, t *task) error {
	if t.live != nil {
		r.deleted.Store(cluster.UID(t.live), true)
		if err := AwaitGone(ctx, r.client, &t.live); err != nil {
			return err
		}
	}
	for t.descendants != nil {
		if err := r.trace(ctx, t); err != nil {
			return err
		}
		if len(t.descendants.members) == 0 {
			break
		}
		if err := awaitAll(ctx, r.client, slices.Clone(t.descendants.members)); err != nil {
			return err
		}
	}
	t.gone = true
	return nil
}

// AwaitGone waits until no object has this one's UID, and keeps it up to date meanwhile.
func AwaitGone(ctx context.Context, client *cluster.Client, object *cluster.Object) error {
	uid := cluster.UID(*object)
	return client.Await(ctx, artifact.RefOf(*object), func(live cluster.Object) (bool, error) {
		if cluster.UID(live) != uid {
			live = nil
		}
		*object = live
		return live == nil, nil
	})
}

// awaitAll waits for objects that others are deleting, and names those that are late.
func awaitAll(ctx context.Context, client *cluster.Client, objects []cluster.Object) error {
	for i := range objects {
		if err := AwaitGone(ctx, client, &objects[i]); err != nil {
			return &waiting{objects: objects[i:], cause: err}
		}
	}
	return nil
}
