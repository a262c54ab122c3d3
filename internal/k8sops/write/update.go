package write

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

var resourceVersion = expr.Keys("metadata", "resourceVersion")

// basis says what the write of the object as it was read goes by.
func (w *writer) basis() fields.Basis {
	last, lifecycle := w.Entry.Written, w.Entry.Lifecycle
	last.Manager = cmp.Or(last.Manager, w.Policy.FieldManager)
	basis := fields.Basis{
		Last: last, Cooperative: lifecycle.Management == policy.Cooperative, AssumeLive: w.AssumeLive, Obstacles: w.obstacles,
		SoleWriter: w.Listed && w.verdict.Relation.IsHeld() && len(w.verdict.Others) == 0,
	}
	switch {
	case w.out.Entry.Adopted && lifecycle.Creation == policy.RequireExisting:
		basis.Origin = fields.Joined
	case w.out.Entry.Adopted:
		basis.Origin = fields.Adopted
	}
	// A plan shows what others have added only once the inventory says "replace".
	planned := last.Strategy == policy.Replace || (last.Strategy == "" && !basis.SoleWriter)
	basis.Exclusive = w.Policy.Strategy == policy.Replace && planned && !basis.Cooperative
	return basis
}

func (w *writer) update(ctx context.Context, live cluster.Object, standing standing) error {
	merged := w.Declared.Merge(live, w.basis())
	changes := fields.Changes(artifact.WithoutOurKeys(live), artifact.WithoutOurKeys(merged))
	if err := w.agree(changes); err != nil {
		return err
	}
	ctx = cluster.Because(ctx, "it differs in "+cmp.Or(artifact.Enumerate(changes), "its ownership metadata"))
	if standing == ours && w.runsAgain(live, changes) {
		return w.recreate(ctx, live, cmp.Or(artifact.Enumerate(changes), "the content"), standing)
	}
	effect := report.Updated
	if standing == takenOver {
		effect = report.Adopted
	}
	if w.Policy.Strategy == policy.CreateOnly {
		return w.annotateOnly(ctx, live, changes, effect)
	}
	if standing == takenOver && w.Mode != Real {
		w.out.Warnings.Add(w.adoptionNotice(changes))
	}
	merged, err := w.inServedVersions(ctx, w.Declared.WithOwnership(live, w.stamp(w.withoutHelmClaim(merged), live), w.basis()))
	if err != nil {
		return err
	}
	last := w.Entry.Written
	movesOver := w.Policy.Strategy == policy.ServerSideApply && (last.Strategy != w.Policy.Strategy || last.Manager != w.Policy.FieldManager)
	if len(changes) == 0 && !movesOver && sameMetadata(live, merged) {
		w.warnOfOthersFields(w.Declared.Check(live, live, w.basis()))
		w.finish(report.Unchanged, live)
		return nil
	}
	updated, err := w.change(ctx, live, merged, standing)
	if immutable := w.immutableFields(live, merged, err); len(immutable) > 0 {
		return w.recreate(ctx, live, strings.Join(immutable, ", "), standing)
	}
	if failsValidation(err) && !w.replaces(standing) {
		updated, err = w.displace(ctx, live, err)
	}
	if err == nil {
		updated, err = w.verify(ctx, live, updated, w.sends(merged))
	}
	if err == nil {
		w.finish(effect, updated)
	}
	return err
}

// inServedVersions returns an object whose managedFields name no version that its CRD has
// dropped. With one, the server refuses an apply, and forgets all managers at any other write.
func (w *writer) inServedVersions(ctx context.Context, object cluster.Object) (cluster.Object, error) {
	if kinds.Schema(w.Entry.GroupVersionKind()) != nil {
		return object, nil
	}
	var retired []string
	for _, version := range fields.ManagedVersions(object) {
		if version == object["apiVersion"] {
			continue
		}
		_, err := w.client.Resolve(ctx, version, w.Entry.Kind)
		if cluster.Is(err, cluster.KindNotServed) {
			retired = append(retired, version)
		} else if err != nil {
			return nil, err
		}
	}
	if len(retired) == 0 {
		return object, nil
	}
	return fields.WithoutVersions(object, retired), nil
}

func sameMetadata(a, b cluster.Object) bool {
	a, b = ownership.WithoutVersion(a), ownership.WithoutVersion(b)
	return len(fields.Changes(cluster.Object{"metadata": a["metadata"]}, cluster.Object{"metadata": b["metadata"]})) == 0
}

