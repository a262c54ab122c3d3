package write

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// recreate deletes an object whose named fields cannot be changed in place, and creates it again, if all allow that.
func (w writer) recreate(ctx context.Context, live cluster.Object, held holding, names string) error {
	if remedy := w.whyNotRecreate(live, held); remedy != (diag.Text{}) {
		return errImmutable(names, w.Entry.Ref).Fix("%s", remedy)
	}
	if err := w.approve(changes.Replace); err != nil {
		return err
	}
	if err := w.checkSuccessor(ctx); err != nil {
		return err
	}
	if w.Mode != Real {
		w.out.Warnings.Add(diag.Warningf(diag.ImmutableField, "%s will be deleted and recreated, as %s cannot be changed in place", w.Entry.Ref, names))
		w.out.Effect, w.out.After = report.Recreated, w.Declared.Object()
		return nil
	}
	if err := w.remove(ctx, live, held); err != nil {
		return err
	}
	return w.create(ctx, report.Recreated)
}

// remove first gives the object our token, without which nothing is deleted.
func (w writer) remove(ctx context.Context, live cluster.Object, held holding) error {
	if held.Relation != ownership.Owned {
		if _, err := w.patch(ctx, live, held.stamp(live)); err != nil {
			return err
		}
	}
	if err := w.before(ctx); err != nil {
		return err
	}
	w.out.MayHaveDeleted = true
	return w.Remove()
}

// checkSuccessor finds out, while the object is still there, whether the server would refuse the new
// one. A refusal may also be due to the old one, which holds the name, its ports and its share of a quota.
func (w writer) checkSuccessor(ctx context.Context) error {
	object := w.newObject()
	if !w.sends(object) {
		return nil
	}
	_, err := w.tryCreate(ctx, object)
	refused := cluster.Is(err, cluster.Invalid, cluster.AdmissionRefused, cluster.Forbidden, cluster.WebhookNotReady, cluster.NamespaceTerminating)
	if !refused || cluster.ExceedsQuota(err) || cluster.IsAllocated(err) {
		return nil
	}
	return err
}

var pvcRetention = expr.Keys("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")

// whyNotRecreate gives the remedy for an object that may not be recreated, or the zero Text if it may.
func (r Request) whyNotRecreate(live cluster.Object, held holding) diag.Text {
	const undo = "Undo the change, or give the object a new name. "
	kind, lifecycle := r.Entry.GroupKind(), r.Entry.Lifecycle
	whenDeleted, _ := pvcRetention.Get(live)
	switch {
	case changes.IsNeverRecreated(r.Entry.Role, kind):
		return diag.Textf(undo + "It is never recreated, as its data would be lost, or other objects would go with it.")
	case kind == kinds.StatefulSet && whenDeleted == "Delete":
		return diag.Textf(undo+"Its PersistentVolumeClaims would be deleted with it. To have it recreated, first apply with %s = %q.", pvcRetention, "Retain")
	case held.Deletion == policy.Retain, !lifecycle.AllowsRecreate():
		return diag.Textf(undo + "Its lifecycle does not allow recreating it.")
	case len(held.Others) > 0:
		return diag.Textf(undo + "It is not recreated while others use it.")
	case held.standing == takenOver:
		return diag.Textf("Adopt the object with the values that it has, and change them in a second apply.")
	case r.Policy.ImmutableFieldPolicy != policy.ImmutableRecreate:
		return diag.Textf(undo+"To have it deleted and recreated, with the loss of what it holds, %s.", diag.Text{
			Provider: `set immutable_field_policy = "recreate" for it in apply_overrides`,
			CLI:      "give --apply-override " + r.Entry.Node + ".immutable_field_policy=recreate",
		})
	}
	return diag.Text{}
}
