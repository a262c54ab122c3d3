package release

import (
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// instanceAnnotation says which instance ran a hook. As in Helm, a hook's object is in no inventory.
const instanceAnnotation = "charts.typekro.io/instance"

// makeRoom deletes an earlier object of a hook's name, if the hook needs that. It refuses one that is not the hook's to replace.
func (r Runner) makeRoom(ctx context.Context, hook Hook) error {
	return r.deleteIf(ctx, hook.ref(), func(live cluster.Object) (bool, error) {
		annotations := cluster.Meta(live).GetAnnotations()
		_, ranByAnInstance := annotations[instanceAnnotation]
		ranByHelm := !ranByAnInstance && annotations[policy.HelmHookAnnotation] != "" && ownership.IsUnclaimed(live)
		if !ranByHelm && !r.isOwnHook(live) {
			return false, errors.New("an object of that name exists, and is not a hook of this instance or of Helm's: if nothing needs that object, delete it")
		}
		// A Job that has run does not run again.
		return hook.deletes(beforeCreation) || runsToCompletion(hook.ref()), nil
	})
}

// deleteOwn deletes what one of the instance's hooks has left.
func (r Runner) deleteOwn(ctx context.Context, ref artifact.Ref) error {
	return r.deleteIf(ctx, ref, func(live cluster.Object) (bool, error) { return r.isOwnHook(live), nil })
}

// isOwnHook is false once an instance has adopted the object.
func (r Runner) isOwnHook(live cluster.Object) bool {
	return cluster.Meta(live).GetAnnotations()[instanceAnnotation] == r.Owner.ID() && ownership.IsUnclaimed(live)
}

// deleteIf deletes an object only as it was when it passed the test, and waits until it is gone.
func (r Runner) deleteIf(ctx context.Context, ref artifact.Ref, test func(live cluster.Object) (bool, error)) error {
	read := func() (cluster.Object, error) { return r.Client.Get(ctx, ref) }
	live, err := read()
	if err != nil {
		return err
	}
	return retry.OnConflict(ctx, live, read, func(live cluster.Object) error {
		if live == nil {
			return nil
		}
		if passes, err := test(live); !passes {
			return err
		}
		if err := r.Before(ctx); err != nil {
			return err
		}
		if _, err := r.Client.Delete(ctx, ref, cluster.Unchanged(live)); err != nil {
			return err
		}
		return prune.AwaitGone(ctx, r.Client, &live)
	})
}
