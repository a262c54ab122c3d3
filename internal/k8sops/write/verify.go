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

const undoneRemedy = "Declare the value that the cluster keeps, or list the field in ignore_fields. " +
	"Otherwise change the webhook, or give the object a new name if the field can only be set at creation."

// verify checks the server's reply to an update, and gives the object as it is in
// the end. A write that was not sent has only its expected result to check.
func (u *update) verify(ctx context.Context, before, reply cluster.Object, sent bool) (cluster.Object, error) {
	ref, found := u.Entry.Ref, mismatches(u.Declared.Check(before, reply, u.basis))
	if u.Mode == Real && u.Policy.Strategy == policy.ServerSideApply && len(found.paths(fields.Defaulted, fields.NotRemoved, fields.NotChanged)) > 0 {
		// An apply removes only what the applier alone holds. A patch also reaches
		// what a predecessor holds, and what the server copied to another field.
		patched, err := u.patch(ctx, reply, u.held.stamp(u.Declared.Merge(reply, u.basis)))
		if failsValidation(err) {
			patched, err = u.displace(ctx, reply, err)
		}
		if err != nil {
			return nil, err
		}
		reply, found = patched, u.Declared.Check(before, patched, u.basis)
	}
	warnings := &u.out.Warnings
	warnings.Add(found.keptForOthers(ref)...)
	switch {
	case !sent:
		return reply, nil
	case u.Mode == DryRun:
		// Only a warning, as the same apply may change admission first.
		warnings.Add(found.warning(ref, fields.NotChanged, "%s would keep the old value of %s, as the server or an admission webhook undoes the change", "The apply will fail. "+undoneRemedy)...)
		return reply, nil
	}
	if err := u.explain(ctx, found); err != nil {
		return nil, err
	}
	if undone := found.paths(fields.NotChanged, fields.NotRemoved); len(undone) > 0 {
		return nil, diag.Errorf(diag.FieldNotApplied, "%s was written, but the server or an admission webhook kept the old value of %s", ref, artifact.Enumerate(undone)).
			Fix(undoneRemedy)
	}
	warnings.Add(found.warning(ref, fields.Assigned, "%s still has %s, which is no longer declared, as the server or an admission webhook sets it", "")...)
	if u.Entry.Role != artifact.RoleInstance { // an instance's dropped fields get a message of their own
		warnings.Add(found.warning(ref, fields.Overridden, "%s is unchanged in %s, as the server or an admission webhook overrides the declared value", "")...)
	}
	return reply, nil
}

// explain tells the removed fields that any new object would get from those that
// the server would not let go of. It asks by a dry run of a create under another name.
func (w writer) explain(ctx context.Context, found mismatches) error {
	if len(found.paths(fields.NotRemoved)) == 0 {
		return nil
	}
	name := strings.TrimRight(w.Entry.Name[:min(len(w.Entry.Name), 40)], ".-") + "-dry-run"
	twin, err := w.tryCreate(ctx, expr.Keys("metadata", "name").Set(w.newObject(), name))
	if cluster.IsTransient(err) || cluster.IsInterruption(err) {
		return err
	}
	for i, mismatch := range found {
		switch {
		case mismatch.Cause != fields.NotRemoved:
		case err != nil:
			found[i].Cause = fields.Assigned // a quota or a rule for names must not fail the update
		default:
			found[i].Cause = w.Declared.Explain(mismatch, twin, w.Policy.FieldManager)
		}
	}
	return nil
}

// mismatches are the fields of one object that are not as declared.
type mismatches []fields.Mismatch

func (m mismatches) paths(causes ...fields.Cause) []expr.Path {
	var paths []expr.Path
	for _, mismatch := range m {
		if slices.Contains(causes, mismatch.Cause) {
			paths = append(paths, mismatch.Path)
		}
	}
	return paths
}

func (m mismatches) managers(cause fields.Cause) string {
	var names []string
	for _, mismatch := range m {
		if mismatch.Cause == cause {
			names = append(names, mismatch.Managers...)
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

// warning names the fields with a cause, if there are any.
func (m mismatches) warning(ref artifact.Ref, cause fields.Cause, format, remedy string) diag.List {
	paths := m.paths(cause)
	if len(paths) == 0 {
		return nil
	}
	return diag.List{diag.Warningf(diag.FieldNotApplied, format, ref, artifact.Enumerate(paths)).Fix("%s", remedy)}
}

// keptForOthers says which fields stay as they are for another manager's sake.
func (m mismatches) keptForOthers(ref artifact.Ref) diag.List {
	var warnings diag.List
	if held := m.paths(fields.HeldByOther); len(held) > 0 {
		warnings.Add(diag.Warningf(diag.FieldKept, "%s keeps %s, which is no longer declared and is also managed by %s",
			ref, artifact.Enumerate(held), m.managers(fields.HeldByOther)).Fix("To remove it, change what that manager sets, or use kubectl."))
	}
	if tuned := m.paths(fields.Tuned); len(tuned) > 0 {
		warnings.Add(diag.Warningf(diag.FieldKept, "%s keeps %s as %s set it: nothing shows whether the declared value has changed, as it is sensitive or the inventory was lost",
			ref, artifact.Enumerate(tuned), m.managers(fields.Tuned)).Fix(`To write the declared value, apply once with management = "authoritative".`))
	}
	return warnings
}
