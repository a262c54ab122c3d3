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

// settle deletes an entry's object, or decides to keep it.
func (d *deletion) settle(ctx context.Context, t *task) error {
	switch {
	case t.Role == artifact.RoleGraphChild:
		return d.awaitChild(ctx, t)
	case t.Role == artifact.RoleSingletonOwner:
		return d.leaveSingleton(ctx, t)
	case t.live == nil:
		return d.settleAbsent(ctx, t)
	case t.Role == artifact.RoleGeneratedCRD:
		return d.settleGeneratedCRD(ctx, t)
	case slices.ContainsFunc(d.Staying, func(e artifact.Entry) bool { return e.Written.UID == cluster.UID(t.live) }):
		// One object has two names if its scope was declared wrongly, or two groups serve it.
		t.kept = &retention{artifact.RetainedSuperseded, "it is still wanted, under another name"}
		return nil
	}
	verdict, err := d.classify(t)
	switch {
	case err != nil:
		return err
	case verdict.MayDelete():
		return d.removeUnlessNeeded(ctx, t, verdict)
	case verdict.Relation != ownership.Owned:
		t.kept = d.whyNotOurs(verdict)
		return nil
	case len(verdict.Others) > 0:
		return d.keep(ctx, t, d.claimOn(t).ForLeaving(verdict).Patch(), &retention{artifact.RetainedInUse, "it is still used by " + strings.Join(verdict.Others, ", ")})
	}
	return d.keep(ctx, t, ownership.ReleasePatch(t.live, d.Owner), &retention{artifact.RetainedByPolicy, `its deletion policy is "retain"`})
}

func (d *deletion) removeUnlessNeeded(ctx context.Context, t *task, verdict ownership.Verdict) error {
	if cluster.IsTerminating(t.live) {
		return d.remove(ctx, t) // it is too late to keep it
	}
	kept, err := d.reasonToKeep(ctx, t, verdict)
	switch {
	case err != nil:
		return err
	case kept != nil:
		return d.keep(ctx, t, ownership.ReleasePatch(t.live, d.Owner), kept)
	}
	return d.remove(ctx, t)
}

// settleAbsent tells an object that is gone from one that cannot be seen, as its kind is not served.
func (d *deletion) settleAbsent(ctx context.Context, t *task) error {
	crd, err := findUnservedCRD(ctx, d.client, t.Ref)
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
	return d.awaitRemoval(ctx, t)
}

func (d *deletion) leaveSingleton(ctx context.Context, t *task) error {
	if err := d.Before(ctx); err != nil {
		return err
	}
	reason, err := d.Leave(ctx, t.Entry)
	t.gone = err == nil && reason == ""
	if reason != "" {
		t.kept = &retention{artifact.RetainedInUse, reason}
	}
	return err
}

// reasonToKeep applies the deletion policy, then the rules of kinds that hold other objects.
func (d *deletion) reasonToKeep(ctx context.Context, t *task, verdict ownership.Verdict) (*retention, error) {
	switch verdict.Deletion {
	case policy.Delete:
	case policy.DeleteWhenUnused:
		if kept, err := d.proveUnused(ctx, t, verdict); kept != nil || err != nil {
			return kept, err
		}
	default:
		return nil, unproven(t.Ref, "its deletion policy %q is not known", t.Lifecycle.Deletion)
	}
	switch t.GroupKind() {
	case kinds.Namespace:
		return d.reasonToKeepNamespace(ctx, t, verdict)
	case kinds.CRD:
		return reasonToKeepCRD(ctx, d.client, t)
	case kinds.RGD:
		return nil, requireNoInstances(ctx, d.client, t)
	}
	return nil, nil
}

// remove deletes the object as it was last seen, and waits for it and its descendants.
func (d *deletion) remove(ctx context.Context, t *task) error {
	if t.descendants == nil {
		t.descendants = descendantsOf(t.live)
	}
	if err := t.descendants.refresh(ctx, d); err != nil {
		return err
	}
	if !cluster.IsTerminating(t.live) {
		if err := d.Before(ctx); err != nil {
			return err
		}
		options := cluster.Unchanged(t.live)
		options.Propagation = t.descendants.propagation()
		result, err := d.client.Delete(ctx, t.Ref, options)
		if err != nil {
			return err
		}
		d.deletedUIDs.Store(options.UID, true)
		t.live = result.Object
	}
	return d.awaitRemoval(ctx, t)
}

func (d *deletion) awaitRemoval(ctx context.Context, t *task) error {
	if t.live != nil {
		d.deletedUIDs.Store(cluster.UID(t.live), true)
		if err := awaitGone(ctx, d.client, &t.live); err != nil {
			return err
		}
	}
	if t.descendants != nil {
		if err := t.descendants.await(ctx, d); err != nil {
			return err
		}
	}
	t.gone = true
	return nil
}

// awaitGone waits until no object has this one's UID, and keeps it up to date meanwhile.
func awaitGone(ctx context.Context, client *cluster.Client, object *cluster.Object) error {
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
		if err := awaitGone(ctx, client, &objects[i]); err != nil {
			return &waiting{objects: objects[i:], cause: err}
		}
	}
	return nil
}
