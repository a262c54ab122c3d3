package prune

import (
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// instance reads, classifies and patches objects in the name of the instance whose entries they are.
type instance struct {
	client *cluster.Client
	owner  artifact.Owner
	token  string
	// before is Request.Before.
	before func(context.Context) error
}

func (i instance) read(ctx context.Context, t *task) error {
	if t.Role == artifact.RoleSingletonOwner {
		return nil
	}
	get := i.client.GetManaged
	if t.WrittenByKRO() {
		get = i.client.Get
	}
	live, err := get(ctx, t.Ref)
	switch {
	case err == nil:
		t.live = live
	case IsHiddenChild(t.Entry, err):
		return nil
	}
	return err
}

func (i instance) claimOn(t *task) ownership.Claim {
	return ownership.Claim{Owner: i.owner, Token: i.token, Entry: t.Entry, Recorded: true}
}

// classify applies the ownership rule to a task's object.
func (i instance) classify(t *task) (ownership.Verdict, error) {
	verdict, err := ownership.Classify(t.live, i.claimOn(t))
	if problem, ok := errors.AsType[diag.Diagnostic](err); ok {
		problem.Code = diag.OwnershipUnproven
		return verdict, problem
	}
	return verdict, err
}

// owns applies the ownership rule to an object that is not one of the entries.
func (i instance) owns(object cluster.Object) bool {
	verdict, _ := ownership.Classify(object, ownership.Claim{Owner: i.owner, Token: i.token, Recorded: true})
	return verdict.Relation == ownership.Owned
}

func (i instance) whyNotOurs(verdict ownership.Verdict) *retention {
	switch {
	case verdict.Relation == ownership.OtherToken:
		return &retention{artifact.RetainedSuperseded, "a newer create of " + i.owner.String() + " has taken it over"}
	case verdict.Relation == ownership.Released:
		return &retention{artifact.RetainedByPolicy, "an earlier run released it"}
	case verdict.Live.ListsHolders:
		return &retention{artifact.RetainedInUse, "others use it"}
	case verdict.Relation == ownership.Foreign:
		return &retention{artifact.RetainedNotOurs, "it now belongs to " + verdict.Holder}
	}
	return &retention{artifact.RetainedNotOurs, "it does not have the ownership annotations of " + i.owner.String()}
}

// keep patches an object that stays, and records why it does.
func (i instance) keep(ctx context.Context, t *task, patch map[string]any, kept *retention) error {
	if err := i.patch(cluster.Because(ctx, "it is kept: "+kept.reason), t, patch); err != nil {
		return err
	}
	t.kept = kept
	return nil
}

// patch changes the object only if it is as it was last seen.
func (i instance) patch(ctx context.Context, t *task, patch map[string]any) error {
	if err := i.before(ctx); err != nil {
		return err
	}
	patched, err := i.client.PatchUnchanged(ctx, t.live, patch, cluster.WriteOptions{})
	if err == nil {
		t.live = patched
	}
	return err
}

// untilCurrent runs a step that writes with preconditions. It is repeated while a webhook is down.
// After a conflict it starts over from the object as it is now, ownership check included.
func (i instance) untilCurrent(ctx context.Context, t *task, step func(context.Context, *task) error) error {
	isWebhookDown := func(err error) bool { return cluster.Is(err, cluster.WebhookNotReady) }
	reread := func() (cluster.Object, error) { return i.client.Get(ctx, t.Ref) }
	return retry.While(ctx, retry.Forever, isWebhookDown, func() error {
		return retry.OnConflict(ctx, t.live, reread, func(live cluster.Object) error {
			t.live = live
			return step(ctx, t)
		})
	})
}

// IsHiddenChild reports whether a read of one of KRO's children was forbidden. Such a child counts as absent:
// who may not see it has the word of KRO's finalizer that it is gone.
func IsHiddenChild(entry artifact.Entry, err error) bool {
	return entry.Role == artifact.RoleGraphChild && cluster.Is(err, cluster.Forbidden)
}
