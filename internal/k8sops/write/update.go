package write

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

var resourceVersion = expr.Keys("metadata", "resourceVersion")

func (w *writer) basis() fields.Basis {
	last := w.Entry.Written
	last.Manager = cmp.Or(last.Manager, w.Policy.FieldManager)
	return fields.Basis{Last: last, Cooperative: w.Entry.Lifecycle.Management == policy.Cooperative, AssumeLive: w.AssumeLive}
}

func (w *writer) update(ctx context.Context, live cluster.Object, standing standing) error {
	merged := w.Declared.Merge(live, w.basis())
	changes := fields.Changes(artifact.WithoutMarks(live), artifact.WithoutMarks(merged))
	if err := cmp.Or(w.agree(live, changes), w.checkMaker(live, changes)); err != nil {
		return err
	}
	merged = w.stamp(merged, live)
	effect := Updated
	if standing == takenOver {
		effect = Adopted
	}
	if w.Policy.Strategy == policy.CreateOnly {
		return w.markOnly(ctx, live, changes, effect)
	}
	if standing == takenOver && w.Mode != Real {
		w.out.Warnings.Add(w.adoptionNotice(changes))
	}
	last := w.Entry.Written
	movesOver := w.Policy.Strategy == policy.ServerSideApply && (last.Strategy != w.Policy.Strategy || last.Manager != w.Policy.FieldManager)
	if len(changes) == 0 && !movesOver && sameMarks(live, merged) {
		w.finish(Unchanged, live)
		return nil
	}
	updated, err := w.change(ctx, live, merged, standing)
	if immutable := w.immutableFields(live, merged, err); len(immutable) > 0 {
		return w.recreate(ctx, live, immutable, standing)
	}
	if err == nil {
		w.finish(effect, updated)
	}
	return err
}

func sameMarks(a, b cluster.Object) bool {
	return len(fields.Changes(cluster.Object{"metadata": a["metadata"]}, cluster.Object{"metadata": b["metadata"]})) == 0
}

func (w *writer) adoptionNotice(changes []expr.Path) diag.Diagnostic {
	what := "None of its fields changes."
	if w.Policy.ExistingResource == policy.ExistingReplace || w.Policy.Strategy == policy.Replace {
		what = "Its content is replaced."
	} else if len(changes) > 0 {
		what = "These fields change: " + artifact.Enumerate(changes) + "."
	}
	fate := fmt.Sprintf(" with the deletion contract %q", w.Entry.Lifecycle.Deletion)
	if kinds.IsNamespace(w.Entry.GroupKind()) {
		fate = ", but never deleted"
	}
	return diag.Warningf(diag.ObjectAdopted, "%s exists, and will be taken over%s", w.Entry.Ref, fate).Fix("%s", what)
}

// markOnly is create-only's update. The record stays that of the create.
func (w *writer) markOnly(ctx context.Context, live cluster.Object, changes []expr.Path, effect Effect) error {
	if len(changes) > 0 {
		w.out.Warnings.Add(diag.Warningf(diag.NotUpdated, `%s differs from its definition in %s, and the strategy "create-only" leaves it so`,
			w.Entry.Ref, artifact.Enumerate(changes)).Fix("Delete the object to have it made again, or choose another strategy."))
	}
	marked := w.stamp(live, live)
	if sameMarks(live, marked) {
		effect = Unchanged
	} else {
		var err error
		if live, err = w.patch(ctx, live, marked); err != nil {
			return err
		}
	}
	w.finish(effect, live)
	w.out.Entry.Written.Fields = w.Entry.Written.Fields
	return nil
}

// change sends the update in the way of the strategy.
func (w *writer) change(ctx context.Context, live, merged cluster.Object, standing standing) (cluster.Object, error) {
	switch {
	case w.Policy.Strategy == policy.Replace, standing == takenOver && w.Policy.ExistingResource == policy.ExistingReplace:
		replaced, err := w.replace(ctx, live)
		if !touchesImmutable(err) {
			return replaced, err
		}
		// What the server assigned, such as a claim's volume, cannot be taken away.
		// That must not cost the object its life: only a declared change may.
	case w.Policy.Strategy == policy.ServerSideApply:
		return w.serverSideApply(ctx, live, merged)
	}
	return w.patch(ctx, live, merged)
}

func (w *writer) patch(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	return w.send(merged, func(options cluster.WriteOptions) (cluster.Result, error) {
		kind, patch, err := w.patchBetween(live, merged)
		if err != nil {
			return cluster.Result{}, err
		}
		body, err := json.Marshal(resourceVersion.Set(patch, cluster.Meta(live).GetResourceVersion()))
		if err != nil {
			return cluster.Result{}, err
		}
		return w.client.Patch(ctx, w.Entry.Ref, kind, body, options)
	})
}

// patchBetween gives a merge patch for a kind that takes no strategic one, as kubectl does.
func (w *writer) patchBetween(live, merged cluster.Object) (types.PatchType, map[string]any, error) {
	if gvk := w.Entry.GroupVersionKind(); w.Policy.PatchType == policy.StrategicPatch && scheme.Scheme.Recognizes(gvk) {
		typed, err := scheme.Scheme.New(gvk)
		if err != nil {
			return "", nil, err
		}
		patch, err := strategicpatch.CreateTwoWayMergeMapPatch(live, merged, typed)
		return types.StrategicMergePatchType, patch, err
	}
	return types.MergePatchType, fields.MergePatch(live, merged), nil
}

// replace keeps the finalizers and owners, which protect more than the object's content.
func (w *writer) replace(ctx context.Context, live cluster.Object) (cluster.Object, error) {
	object := w.whole(live)
	kept := w.Declared.Merge(live, w.basis())
	for _, path := range []expr.Path{expr.Keys("metadata", "finalizers"), expr.Keys("metadata", "ownerReferences")} {
		if value, found := path.Get(kept); found {
			object = path.Set(object, value)
		}
	}
	if w.Entry.Role == artifact.RoleInstance {
		object = withKROMarks(object, kept)
	}
	return w.send(object, func(options cluster.WriteOptions) (cluster.Result, error) {
		return w.client.Update(ctx, object, options)
	})
}

// withKROMarks copies KRO's record of an instance's children, without which it could not delete them.
func withKROMarks(instance, from cluster.Object) cluster.Object {
	for field, entries := range map[string]map[string]string{"labels": cluster.Meta(from).GetLabels(), "annotations": cluster.Meta(from).GetAnnotations()} {
		for key, value := range entries {
			if artifact.IsKROMark(key) {
				instance = expr.Keys("metadata", field, key).Set(instance, value)
			}
		}
	}
	return instance
}

// whole gives the declared object as the successor of live.
func (w *writer) whole(live cluster.Object) cluster.Object {
	return resourceVersion.Set(w.stamp(w.Declared.Alone(live, w.basis()), live), cluster.Meta(live).GetResourceVersion())
}
