package k8sops

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
)

const (
	// recordingTime is how long past its end a run may take to write its inventory.
	recordingTime = 15 * time.Second
	// rollbackTime bounds a rollback, which often follows a time-out.
	rollbackTime = 2 * time.Minute
)

// run is one apply, or one rehearsal of it.
type run struct {
	*Executor
	*reporter
	ApplyOptions
	plan        *artifact.Plan
	graph       *graph
	deleteAfter map[string][]string
	book        *book
	// token is the one that the run marks its objects with.
	token string
	// pinned holds the value of each sensitive input, and base the variables that are no nodes.
	pinned map[string]string
	base   expr.Scope
	// lostPins reports the sensitive inputs whose value is no longer to be had.
	lostPins diag.List
	// home, if set, makes the namespace that holds the inventory.
	home       *node
	homeObject cluster.Object
	// namespaces holds the nodes that write a Namespace.
	namespaces []*node
	slots      chan struct{}
	// lasting ends only with the whole run. A write under it is not cut short by
	// another's failure, so that what became of it is known.
	lasting context.Context //nolint:containedctx // a run lives no longer than its call

	resumeNotice sync.Once
	resumed      bool
	// unlisted says that the run began with neither an inventory nor a token.
	unlisted bool
}

// Apply brings the cluster to a plan. It writes the resources in the order of
// their edges, stops at the first failure, and prunes only if there was none.
func (e *Executor) Apply(ctx context.Context, plan *artifact.Plan, options ApplyOptions) (Result, diag.List) {
	r := e.newRun(ctx, plan, options)
	result, err := r.apply(ctx)
	if err != nil {
		r.fail(err)
		result = Result{Token: options.Token, Phase: artifact.PhaseIncomplete}
	}
	return result, r.diagnostics()
}

func (e *Executor) newRun(ctx context.Context, plan *artifact.Plan, options ApplyOptions) *run {
	r := &run{
		Executor: e, reporter: &reporter{progress: options.Progress}, ApplyOptions: options,
		plan: plan, graph: newGraph(plan), slots: make(chan struct{}, parallelism), lasting: ctx,
	}
	r.deleteAfter = deleteAfter(plan, r.graph)
	r.namespaces = slices.DeleteFunc(slices.Clone(r.graph.order), func(n *node) bool { return !n.isNamespace() || !n.writes() })
	return r
}

// apply fails only while nothing has been written.
func (r *run) apply(ctx context.Context) (Result, error) {
	if err := r.checkPlan(); err != nil {
		return Result{}, err
	}
	turn, err := r.takeTurn(ctx, r.plan.Owner)
	if err != nil {
		return Result{}, err
	}
	defer turn.end()
	if r.creates() && turn.created != "" {
		return Result{}, diag.Errorf(diag.DuplicateCreate, "two resources of this run create %s", r.plan.Owner).Fix("Give one of the two another name, or remove it.")
	}
	if err := r.open(ctx); err != nil {
		return Result{}, err
	}
	if err := errors.Join(r.requireSecrets(), r.foresee(ctx)); err != nil {
		return Result{}, err
	}
	if err := r.admitUnlisted(ctx); err != nil {
		return Result{}, err
	}
	result := r.finish(ctx, r.execute(ctx))
	if r.creates() {
		turn.created = result.Token
	}
	return result, nil
}

// checkPlan refuses up front what could otherwise only fail halfway.
func (r *run) checkPlan() error {
	if !r.plan.Known() {
		return diag.Errorf(diag.InvalidArgument, "the plan of %s still has values that are not known", r.plan.Owner)
	}
	var problems diag.List
	for _, n := range r.graph.order {
		if n.Operation == artifact.Run && r.RunHook == nil && !n.Hook.SatisfiedExternally {
			problems.Add(diag.Errorf(diag.HookFailed, "this run may not run hooks").On(n.ID, "").
				Fix("Deploy with the typekro command and --allow-hooks, or do the hook's work elsewhere and set satisfied_externally = true."))
		}
	}
	return problems.Err()
}

