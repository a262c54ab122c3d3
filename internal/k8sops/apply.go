package k8sops

import (
	"context"
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/restore"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Apply brings the cluster to a plan. It writes the resources in the order of
// their edges, stops at the first failure, and prunes only if there was none.
func (e *Executor) Apply(ctx context.Context, plan *artifact.Plan, options ApplyOptions) (Result, diag.List) {
	ctx, reporter := report.New(ctx, options.Progress)
	result, err := e.apply(ctx, plan, options, reporter)
	if err != nil {
		reporter.Fail(err)
		result = Result{Token: options.Token, Phase: artifact.PhaseIncomplete}
	}
	return result, reporter.Diagnostics()
}

// apply fails only while nothing has been written.
func (e *Executor) apply(ctx context.Context, plan *artifact.Plan, options ApplyOptions, reporter *report.Reporter) (Result, error) {
	if !plan.Known() {
		return Result{}, diag.Errorf(diag.InvalidArgument, "the plan of %s still has values that are not known", plan.Owner)
	}
	hooks := hookHandler{reporter: reporter, run: options.RunHook}
	if err := hooks.check(plan); err != nil {
		return Result{}, err
	}
	lock, err := e.locks.acquire(ctx, plan.Owner)
	if err != nil {
		return Result{}, err
	}
	defer lock.release()
	if options.creates() && lock.created != "" {
		return Result{}, diag.Errorf(diag.DuplicateCreate, "two resources of this run create %s", plan.Owner).Fix("Give one of the two another name, or remove it.")
	}
	op := e.newOperation(plan, options.Caller, options.Approval, walk.Live, reporter)
	predicted, err := prepareApply(ctx, op, options)
	if err != nil {
		return Result{}, err
	}
	e.applied.Add(plan, changingIDs(plan, options.Approval))
	result := newApply(ctx, op, options, predicted, hooks).run(ctx)
	if options.creates() {
		lock.created = result.Token
	}
	return result, nil
}

// prepareApply makes every check that comes before the first write.
func prepareApply(ctx context.Context, op *operation, options ApplyOptions) (prediction, error) {
	if err := op.open(ctx, options.Secrets); err != nil {
		return prediction{}, err
	}
	predicted, err := op.predict(ctx)
	if err := errors.Join(op.pins.Require(), err); err != nil {
		return predicted, err
	}
	if op.stored == nil && options.Host == policy.Standalone && options.Token == "" && !options.Override {
		if err := op.executor.admitWithoutInventory(ctx, op.plan.Owner, op.tracker.Intended()); err != nil {
			return predicted, err
		}
	}
	return predicted, op.checkPrediction(ctx, predicted)
}

// changingIDs lists the resources of a plan whose objects may change. It is never nil.
func changingIDs(plan *artifact.Plan, approved *changes.Approval) []string {
	ids := []string{}
	for _, resource := range plan.Resources {
		if approved.Changes(resource.ID) {
			ids = append(ids, resource.ID)
		}
	}
	return ids
}

// apply is one run of a plan, from its first write on.
type apply struct {
	*operation
	journal *inventory.Journal
	// wait says that the run ends only when everything is ready.
	wait     bool
	rollback bool

	writes      *writeHandler
	shares      *shareHandler
	hooks       hookHandler
	releases    release.Handler
	definitions *kro.Definitions
	// restorer is nil unless a failure is to put updated objects back.
	restorer *restore.Restorer
}

func newApply(ctx context.Context, op *operation, options ApplyOptions, predicted prediction, hooks hookHandler) *apply {
	a := &apply{operation: op, hooks: hooks, rollback: options.Rollback || options.Restore}
	_, inner := op.walker.Graph.Split()
	// A hook that follows KRO's children cannot do without them.
	a.wait = options.Wait || hooks.run != nil && slices.ContainsFunc(inner, func(n *walk.Node) bool { return n.Operation == artifact.Run })
	a.wait = a.wait || op.move != nil && op.move.NeedsKRO()
	a.journal = &inventory.Journal{Guard: op.executor.store.Guard(op.plan.Owner, op.stored), Tracker: op.tracker, Header: a.currentHeader}
	a.definitions = &kro.Definitions{Checker: op.kro, Walker: op.walker, Timeouts: op.executor.Timeouts.KRO}
	a.writes = newWriteHandler(ctx, op, a.journal, a.definitions, predicted)
	if options.Restore {
		a.restorer = newRestorer(ctx, op, a.journal.Guard)
		a.writes.updates = a.restorer.Log
	}
	a.shares = &shareHandler{operation: op, journal: a.journal, options: options, doneByNode: map[*walk.Node][]string{}}
	runner := op.executor.hookRunner(op.plan.Owner, a.journal.BeforeDelete, op.reporter)
	a.releases = release.Handler{Charts: op.charts, Wait: a.wait, Runner: runner, Prune: a.pruneEarly, Write: a.writes.handleUnplanned}
	return a
}

func (a *apply) currentHeader() artifact.Inventory {
	header := a.header
	header.Sources = status.Sources(header.Status, a.walker.Graph.Sources())
	return header
}

func (a *apply) run(ctx context.Context) Result {
	written := a.changeTarget(ctx) && a.writeAll(ctx)
	if !written {
		if result, ended := a.undo(ctx); ended {
			return result
		}
	}
	result := a.finish(ctx, written && a.prune(ctx) && a.retireGraph(ctx))
	// It moves last, as the run may have created its new namespace.
	if stored := a.journal.Guard.Stored(); result.Phase != artifact.PhaseIncomplete && a.executor.store.IsMisplaced(stored) {
		a.reporter.Fail(a.executor.store.Move(ctx, stored))
	}
	return result
}

// writeAll reports whether every node was handled.
func (a *apply) writeAll(ctx context.Context) bool {
	if err := a.takeOver(ctx); err != nil {
		a.reporter.Fail(err)
		return false
	}
	pass := walk.Pass{Handle: a.handle, After: a.awaitReady}
	outer, _ := a.walker.Graph.Split()
	failures := a.walker.Walk(ctx, outer, pass)
	if len(failures) == 0 && a.wait && a.isOnKRO() {
		instance := kro.Instance{
			Walker: a.walker, Journal: a.journal, Status: a.executor.statuses(), Pins: a.pins, Timeouts: a.executor.Timeouts.KRO,
			WasReady: a.stored.IsReady(),
		}
		failures = instance.Follow(ctx, pass)
	}
	if len(failures) > 0 {
		explaining, cancel := cluster.Afterwards(ctx, a.executor.Timeouts.Explain)
		defer cancel()
		a.walker.Explain(explaining, failures, ctx.Err())
		return false
	}
	err := a.releases.RetireHelmReleases(ctx)
	a.reporter.Fail(err)
	return err == nil
}

// takeOver gives our token to all that an earlier create of the instance has. It
// comes first, so that a deletion with the earlier token takes nothing.
func (a *apply) takeOver(ctx context.Context) error {
	if len(a.header.Supersedes) == 0 {
		return nil
	}
	a.writes.noteResumed()
	if err := a.journal.BeforeWrite(ctx); err != nil {
		return err
	}
	if err := a.executor.transfer(ctx, a.header, a.tracker.Entries(), a.journal.BeforeWrite); err != nil {
		return err
	}
	a.header.Supersedes = nil
	return nil
}

// handle passes a node to the handler of its operation.
func (a *apply) handle(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
	if err := a.intend(n, desired, true); err != nil {
		return nil, err
	}
	switch {
	case release.Handles(n):
		return a.releases.Handle(ctx, n, desired)
	case n.Writes():
		return a.writes.handle(ctx, n, desired)
	case n.Operation == artifact.Share:
		return a.shares.handle(ctx, n)
	case n.Operation == artifact.Run:
		return nil, a.hooks.handle(ctx, n)
	case n.Operation == artifact.Require:
		return walk.ForEachObject(a.definitions.Require)(ctx, n, desired)
	case n.Operation == artifact.Observe:
		return a.observe(ctx, n, desired)
	}
	return a.walker.Read(ctx, n, desired)
}

// observe records objects that KRO writes, and reads them from the server: a copy from before KRO reported must not be judged.
func (a *apply) observe(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
	for _, object := range desired {
		a.tracker.Record(a.tracker.WithLastWrite(n.Entry(artifact.RefOf(object))), false)
	}
	if !a.wait {
		return nil, nil
	}
	return a.walker.Read(ctx, n, desired)
}

func (a *apply) awaitReady(ctx context.Context, n *walk.Node) error {
	if n.IsInactive() {
		a.reporter.Emit(report.Event{Node: n.ID, Action: report.Skipped})
		return nil
	}
	if err := a.journal.AfterCreate(ctx); err != nil || n.Role == artifact.RoleInstance || (!a.wait && n.Operation != artifact.Require) {
		return err
	}
	if err := a.walker.Await(ctx, n, walk.Ready); err != nil {
		return err
	}
	recordSuccesses(a.tracker, n)
	for _, object := range n.Objects() {
		a.reporter.Emit(report.Event{Node: n.ID, Ref: artifact.RefOf(object), Action: report.Ready})
	}
	return nil
}
