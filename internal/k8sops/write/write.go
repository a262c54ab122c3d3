// Package write brings one object to its definition, under its lifecycle and
// apply policy. Each change has the object's resourceVersion as a precondition,
// so that it lands only on the object whose ownership was checked.
package write

import (
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Mode says how much a write really does.
type Mode int

// The modes.
const (
	// Real changes the cluster.
	Real Mode = iota
	// DryRun has the server check the write, and store nothing.
	DryRun
	// ReadOnly only reads.
	ReadOnly
)

// Request is one object to write.
type Request struct {
	Owner artifact.Owner
	Token string
	// Entry is the object's place in the inventory, with its last write.
	Entry artifact.Entry
	// Listed says that an earlier run had the object in its inventory.
	Listed bool
	// Inventories tells whether another instance still has the object.
	Inventories inventory.Store
	Declared    fields.Declared
	Policy      policy.Apply
	// Content, for a Job with rerun, is the digest by which it is told from its last run.
	Content string
	// Approve, if set, is asked before the object is replaced or adopted, and stops that by failing.
	Approve func(changes.Action) error
	// Fence, if set, is a new value for ownership.FenceAnnotation, and so forces a write.
	Fence string
	Mode  Mode
	// AssumeLive is that of fields.Basis.
	AssumeLive bool
	// AsIf, in a dry run, gives the live object as an earlier step of the apply will leave it.
	AsIf func(live cluster.Object) (cluster.Object, error)
	// Before is called ahead of each real write, and stops it by failing.
	Before func() error
	// Remove deletes the object and waits until it is gone, so that it can be recreated.
	Remove func() error
}

// Outcome is the result of a write.
type Outcome struct {
	// Effect is Created, Updated, Unchanged, Adopted or Recreated, or Skipped for an object of someone else's that is used as it is.
	Effect report.Action
	// Before is nil if there was no object.
	Before, After cluster.Object
	// Original is Before as it was ahead of any request that may have gone through.
	Original cluster.Object
	// Entry is the request's, brought up to date.
	Entry artifact.Entry
	// Resumed means that an earlier create of the same instance had made the object.
	Resumed bool
	// MayHaveWritten means that some request went through, or got no clear answer.
	// MayHaveCreated is set beside an error, if a create got none.
	MayHaveWritten, MayHaveCreated bool
	// MayHaveDeleted means that a recreate has begun.
	MayHaveDeleted bool
	Warnings       diag.List
}

// ErrTerminating means that the object's name is not free yet.
var ErrTerminating = errors.New("an earlier object of that name is still being deleted")

type writer struct {
	Request
	client *cluster.Client
	out    Outcome
	// verdict is on the existing object, and agreed the spec that its holders then agree on.
	verdict ownership.Verdict
	agreed  string
	// obstacles are those that the update has to get around.
	obstacles []fields.Obstacle
}

// Object writes one object. Its error is a diag.Diagnostic, ErrTerminating or the cluster's.
func Object(ctx context.Context, client *cluster.Client, request Request) (Outcome, error) {
	w := &writer{Request: request, client: client, out: Outcome{Entry: request.Entry}}
	err := w.run(ctx)
	return w.out, err
}

func (w *writer) run(ctx context.Context) error {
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
func (w *writer) first(ctx context.Context) (live cluster.Object, done bool, err error) {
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
	if live, err = w.client.Get(ctx, w.Entry.Ref); live == nil && !cluster.Is(refusal, cluster.AlreadyExists) {
		return nil, true, refusal
	}
	return live, false, err
}

func (w *writer) approve(action changes.Action) error {
	if w.Approve == nil {
		return nil
	}
	return w.Approve(action)
}

// sends reports whether an object goes to the server at all.
func (w *writer) sends(object cluster.Object) bool {
	return w.Mode != ReadOnly && expr.IsConcrete(object)
}

func (w *writer) attempt(ctx context.Context, live cluster.Object) error {
	w.out.Before, w.out.Warnings, w.verdict, w.obstacles = live, nil, ownership.Verdict{}, nil
	if !w.out.MayHaveWritten {
		w.out.Original = live
	}
	switch {
	case w.hasRun(live):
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
	standing, err := w.classify(ctx, live)
	switch {
	case err != nil:
		return err
	case w.out.MayHaveCreated && w.verdict.Relation == ownership.Owned:
		w.out.Before = nil
		w.finish(report.Created, live)
		return nil
	case standing == leftAlone:
		w.out.Effect, w.out.After = report.Skipped, live
		return nil
	}
	return w.update(ctx, live, standing)
}

func (w *writer) create(ctx context.Context, effect report.Action) error {
	ctx = cluster.Because(ctx, "it does not exist")
	w.out.Entry.Adopted = false
	object := w.stamp(w.Declared.Object(), nil)
	send := w.client.Create
	if w.Policy.Strategy == policy.ServerSideApply {
		// No object has this version, so the apply creates or conflicts. It never
		// lands on an object that someone has made since we looked.
		send, object = w.client.Apply, resourceVersion.Set(object, "1")
	}
	created, err := w.send(object, func(options cluster.WriteOptions) (cluster.Result, error) { return send(ctx, object, options) })
	if err != nil {
		w.out.MayHaveCreated = w.out.MayHaveCreated || cluster.MayHaveApplied(err)
		w.out.Entry.Adopted = w.Entry.Adopted
		return err
	}
	w.finish(effect, created)
	return nil
}

// send makes one request, if the mode has any. Otherwise it gives the expected object.
func (w *writer) send(expected cluster.Object, request func(cluster.WriteOptions) (cluster.Result, error)) (cluster.Object, error) {
	if !w.sends(expected) {
		return expected, nil
	}
	if w.Mode == Real {
		if err := w.Before(); err != nil {
			return nil, err
		}
	}
	// An instance's unknown fields get a message of their own.
	strict := w.Entry.Role != artifact.RoleInstance
	result, err := request(cluster.WriteOptions{FieldManager: w.Policy.FieldManager, DryRun: w.Mode == DryRun, Strict: strict})
	w.out.MayHaveWritten = w.out.MayHaveWritten || err == nil || cluster.MayHaveApplied(err)
	if strict {
		for _, warning := range result.Warnings {
			w.out.Warnings.Add(diag.Warningf(diag.ServerWarning, "%s: %s", w.Entry.Ref, warning))
		}
	}
	return result.Object, err
}

func (w *writer) finish(effect report.Action, object cluster.Object) {
	w.out.Effect, w.out.After, w.out.MayHaveCreated = effect, object, false
	if w.Mode == Real {
		w.out.Entry.Written = artifact.Written{
			UID: cluster.UID(object), Strategy: w.Policy.Strategy, Manager: w.Policy.FieldManager, Definition: w.spec(),
			Fields: w.Declared.Record(object, w.Policy.FieldManager, w.basis()), Run: w.runOf(object),
		}
	}
}
