package write

import (
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// verify checks the server's reply to an update, and gives the object as it is in
// the end. A write that was not sent has only its expected result to check.
func (w *writer) verify(ctx context.Context, before, reply cluster.Object, sent bool) (cluster.Object, error) {
	found := w.Declared.Check(before, reply, w.basis())
	if w.Mode == Real && w.Policy.Strategy == policy.ServerSideApply && len(paths(found, fields.Defaulted, fields.NotRemoved, fields.NotChanged)) > 0 {
		// An apply removes only what the applier alone holds. A patch also reaches
		// what a predecessor holds, and what the server copied to another field.
		wanted := w.stamp(w.Declared.Merge(reply, w.basis()), reply)
		patched, err := w.patch(ctx, reply, wanted)
		if failsValidation(err) {
			patched, err = w.displace(ctx, reply, err)
		}
		if err != nil {
			return nil, err
		}
		reply, found = patched, w.Declared.Check(before, patched, w.basis())
	}
	w.warnOfOthersFields(found)
	switch {
	case !sent:
		return reply, nil
	case w.Mode == DryRun:
		// Only a warning, as the same apply may change admission first.
		w.warnOf(paths(found, fields.NotChanged), "%s would keep the old value of %s, as the server or an admission webhook undoes the change", "The apply will fail. "+undoneRemedy)
		return reply, nil
	}
	if err := w.explain(ctx, found); err != nil {
		return nil, err
	}
	if undone := paths(found, fields.NotChanged, fields.NotRemoved); len(undone) > 0 {
		return nil, diag.Errorf(diag.FieldNotApplied, "%s was written, but the server or an admission webhook kept the old value of %s", w.Entry.Ref, artifact.Enumerate(undone)).
			Fix(undoneRemedy)
	}
	w.warnOf(paths(found, fields.Assigned), "%s still has %s, which is no longer declared, as the server or an admission webhook sets it", "")
	if w.Entry.Role != artifact.RoleInstance { // an instance's dropped fields get a message of their own
		w.warnOf(paths(found, fields.Overridden), "%s is unchanged in %s, as the server or an admission webhook overrides the declared value", "")
	}
	return reply, nil
}

const undoneRemedy = "Declare the value that the cluster keeps, or list the field in ignore_fields. " +
	"Otherwise change the webhook, or give the object a new name if the field can only be set at creation."

// explain tells the removed fields that any new object would get from those that
// the server would not let go of. It asks by a dry run of a create under another name.
func (w *writer) explain(ctx context.Context, found []fields.Mismatch) error {
	if len(paths(found, fields.NotRemoved)) == 0 {
		return nil
	}
	name := strings.TrimRight(w.Entry.Name[:min(len(w.Entry.Name), 40)], ".-") + "-dry-run"
	twin := expr.Keys("metadata", "name").Set(w.stamp(w.Declared.Object(), nil), name)
	created, err := w.client.Create(ctx, twin, cluster.WriteOptions{FieldManager: w.Policy.FieldManager, DryRun: true})
	if cluster.IsTransient(err) || cluster.IsInterruption(err) {
		return err
	}
	for i, mismatch := range found {
		switch {
		case mismatch.Cause != fields.NotRemoved:
		case err != nil:
			found[i].Cause = fields.Assigned // a quota or a rule for names must not fail the update
		default:
			found[i].Cause = w.Declared.Explain(mismatch, created.Object, w.Policy.FieldManager)
		}
	}
	return nil
}

// warnOfOthersFields says which fields stay as they are for another manager's sake.
func (w *writer) warnOfOthersFields(found []fields.Mismatch) {
	if held := paths(found, fields.HeldByOther); len(held) > 0 {
		w.out.Warnings.Add(diag.Warningf(diag.FieldKept, "%s keeps %s, which is no longer declared and is also managed by %s",
			w.Entry.Ref, artifact.Enumerate(held), managers(found, fields.HeldByOther)).Fix("To remove it, change what that manager sets, or use kubectl."))
	}
	if tuned := paths(found, fields.Tuned); len(tuned) > 0 {
		w.out.Warnings.Add(diag.Warningf(diag.FieldKept, "%s keeps %s as %s set it: without the inventory, nothing shows whether the declared value has changed",
			w.Entry.Ref, artifact.Enumerate(tuned), managers(found, fields.Tuned)).Fix(`To write the declared value, apply once with management = "authoritative".`))
	}
}

func (w *writer) warnOf(paths []expr.Path, format, remedy string) {
	if len(paths) > 0 {
		w.out.Warnings.Add(diag.Warningf(diag.FieldNotApplied, format, w.Entry.Ref, artifact.Enumerate(paths)).Fix("%s", remedy))
	}
}

func paths(found []fields.Mismatch, causes ...fields.Cause) []expr.Path {
	var paths []expr.Path
	for _, mismatch := range found {
		if slices.Contains(causes, mismatch.Cause) {
			paths = append(paths, mismatch.Path)
		}
	}
	return paths
}

func managers(found []fields.Mismatch, cause fields.Cause) string {
	var names []string
	for _, mismatch := range found {
		if mismatch.Cause == cause {
			names = append(names, mismatch.Managers...)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
