package prune

import (
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// settler decides whether each object is deleted or kept.
type settler struct {
	instance
	remover    *remover
	namespaces namespaceCheck
	byKey      taskIndex
	// staying and leave are those of the Request.
	staying []artifact.Entry
	leave   func(context.Context, artifact.Entry) (string, error)
}

// settle deletes an entry's object, or decides to keep it.
func (s settler) settle(ctx context.Context, t *task) error {
	switch {
	case t.Role == artifact.RoleGraphChild:
		return s.awaitChild(ctx, t)
	case t.IsSingleton():
		return s.leaveSingleton(ctx, t)
	case t.live == nil:
		return s.settleAbsent(ctx, t)
	case t.Role == artifact.RoleGeneratedCRD:
		return s.settleGeneratedCRD(ctx, t)
	case slices.ContainsFunc(s.staying, func(e artifact.Entry) bool { return e.Written.UID == cluster.UID(t.live) }):
		// One object has two names if its scope was declared wrongly, or two groups serve it.
		t.kept = &retention{artifact.RetainedSuperseded, "it is still wanted, under another name"}
		return nil
	}
	verdict, err := s.classify(t)
	switch {
	case err != nil:
		return err
	case verdict.MayDelete():
		return s.removeUnlessNeeded(ctx, t, verdict)
	case verdict.Relation != ownership.Owned:
		t.kept = s.whyNotOurs(verdict)
		return nil
	case len(verdict.Others) > 0:
		return s.keep(ctx, t, s.claimOn(t).ForLeaving(verdict).Patch(), &retention{artifact.RetainedInUse, "it is still used by " + strings.Join(verdict.Others, ", ")})
	}
	return s.keep(ctx, t, ownership.ReleasePatch(t.live, s.owner), &retention{artifact.RetainedByPolicy, `its deletion policy is "retain"`})
}

func (s settler) removeUnlessNeeded(ctx context.Context, t *task, verdict ownership.Verdict) error {
	if cluster.IsTerminating(t.live) {
		return s.remover.remove(ctx, t) // it is too late to keep it
	}
	kept, err := s.reasonToKeep(ctx, t, verdict)
	switch {
	case err != nil:
		return err
	case kept != nil:
		return s.keep(ctx, t, ownership.ReleasePatch(t.live, s.owner), kept)
	}
	return s.remover.remove(ctx, t)
}

// settleAbsent tells an object that is gone from one that cannot be seen, as its kind is not served.
func (s settler) settleAbsent(ctx context.Context, t *task) error {
	crd, err := findUnservedCRD(ctx, s.client, t.Ref)
	switch {
	case cluster.Is(err, cluster.Forbidden):
		t.kept = &retention{artifact.RetainedKindNotServed, "its kind is not served, and without permission to read CustomResourceDefinitions nothing shows whether it is still stored"}
		return nil
	case err != nil:
		return err
	case crd != nil:
		return diag.Errorf(diag.KindMissing, "%s could not be deleted: %s serves no version, and may still store it", t.Ref, artifact.RefOf(crd)).
			Fix("Set served: true on one of its versions, then try again.")
	}
	return s.remover.awaitRemoval(ctx, t)
}

func (s settler) leaveSingleton(ctx context.Context, t *task) error {
	if err := s.before(ctx); err != nil {
		return err
	}
	reason, err := s.leave(ctx, t.Entry)
	t.gone = err == nil && reason == ""
	if reason != "" {
		t.kept = &retention{artifact.RetainedInUse, reason}
	}
	return err
}

// reasonToKeep applies the deletion policy, then the rules of kinds that hold other objects.
func (s settler) reasonToKeep(ctx context.Context, t *task, verdict ownership.Verdict) (*retention, error) {
	switch verdict.Deletion {
	case policy.Delete:
	case policy.DeleteWhenUnused:
		if kept, err := proveUnused(ctx, s.client, t, verdict); kept != nil || err != nil {
			return kept, err
		}
	default:
		return nil, unproven(t.Ref, "its deletion policy %q is not known", t.Lifecycle.Deletion)
	}
	switch t.GroupKind() {
	case kinds.Namespace:
		return s.namespaces.reasonToKeep(ctx, t, verdict)
	case kinds.CRD:
		return reasonToKeepCRD(ctx, s.client, t)
	case kinds.RGD:
		return nil, requireNoInstances(ctx, s.client, t)
	}
	return nil, nil
}