// execute reports whether everything succeeded.
func (r *run) execute(ctx context.Context) bool {
	if err := r.takeOver(ctx); err != nil {
		r.fail(err)
		return false
	}
	outer, inner := r.graph.split()
	if r.RunHook != nil && slices.ContainsFunc(inner, func(n *node) bool { return n.Operation == artifact.Run }) {
		r.Wait = true // a hook that follows KRO's children cannot do without them
	}
	failures := walk(ctx, outer, r.visit)
	if instance := r.graph.byID[artifact.InstanceID]; len(failures) == 0 && instance != nil && r.Wait {
		failures = r.followInstance(ctx, instance, outer, inner)
	}
	if len(failures) > 0 {
		r.explain(ctx, failures)
		return false
	}
	r.Rollback = false // from here on the old objects go, and the new ones are all there is
	if err := r.gatherStrays(ctx); err != nil {
		r.fail(err)
		return false
	}
	return r.prune(ctx)
}

// finish records the run, however it ended.
func (r *run) finish(ctx context.Context, succeeded bool) Result {
	result := Result{Resumed: r.resumed, Phase: artifact.PhaseIncomplete}
	if !succeeded && r.Rollback && !errors.Is(ctx.Err(), context.Canceled) && r.rollBack(ctx) {
		return result
	}
	inventory := r.book.inventory(false)
	status, err := r.finalStatus(ctx, &inventory, succeeded)
	if succeeded && err == nil {
		inventory.Phase, inventory.Secrets.InUse = r.finalPhase(), inventory.Secrets.Wanted
	} else if succeeded {
		r.fail(err)
	}
	recording := afterwards
	if succeeded {
		recording = outlasting // one request that hangs must not fail a run that has time left
	}
	ctx, cancel := recording(ctx, recordingTime)
	defer cancel()
	if !succeeded && r.Token == "" && len(inventory.Entries) == 0 && r.withdraw(ctx) {
		return result
	}
	result.Token, result.Done, result.Status = r.token, r.done(), status
	if err := r.book.save(ctx, inventory); err == nil {
		result.Phase = inventory.Phase
	} else if succeeded || !ledger.IsChanged(err) {
		r.fail(err)
	}
	if stored := r.book.stored; stored != nil && stored.Token != r.token {
		result.Token = r.Token // the run took nothing over
	}
	return result
}

func (r *run) finalStatus(ctx context.Context, inventory *artifact.Inventory, succeeded bool) (map[string]any, error) {
	limit := explainingTime
	if succeeded {
		limit = schemaPatience + recordingTime
	}
	ctx, cancel := afterwards(ctx, limit)
	defer cancel()
	return r.hydrate(ctx, inventory, r.reporter, r.lastSeen())
}

func (r *run) finalPhase() artifact.Phase {
	if r.Wait {
		return artifact.PhaseReady
	}
	return artifact.PhaseApplied
}

// withdraw deletes the inventory of a create that made nothing, and reports whether it is gone.
func (r *run) withdraw(ctx context.Context) bool {
	// A write that was cut short may have stored one that the book does not know of.
	gone, err := r.ledger.Delete(ctx, r.plan.Owner, r.token)
	return gone || (r.book.stored == nil && (err == nil || !r.book.inDoubt))
}

func (r *run) done() []string {
	var ids []string
	for _, n := range r.graph.order {
		objects, _ := n.snapshot()
		undone := slices.ContainsFunc(objects, func(object cluster.Object) bool {
			key := artifact.RefOf(object).Key()
			return r.book.dropped[key] && r.book.created[key]
		})
		instance := r.graph.byID[artifact.InstanceID]
		handedOver := n.Role == artifact.RoleGraphChild && instance != nil && instance.isPublished()
		if (n.isPublished() || handedOver) && !undone {
			ids = append(ids, n.ID)
		}
		if n.Singleton != nil && !r.book.dropped[n.Singleton.Owner.Ref().Key()] {
			ids = append(ids, n.doneWithin...)
		}
	}
	return ids
}

// lastSeen reads objects from the run's own memory, if it has them.
func (r *run) lastSeen() getter {
	seen := map[artifact.Key]cluster.Object{}
	for _, n := range r.graph.order {
		objects, _ := n.snapshot()
		for _, object := range objects {
			seen[artifact.RefOf(object).Key()] = object
		}
	}
	return func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		if object := seen[ref.Key()]; object != nil && !r.book.dropped[ref.Key()] {
			return object, nil
		}
		return r.client.Get(ctx, ref)
	}
}

// newToken has 80 random bits.
func newToken() string { return rand.Text()[:16] }
