package k8sops

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// DryRun tells what the cluster would say to the objects that change, and
// stores nothing. The plan may hold unknown values. What is not there yet, such
// as a kind or a namespace, is no error: the apply may create it first.
func (e *Executor) DryRun(ctx context.Context, plan *artifact.Plan, options DryRunOptions) diag.List {
	if len(options.Changing) > 0 {
		e.planned.Add(plan, options.Changing)
	}
	unnamed := plan.Bindings.Instance.Get("metadata", "name").IsUnknown() || plan.Bindings.Instance.Get("metadata", "namespace").IsUnknown()
	if unnamed || (len(options.Changing) == 0 && len(plan.ImmutableSpec) == 0 && !options.Moves) {
		return nil
	}
	ctx, reporter := report.New(ctx, nil)
	d := newDryRun(e.newOperation(plan, options.Caller, nil, walk.DryRun, reporter), checkPlan, options.Changing, options.ReadOnly)
	reporter.Fail(d.checkDefinitions(ctx, options.Replaces))
	if options.Replaces || reporter.Diagnostics().HasErrors() {
		return reporter.Diagnostics()
	}
	err := d.run(ctx, nil)
	if err == nil && d.checked[artifact.InstanceID] && options.Token != "" {
		err = d.kro.CheckTransition(ctx, d.tracker.Entries())
	}
	if err == nil {
		err = d.checkTakeovers(ctx)
	}
	if err == nil {
		_, err = d.awaitsInstances(ctx)
	}
	reporter.Fail(err)
	return reporter.Diagnostics()
}

// purpose says what a dry run is for.
type purpose int

const (
	// checkPlan checks the objects that change, as if what only the apply can tell stayed as it is.
	checkPlan purpose = iota
	// showDiff works out what would become of every object, KRO's children too.
	showDiff
)

// dryRun is a walk that waits for nothing and stores nothing.
type dryRun struct {
	*operation
	purpose purpose
	mode    write.Mode
	// checked holds the ids of the nodes to check. Others are only read, for those that refer to them.
	checked map[string]bool

	// unanswered holds the dry runs that the walk has not waited for. They go on under lasting.
	unanswered sync.WaitGroup
	lasting    context.Context

	mu sync.Mutex
	// steps holds each node's writes, and within the changes inside each singleton.
	steps  map[*walk.Node][]step
	within map[*walk.Node][]Change
}

func newDryRun(op *operation, purpose purpose, ids []string, readOnly bool) *dryRun {
	d := &dryRun{
		operation: op, purpose: purpose, mode: write.DryRun, checked: map[string]bool{},
		steps: map[*walk.Node][]step{}, within: map[*walk.Node][]Change{},
	}
	if readOnly {
		d.mode = write.ReadOnly
	}
	for _, id := range ids {
		d.checked[id] = true
	}
	return d
}

func (d *dryRun) checkDefinitions(ctx context.Context, replaces bool) (err error) {
	check := kro.PlanCheck{Replaces: replaces, ReadOnly: d.mode == write.ReadOnly}
	if replaces && d.plan.Owner.IsDefinition() {
		check.Earlier, err = d.executor.store.Read(ctx, d.plan.Owner)
	}
	if err != nil {
		return err
	}
	return d.kro.CheckDefinitions(ctx, check)
}

func (d *dryRun) run(ctx context.Context, givenSecrets map[string]string) error {
	if err := d.open(ctx, givenSecrets); err != nil {
		return err
	}
	// These only warn, as a destroy begins with an ordinary plan.
	for _, problem := range d.pins.Lost {
		problem.Severity, problem.Message = diag.SeverityWarning, "the apply will stop, as "+problem.Message
		d.reporter.Add(problem)
	}
	d.lasting = ctx
	d.walker.Walk(ctx, d.concerned(), walk.Pass{Handle: d.handle, Tolerate: func(n *walk.Node, err error) bool {
		d.report(ctx, n, err)
		return true
	}})
	d.unanswered.Wait()
	d.charts.Describe(ctx, d.checked)
	return ctx.Err()
}

