package write

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// refusedAsImmutable gives the fields for which the server refused an update, if it had no other reason.
func refusedAsImmutable(err error) []string {
	refusal, ok := errors.AsType[*cluster.Error](err)
	if !ok || refusal.Reason != cluster.Invalid {
		return nil
	}
	return kinds.ImmutableFields(metav1.Status{
		Reason: metav1.StatusReasonInvalid, Message: refusal.Message, Details: &metav1.StatusDetails{Causes: refusal.Causes},
	})
}

// touchesImmutable reports whether an immutable field is among the server's reasons for a refusal.
func touchesImmutable(err error) bool {
	refusal, ok := errors.AsType[*cluster.Error](err)
	return ok && slices.ContainsFunc(refusal.Causes, func(cause metav1.StatusCause) bool {
		alone := *refusal
		alone.Causes = []metav1.StatusCause{cause}
		return len(refusedAsImmutable(&alone)) > 0
	})
}

// immutableFields goes by the server's answer, if it was asked. Our own rules
// then only name the fields more closely than the server does.
func (w *writer) immutableFields(live, merged cluster.Object, answer error) []string {
	refused := refusedAsImmutable(answer)
	if (len(refused) == 0 && w.Mode != ReadOnly) || !expr.IsConcrete(merged) {
		return refused
	}
	var known []string
	for _, path := range kinds.ImmutableChanges(w.Entry.GroupKind(), live, merged) {
		known = append(known, path.String())
	}
	if len(known) == 0 {
		return refused
	}
	return known
}

func (w *writer) recreate(ctx context.Context, live cluster.Object, names string, standing standing) error {
	ref := w.Entry.Ref
	if remedy := w.whyNotRecreate(live, standing); remedy != (diag.Text{}) {
		return diag.Errorf(diag.ImmutableField, "%s of %s cannot be changed in place", names, ref).Fix("%s", remedy)
	}
	if err := w.approve(changes.Replace); err != nil {
		return err
	}
	if err := w.checkSuccessor(ctx); err != nil {
		return err
	}
	if w.Mode != Real {
		w.out.Warnings.Add(diag.Warningf(diag.ImmutableField, "%s will be deleted and recreated, as %s cannot be changed in place", ref, names))
		w.out.Effect, w.out.After = report.Recreated, w.Declared.Object()
		return nil
	}
	if err := w.deleteForRecreate(ctx, live); err != nil {
		return err
	}
	return w.create(ctx, report.Recreated)
}

// checkSuccessor finds out, while the object is still there, whether admission or
// a missing RBAC permission would refuse the new one. Other refusals may be due to the old
// one itself, which holds the name, its ports and its share of a quota.
func (w *writer) checkSuccessor(ctx context.Context) error {
	object := w.stamp(w.Declared.Object(), nil)
	if !w.sends(object) {
		return nil
	}
	_, err := w.client.Create(ctx, object, cluster.WriteOptions{FieldManager: w.Policy.FieldManager, DryRun: true})
	refused := cluster.Is(err, cluster.AdmissionRefused, cluster.Forbidden, cluster.WebhookNotReady, cluster.NamespaceTerminating)
	if !refused || exceedsQuota(err) {
		return nil
	}
	return err
}

func exceedsQuota(refusal error) bool { return strings.Contains(refusal.Error(), "exceeded quota") }

var pvcRetention = expr.Keys("spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")

// whyNotRecreate gives the remedy for an object that may not be recreated, or the zero Text if it may.
func (w *writer) whyNotRecreate(live cluster.Object, standing standing) diag.Text {
	const undo = "Undo the change, or give the object a new name. "
	kind, lifecycle := w.Entry.GroupKind(), w.Entry.Lifecycle
	whenDeleted, _ := pvcRetention.Get(live)
	switch {
	case kinds.IsNeverRecreated(kind), w.Entry.Role == artifact.RoleInstance:
		return diag.Textf(undo + "It is never recreated, as its data would be lost, or other objects would go with it.")
	case kind == kinds.StatefulSet && whenDeleted == "Delete":
		return diag.Textf(undo+"Its PersistentVolumeClaims would be deleted with it. To have it recreated, first apply with %s = %q.", pvcRetention, "Retain")
	case w.verdict.Deletion == policy.Retain, !lifecycle.AllowsRecreate():
		return diag.Textf(undo + "Its lifecycle does not allow recreating it.")
	case len(w.verdict.Others) > 0:
		return diag.Textf(undo + "It is not recreated while others use it.")
	case standing == takenOver:
		return diag.Textf("Adopt the object with the values that it has, and change them in a second apply.")
	case w.Policy.ImmutableFieldPolicy != policy.ImmutableRecreate:
		return diag.Textf(undo+"To have it deleted and recreated, with the loss of what it holds, %s.", diag.Text{
			Provider: `set immutable_field_policy = "recreate" for it in apply_overrides`,
			CLI:      "give --apply-override " + w.Entry.Node + ".immutable_field_policy=recreate",
		})
	}
	return diag.Text{}
}