func (w *writer) adoptionNotice(changes []expr.Path) diag.Diagnostic {
	what := "None of its fields changes."
	if w.Policy.ExistingResource == policy.ExistingReplace || w.Policy.Strategy == policy.Replace {
		what = "Its content is replaced."
	} else if len(changes) > 0 {
		what = "These fields change: " + artifact.Enumerate(changes) + "."
	}
	fate := fmt.Sprintf(" with the deletion policy %q", w.Entry.Lifecycle.Deletion)
	if kinds.IsNamespace(w.Entry.GroupKind()) {
		fate = ", but never deleted"
	}
	return diag.Warningf(diag.ObjectAdopted, "%s exists, and will be taken over%s", w.Entry.Ref, fate).Fix("%s", what)
}

// annotateOnly is create-only's update. The record stays that of the create.
func (w *writer) annotateOnly(ctx context.Context, live cluster.Object, changes []expr.Path, effect report.Action) error {
	if len(changes) > 0 {
		w.out.Warnings.Add(diag.Warningf(diag.NotUpdated, `%s differs from its definition in %s, and the strategy "create-only" leaves it so`,
			w.Entry.Ref, artifact.Enumerate(changes)).Fix("Delete the object to have it recreated, or choose another strategy."))
	}
	marked, err := w.inServedVersions(ctx, w.stamp(live, live))
	switch {
	case err != nil:
	case sameMetadata(live, marked):
		effect = report.Unchanged
	default:
		live, err = w.patch(ctx, live, marked)
	}
	if err != nil {
		return err
	}
	w.finish(effect, live)
	w.out.Entry.Written.Fields = w.Entry.Written.Fields
	return nil
}

// change sends the update in the way of the strategy.
func (w *writer) change(ctx context.Context, live, merged cluster.Object, standing standing) (cluster.Object, error) {
	switch {
	case w.replaces(standing):
		return w.replaceMutable(ctx, live, merged)
	case w.Policy.Strategy == policy.ServerSideApply:
		return w.serverSideApply(ctx, live, merged)
	}
	return w.patch(ctx, live, merged)
}

func (w *writer) replaces(standing standing) bool {
	return w.Policy.Strategy == policy.Replace || (standing == takenOver && w.Policy.ExistingResource == policy.ExistingReplace)
}

// replaceMutable falls back to patches if the server or another manager has set an
// immutable field, such as a PVC's volume. Only a declared change may recreate an object.
func (w *writer) replaceMutable(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	updated, err := w.replace(ctx, live, merged)
	if touchesImmutable(err) {
		updated, err = w.patch(ctx, live, merged)
	}
	if basis := w.basis(); touchesImmutable(err) && basis.Exclusive {
		basis.Exclusive = false
		return w.patch(ctx, live, w.stamp(w.Declared.Merge(live, basis), live))
	}
	return updated, err
}

func (w *writer) patch(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	return w.send(merged, func(options cluster.WriteOptions) (cluster.Result, error) {
		return w.sendPatch(ctx, live, merged, options)
	})
}

func (w *writer) sendPatch(ctx context.Context, live, merged cluster.Object, options cluster.WriteOptions) (cluster.Result, error) {
	kind, patch, err := w.patchBetween(live, merged)
	if err != nil {
		return cluster.Result{}, err
	}
	body, err := json.Marshal(resourceVersion.Set(patch, cluster.Meta(live).GetResourceVersion()))
	if err != nil {
		return cluster.Result{}, err
	}
	return w.client.Patch(ctx, w.Entry.Ref, kind, body, options)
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
func (w *writer) replace(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	object := w.successor(w.Declared.Replacement(live, w.basis()), live)
	for _, path := range []expr.Path{expr.Keys("metadata", "finalizers"), expr.Keys("metadata", "ownerReferences"), fields.ManagedFields} {
		if value, found := path.Get(merged); found {
			object = path.Set(object, value)
		}
	}
	if w.Entry.Role == artifact.RoleInstance {
		object = withKROApplySet(object, merged)
	}
	return w.send(object, func(options cluster.WriteOptions) (cluster.Result, error) {
		return w.client.Update(ctx, object, options)
	})
}

// withKROApplySet copies KRO's record of an instance's children, without which it could not delete them.
func withKROApplySet(instance, from cluster.Object) cluster.Object {
	for field, entries := range map[string]map[string]string{"labels": cluster.Meta(from).GetLabels(), "annotations": cluster.Meta(from).GetAnnotations()} {
		for key, value := range entries {
			if artifact.IsKROKey(key) {
				instance = expr.Keys("metadata", field, key).Set(instance, value)
			}
		}
	}
	return instance
}

// successor readies a whole object to be written over live.
func (w *writer) successor(object, live cluster.Object) cluster.Object {
	return resourceVersion.Set(w.stamp(object, live), cluster.Meta(live).GetResourceVersion())
}