// report passes on a node's error, if that is one that the apply would meet too.
func (d *dryRun) report(ctx context.Context, n *walk.Node, err error) {
	if err != nil && !isPremature(err) && (!d.isLeftToKRO(n) || report.Has(err, diag.ImmutableField)) {
		d.walker.Report(ctx, walk.Failure{Node: n, Err: err})
	}
}

// isLeftToKRO reports whether a node is in KRO's graph, of which a plan checks only the immutable fields.
func (d *dryRun) isLeftToKRO(n *walk.Node) bool {
	return d.purpose == checkPlan && d.plan.Compiler.Target == policy.KRO && (n.Operation == artifact.Observe || n.Operation == artifact.Read)
}

// concerned gives the nodes to check, and those that they read.
func (d *dryRun) concerned() []*walk.Node {
	needed := map[*walk.Node]bool{}
	var nodes []*walk.Node
	for _, n := range slices.Backward(d.walker.Graph.Nodes) {
		isCompared := n.Writes() || n.IsInventoried() && d.purpose == showDiff || n.Role == artifact.RoleGraphChild && d.stored != nil
		if needed[n] || n.Chart.Is(policy.ChartSecrets) || n.Operation == artifact.Share || d.checked[n.ID] && isCompared {
			nodes = append(nodes, n)
			for _, producer := range n.Reads {
				needed[producer] = true
			}
		}
	}
	return nodes
}

// isPremature reports whether an earlier step of the apply may remove an error's cause.
func isPremature(err error) bool {
	problem, _ := errors.AsType[diag.Diagnostic](err)
	return errors.Is(err, walk.ErrUndecided) || errors.Is(err, write.ErrTerminating) || expr.IsPending(err) || problem.Code == diag.ObjectMissing || cluster.LacksPrerequisite(err)
}

// checkTakeovers looks at what a plan cannot show, as its state does not have it: the objects that KRO
// would take, an instance that a create will take over, and what the first apply
// after that, or after an import, will prune. It also checks that the inventory will fit.
func (d *dryRun) checkTakeovers(ctx context.Context) error {
	inherits := d.stored != nil && (d.caller.creates() || d.caller.Imported)
	if !inherits && d.move == nil && !d.isOnKRO() && !d.plan.Known() {
		return nil
	}
	// This also keeps an object that has moved to a node that was not walked from counting as pruned.
	predicted, err := d.predict(ctx)
	if err == nil {
		err = d.checkPrediction(ctx, predicted)
	}
	if err != nil || !inherits {
		return err
	}
	if d.caller.creates() {
		d.reporter.Add(diag.Warningf(diag.Resumed, "the cluster already has %s, whose last apply is %s, and this create will take it over", d.plan.Owner, d.stored.Phase).
			Fix("That is expected after a killed apply. After a rename, add a moved block. Otherwise, make sure that no other configuration manages it."))
	}
	pruned, err := d.pruned(ctx)
	var toDelete []artifact.Ref
	for _, change := range pruned {
		n := d.walker.Graph.Node(change.Node)
		if change.Action == report.Deleted && (n == nil || n.IsPublished() || predicted.values[n.ID].Activity == evaluate.Inactive) {
			toDelete = append(toDelete, change.Ref)
		}
	}
	// A create has no state in which to name them, so its apply leaves them. KRO does not.
	deleter := "the apply"
	if d.caller.creates() && d.plan.Compiler.Target == policy.Direct {
		deleter = "the apply after this one"
	}
	if len(toDelete) > 0 && (d.caller.Imported || d.caller.isFresh()) {
		d.reporter.Add(diag.Warningf(diag.PrunedUnseen, "%s will delete what %s has in the cluster and the configuration lacks: %s", deleter, d.plan.Owner, artifact.Enumerate(toDelete)).
			Fix("To keep an object, add it to the composition."))
	}
	return err
}
