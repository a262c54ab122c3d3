// Package write brings one object to its definition, under its lifecycle and
// apply policy. Each change has the object's resourceVersion as a precondition,
// so that it lands only on the object whose ownership was checked.
package write

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// writer decides whether an object is created, updated or left alone.
type writer struct{ *sender }

// Object writes one object. Its error is a diag.Diagnostic, ErrTerminating or the cluster's.
func Object(ctx context.Context, client *cluster.Client, request Request) (Outcome, error) {
	w := writer{&sender{Request: request, client: client, out: Outcome{Entry: request.Entry}}}
	err := w.run(ctx)
	return w.out, err
}

func (w writer) run(ctx context.Context) error {
	live, done, err := w.first(ctx)
	if err != nil || done {
		return err
	}
	reread := func() (cluster.Object, error) { return w.client.Get(ctx, w.Entry.Ref) }
	return retry.OnConflict(ctx, live, reread, func(live cluster.Object) (err error) {
		if live != nil && w.AsIf != nil {
			live, err = w.AsIf(live)
		}
		if err != nil {
			return err
		}
		return w.attempt(ctx, live)
	})
}

// first reads the object, unless it is probably new: creating it then saves a request.
func (w writer) first(ctx context.Context) (live cluster.Object, done bool, err error) {
	probablyNew := !w.Listed && w.Entry.Lifecycle.Creation == policy.Create && w.Entry.Lifecycle.Sharing != policy.Shareable
	if !probablyNew || w.Policy.Strategy == policy.ServerSideApply || !w.sends(w.Declared.Object()) {
		live, err = w.client.GetManaged(ctx, w.Entry.Ref)
		return live, false, err
	}
	// Validation and quotas come first, so their refusal does not prove that the name is free.
	refusal := w.create(ctx, report.Created)
	if !cluster.Is(refusal, cluster.AlreadyExists, cluster.Invalid, cluster.AdmissionRefused, cluster.Forbidden, cluster.NamespaceTerminating) {
		return nil, true, refusal
	}
	live, err = w.client.Get(ctx, w.Entry.Ref)
	if live == nil && !cluster.Is(refusal, cluster.AlreadyExists) {
		return nil, true, refusal
	}
	return live, false, err
}

func (w writer) attempt(ctx context.Context, live cluster.Object) error {
	w.out.Before, w.out.Warnings = live, nil
	if !w.out.MayHaveWritten {
		w.out.Original = live
	}
	switch {
	case hasRun(w.Entry, w.Content, live):
		w.out.Effect, w.out.After = report.Unchanged, w.Entry.AsFinished(w.Declared.Object())
		return nil
	case live == nil && w.Entry.Lifecycle.Creation == policy.RequireExisting:
		return diag.Errorf(diag.ObjectMissing, `%s does not exist, and its creation is "require-existing"`, w.Entry.Ref).
			Fix(`Create it first, or use creation = "adopt".`)
	case live == nil:
		return w.create(ctx, report.Created)
	case cluster.IsTerminating(live):
		return ErrTerminating
	}
	held, err := w.classify(ctx, live)
	if err != nil {
		return err
	}
	w.out.Entry.Adopted, w.out.Resumed = held.Adopted, held.Relation == ownership.OtherToken || held.Relation == ownership.Released
	switch {
	case w.out.MayHaveCreated && held.Relation == ownership.Owned:
		w.out.Before = nil
		w.finish(report.Created, live, w.basisFor(held.Verdict))
		return nil
	case held.standing == leftAlone:
		w.out.Warnings.Add(diag.Warningf(diag.ObjectExists, "%s exists and is not managed from here, so it is left as it is", w.Entry.Ref))
		w.out.Effect, w.out.After = report.Skipped, live
		return nil
	}
	return (&update{writer: w, held: held, basis: w.basisFor(held.Verdict)}).run(ctx, live)
}

func (w writer) create(ctx context.Context, effect report.Action) error {
	ctx = cluster.Because(ctx, "it does not exist")
	send, object := w.client.Create, w.newObject()
	if w.Policy.Strategy == policy.ServerSideApply {
		// No object has this version, so the apply creates or conflicts. It never
		// lands on an object that someone has made since we looked.
		send, object = w.client.Apply, resourceVersion.Set(object, "1")
	}
	created, err := w.send(ctx, object, func(options cluster.WriteOptions) (cluster.Result, error) { return send(ctx, object, options) })
	if err != nil {
		w.out.MayHaveCreated = w.out.MayHaveCreated || cluster.MayHaveApplied(err)
		w.out.Entry.Adopted = w.Entry.Adopted
		return err
	}
	w.out.Entry.Adopted = false
	w.finish(effect, created, w.basisFor(ownership.Verdict{}))
	return nil
}

func (w writer) finish(effect report.Action, object cluster.Object, basis fields.Basis) {
	w.out.Effect, w.out.After, w.out.MayHaveCreated = effect, object, false
	if w.Mode == Real {
		w.out.Entry.Written = artifact.Written{
			UID: cluster.UID(object), Strategy: w.strategy(), Manager: w.Policy.FieldManager, Definition: w.spec(),
			Fields: w.Declared.Record(object, w.Policy.FieldManager, basis), Run: runOf(w.Entry.Written, w.Content, object),
		}
	}
}
