package release

import (
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// beforeUninstall runs the pre-delete hooks, unless an earlier try has.
func (r Runner) beforeUninstall(ctx context.Context, ref artifact.Ref, record Record) error {
	if record.PreDeleteDone || len(For(policy.PreDelete, record.DeleteHooks)) == 0 {
		return nil
	}
	err := r.runDeleteHooks(ctx, policy.PreDelete, ref, record)
	if err != nil {
		return err
	}
	return r.markUninstalling(ctx, ref)
}

// markUninstalling makes a second try skip the pre-delete hooks, and an apply run the install hooks.
func (r Runner) markUninstalling(ctx context.Context, ref artifact.Ref) error {
	return write.Edit{Ref: ref, Before: r.Before, Patch: func(secret cluster.Object) (map[string]any, error) {
		record, err := recordIn(secret, r.Owner)
		if record == nil || record.PreDeleteDone {
			return nil, err
		}
		record.PreDeleteDone, record.Pending = true, Install
		return map[string]any{"stringData": record.Data()}, nil
	}}.Send(ctx, r.Client)
}

// afterUninstall runs the post-delete hooks, and deletes what earlier hooks have left.
func (r Runner) afterUninstall(ctx context.Context, ref artifact.Ref, record Record) error {
	err := r.markUninstalling(ctx, ref)
	if err != nil {
		return err
	}
	err = r.runDeleteHooks(ctx, policy.PostDelete, ref, record)
	if err != nil {
		return err
	}
	return r.deleteLeftovers(ctx, record.Leftovers)
}

// deleteDroppedHooks deletes what is left of the hooks that the chart no longer has.
func (r Runner) deleteDroppedHooks(ctx context.Context, earlier, now Record) error {
	return r.deleteLeftovers(ctx, now.dropped(earlier))
}

func (r Runner) deleteLeftovers(ctx context.Context, leftovers []artifact.Ref) error {
	for _, leftover := range leftovers {
		if !kinds.IsDisposableHook(leftover.GroupKind()) {
			continue
		}
		err := r.deleteOwn(ctx, leftover)
		if err != nil {
			return err
		}
	}
	return nil
}

func (r Runner) runDeleteHooks(ctx context.Context, event policy.HookEvent, ref artifact.Ref, record Record) error {
	err := r.Run(ctx, event, record.DeleteHooks)
	if problem, failed := errors.AsType[diag.Diagnostic](err); failed && problem.Code == diag.HookFailed {
		return problem.Fix("Look at its events and logs, and try again. To go on without the chart's delete hooks, delete %s.", ref)
	}
	return err
}
