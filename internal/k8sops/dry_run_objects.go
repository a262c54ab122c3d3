package k8sops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cure"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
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
	case n.Chart.Is(policy.ChartHookObject, policy.ChartRecord):
		// The record follows from the other nodes, which show any change.
		return desired, d.intend(n, desired, true)
	case n.Chart.Is(policy.ChartSecrets):
		secret, err := d.charts.CompleteSecrets(ctx, n, desired[0])
		if err != nil {
			return nil, err
		}
		desired = []cluster.Object{secret}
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
	if !d.onlyCreates(n) {
		return d.tryEach(ctx, n, desired)
	}
	// What reads the node is given the desired objects in any case, and so need not wait for the server.
	d.unanswered.Go(func() {
		_, err := d.tryEach(d.lasting, n, desired)
		d.report(d.lasting, n, err)
	})
	return desired, nil
}

// onlyCreates reports whether a node's objects can only be created, or refused.
func (d *dryRun) onlyCreates(n *walk.Node) bool {
	return d.purpose == checkPlan && d.stored == nil && d.caller.Token == "" && n.Writes() && n.Lifecycle.Creation == policy.Create &&
		n.Lifecycle.Sharing != policy.Shareable && n.Apply.Effective().ExistingResource == policy.ExistingFail
}

func (d *dryRun) tryEach(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
	try := d.read
	if n.Writes() {
		try = d.write
	}
	steps, err := parallel.Map(desired, func(object cluster.Object) (step, error) { return try(ctx, n, object) })
	objects := make([]cluster.Object, len(desired))
	for i, object := range desired {
		objects[i] = steps[i].predicted(object)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.steps[n] = steps
	return objects, err
}

// predicted leaves out what a dry run makes up, and what the change may outdate.
func (s step) predicted(desired cluster.Object) cluster.Object {
	switch s.outcome.Effect {
	case report.Unchanged, report.Skipped:
		return s.outcome.After
	case report.Updated, report.Adopted:
		updated, _ := expr.Keys("status").Remove(fields.WithoutServerMetadata(s.outcome.After)).(cluster.Object)
		return expr.Keys("metadata", "uid").Set(updated, cluster.UID(s.outcome.Before))
	default:
		return desired
	}
}

// excuse reports whether the apply may not meet a refusal that the dry run has met, and warns of that.
func (d *dryRun) excuse(ctx context.Context, n *walk.Node, request write.Request, desired cluster.Object, refusal error) bool {
	if cluster.LacksPrerequisite(refusal) {
		return true // most first plans meet that, so it is not worth a warning
	}
	var warning diag.Diagnostic
	switch change := d.executor.planned.Cure(ctx, desired, refusal); {
	case change != "":
		warning = diag.Warningf(diag.WriteRefused, "the server refuses the object now, but may accept it once this apply has changed %s: %s", change, refusal).
			Fix("If another resource makes that change, add it to this one's depends_on.")
	case cluster.MayLackPrerequisite(refusal):
		warning = diag.Warningf(diag.WriteRefused, "the server refuses the object now: %s", refusal).
			Fix("The apply fails, unless an earlier step of it creates what is missing.")
	case request.Mode == write.DryRun && cluster.Is(refusal, cluster.Forbidden):
		// A plan is often made with fewer permissions than its apply.
		warning = diag.Warningf(diag.Forbidden, "the object was not checked: %s", refusal).Fix("The apply needs that permission.")
	default:
		return false
	}
	d.reporter.Add(warning.On(n.ID, ""))
	return true
}

func (d *dryRun) write(ctx context.Context, n *walk.Node, desired cluster.Object) (step, error) {
	request, err := d.writeRequest(ctx, n, desired)
	if err != nil {
		return step{}, err
	}
	request.Mode, request.AssumeLive = d.mode, d.purpose == checkPlan
	if d.move != nil && !d.move.ToKRO() {
		request.AsIf = func(live cluster.Object) (cluster.Object, error) { return d.move.AsTakenBack(request.Entry, live) }
		// To the server, KRO still holds the fields, and the object may be one that the inventory lacks.
		request.Listed, request.Policy.FieldConflictPolicy = true, policy.ConflictForce
	}
	if !d.checked[n.ID] || (n.Role == artifact.RoleInstance && !d.kro.IsGraphLive(ctx)) {
		request.Mode = write.ReadOnly
	}
	outcome, err := write.Object(ctx, d.executor.client, request)
	if d.excuse(ctx, n, request, desired, err) {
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
	return step{request, outcome}, cure.ExplainAllocation(ctx, d.executor.client, d.tracker, desired, err)
}

// read looks at an object that we do not write.
func (d *dryRun) read(ctx context.Context, n *walk.Node, desired cluster.Object) (step, error) {
	declared := d.declare(n, desired)
	live, err := d.executor.client.Get(ctx, declared.Ref())
	d.reporter.LearnSource(live)
	outcome := write.Outcome{Effect: report.Unchanged, Before: live, After: live}
	switch {
	case live == nil:
		outcome.Effect, outcome.After = report.Created, declared.Object()
	case n.Role == artifact.RoleGraphChild:
		outcome.After = declared.Applied(kro.FieldManager, live)
		if len(fields.Changes(live, outcome.After)) > 0 {
			outcome.Effect = report.Updated
		}
		if outcome.Effect == report.Updated && d.checked[n.ID] && !cluster.IsTerminating(live) {
			err = write.CheckChild(ctx, d.executor.client, live, declared.Object(), kro.FieldManager, d.mode)
		}
	}
	return step{write.Request{Declared: declared, Entry: n.Entry(declared.Ref())}, outcome}, err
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
