package k8sops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// step is the dry run of one object's write.
type step struct {
	request write.Request
	outcome write.Outcome
}

// handle gives a node's objects as they would be after the apply, as far as that is known.
func (d *dryRun) handle(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
	switch {
	case n.Operation == artifact.Run:
		return nil, walk.ErrUndecided
	case n.Operation == artifact.Share:
		return d.share(ctx, n)
	case n.Selector() != nil:
		return d.walker.Read(ctx, n, desired)
	}
	if err := d.intend(n, desired, true); err != nil {
		return nil, err
	}
	try := d.read
	if n.Writes() {
		try = d.write
	}
	objects, steps, errs := make([]cluster.Object, len(desired)), make([]step, len(desired)), make([]error, len(desired))
	_ = parallel.ForEach(ctx, desired, func(ctx context.Context, i int, object cluster.Object) error {
		steps[i], errs[i] = try(ctx, n, object)
		objects[i] = steps[i].predicted(object)
		return nil // every object's problem is wanted
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	d.steps[n] = steps
	return objects, errors.Join(errs...)
}

// predicted leaves out what a dry run makes up, and what the change may outdate.
func (s step) predicted(desired cluster.Object) cluster.Object {
	switch s.outcome.Effect {
	case write.Unchanged, write.Skipped:
		return s.outcome.After
	case write.Updated, write.Adopted:
		updated, _ := expr.Keys("status").Remove(fields.WithoutBookkeeping(s.outcome.After)).(cluster.Object)
		return expr.Keys("metadata", "uid").Set(updated, cluster.UID(s.outcome.Before))
	default:
		return desired
	}
}

func (d *dryRun) write(ctx context.Context, n *walk.Node, desired cluster.Object) (step, error) {
	request, err := d.writeRequest(ctx, n, desired)
	if err != nil {
		return step{}, err
	}
	request.Mode, request.AssumeLive = d.mode, d.purpose == checkPlan
	if !d.checked[n.ID] || (n.Role == artifact.RoleInstance && !d.kro.IsGraphLive(ctx)) {
		request.Mode = write.ReadOnly
	}
	outcome, err := write.Object(ctx, d.executor.client, request)
	skipsServer := d.isCurable(n, err)
	if !skipsServer && request.Mode == write.DryRun && cluster.Is(err, cluster.Forbidden) {
		// A plan is often made with fewer permissions than its apply.
		d.reporter.Add(diag.Warningf(diag.Forbidden, "the object was not checked: %s", err).On(n.ID, "").Fix("The apply needs that permission."))
		skipsServer = true
	}
	if skipsServer {
		request.Mode = write.ReadOnly
		outcome, err = write.Object(ctx, d.executor.client, request)
	}
	d.reporter.Learn(outcome.Before)
	if !d.checked[n.ID] {
		return step{request, outcome}, nil
	}
	for _, warning := range outcome.Warnings {
		d.reporter.Add(warning.On(n.ID, ""))
	}
	return step{request, outcome}, err
}

// read looks at an object that we do not write.
func (d *dryRun) read(ctx context.Context, n *walk.Node, desired cluster.Object) (step, error) {
	declared := d.declare(n, desired)
	live, err := d.executor.client.Get(ctx, declared.Ref())
	d.reporter.LearnSource(live)
	outcome := write.Outcome{Effect: write.Unchanged, Before: live, After: live}
	switch {
	case live == nil:
		outcome.Effect, outcome.After = write.Created, declared.Object()
	case n.Role == artifact.RoleGraphChild:
		outcome.After = declared.Applied(kro.FieldManager, live)
		if len(fields.Changes(live, outcome.After)) > 0 {
			outcome.Effect = write.Updated
		}
	}
	return step{write.Request{Declared: declared, Entry: n.Entry(declared.Ref())}, outcome}, err
}

// isCurable reports whether a dry run was refused only for lack of something that
// the apply may create or change first.
func (d *dryRun) isCurable(n *walk.Node, err error) bool {
	if err == nil || cluster.Is(err, cluster.KindNotServed, cluster.WebhookNotReady, cluster.NamespaceMissing, cluster.NamespaceTerminating) {
		return err != nil
	}
	// Admission looks up service accounts, roles and classes, which are often created in the same apply.
	if cluster.Is(err, cluster.AdmissionRefused, cluster.Forbidden, cluster.Unavailable) {
		return strings.Contains(err.Error(), "not found") || strings.Contains(err.Error(), " was found")
	}
	changesSchema := func(other *walk.Node) bool {
		return kinds.IsCRD(other.Identity.GroupKind()) && (d.checked[other.ID] || other.Operation == artifact.Require)
	}
	return cluster.Is(err, cluster.Invalid) && kinds.Schema(n.Identity.GroupVersionKind()) == nil && slices.ContainsFunc(d.walker.Graph.Nodes, changesSchema)
}

// share tells what joining a singleton would come to. Its status is known only if nothing in it changes.
func (d *dryRun) share(ctx context.Context, n *walk.Node) ([]cluster.Object, error) {
	_, applicant, err := d.applyFor(n)
	if err == nil {
		err = d.executor.singletons.CheckJoin(ctx, applicant)
	}
	if problem, ok := errors.AsType[diag.Diagnostic](err); ok && problem.Code == diag.SingletonMismatch && d.purpose == checkPlan {
		problem.Severity = diag.SeverityWarning // its creator may make the same edit earlier in the same apply
		d.reporter.Add(problem.On(n.ID, ""))
		return nil, walk.ErrUndecided
	} else if err != nil {
		return nil, err
	}
	caller := asHolder(policy.Standalone, "")
	if d.purpose == checkPlan {
		changing := keysWithin(n.ID, slices.Sorted(maps.Keys(d.checked)))
		problems := d.executor.DryRun(ctx, n.Singleton, DryRunOptions{Caller: caller, Changing: changing, ReadOnly: d.mode == write.ReadOnly})
		return nil, cmp.Or(d.reporter.AddFrom(n.ID, problems), walk.ErrUndecided)
	}
	changes, err := d.diffSingleton(ctx, n.ID, n.Singleton)
	d.mu.Lock()
	d.within[n] = changes
	d.mu.Unlock()
	if err != nil || len(changes) > 0 {
		return nil, cmp.Or(err, walk.ErrUndecided)
	}
	object, err := d.executor.statuses().OfSingleton(ctx, n.Singleton.Owner.Ref())
	if object == nil {
		return nil, cmp.Or(err, walk.ErrUndecided)
	}
	return []cluster.Object{object}, err
}
