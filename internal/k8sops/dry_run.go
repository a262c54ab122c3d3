package k8sops

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// DryRun tells what the cluster would say to the objects that change, and
// stores nothing. The plan may hold unknown values. What is not there yet, such
// as a kind or a namespace, is no error: the apply may make it first.
func (e *Executor) DryRun(ctx context.Context, plan *artifact.Plan, options DryRunOptions) diag.List {
	unnamed := plan.Bindings.Instance.Get("metadata", "name").IsUnknown() || plan.Bindings.Instance.Get("metadata", "namespace").IsUnknown()
	if unnamed || (len(options.Changing) == 0 && len(plan.ImmutableSpec) == 0) {
		return nil
	}
	h := e.newRehearsal(ctx, plan, ApplyOptions{Caller: options.Caller}, options.Changing)
	if h.assumeLive = true; options.ReadOnly {
		h.mode = write.ReadOnly
	}
	if h.fail(h.vetDefinitions(ctx, options.Replaces)); options.Replaces || h.diagnostics().HasErrors() {
		return h.diagnostics()
	}
	err := h.perform(ctx)
	if err == nil && h.checked[artifact.InstanceID] && h.Token != "" {
		err = h.vetTransition(ctx, h.book.earlier.sorted())
	}
	if err == nil {
		err = h.warnOfInheritance(ctx)
	}
	if problem, ok := errors.AsType[diag.Diagnostic](err); ok && problem.Code == diag.TargetChanged {
		return nil // the host replaces the instance, and deletes first
	}
	h.fail(err)
	return h.diagnostics()
}

// rehearsal is a run that waits for nothing and stores nothing.
type rehearsal struct {
	*run
	mode write.Mode
	// assumeLive checks an object as if what only the apply can tell stayed as it is.
	assumeLive bool
	checked    map[string]bool

	mu sync.Mutex
	// views holds each node as expressions see it, and steps its writes.
	views map[*node]expr.Variable
	steps map[*node][]step
	// shared holds what a diff has found in each singleton.
	shared map[*node][]Change
	// undecided holds the ids of the nodes whose objects cannot all be named yet.
	undecided map[string]bool
}

// step is the rehearsed write of one object.
type step struct {
	write.Request
	write.Outcome
}

func (e *Executor) newRehearsal(ctx context.Context, plan *artifact.Plan, options ApplyOptions, ids []string) *rehearsal {
	h := &rehearsal{
		run: e.newRun(ctx, plan, options), mode: write.DryRun, checked: map[string]bool{},
		views: map[*node]expr.Variable{}, steps: map[*node][]step{}, shared: map[*node][]Change{}, undecided: map[string]bool{},
	}
	for _, id := range ids {
		h.checked[id] = true
	}
	return h
}

func (h *rehearsal) perform(ctx context.Context) error {
	if err := h.open(ctx); err != nil {
		return err
	}
	h.foretellLostPins()
	if h.book.stored == nil || h.plan.Compiler.Target == policy.KRO {
		base, err := h.plan.Bindings.Foreseen(h.pinned)
		if h.base = base; err != nil {
			return err
		}
	}
	walk(ctx, h.concerned(), func(ctx context.Context, n *node) error {
		objects, err := h.rehearse(ctx, n)
		if err != nil && !isPremature(err) {
			for _, f := range flatten([]failure{{n, err}}) {
				h.add(describe(f.err, n.ID)...)
			}
		}
		if err != nil {
			h.leaveOpen(n)
		}
		n.publish(objects)
		return nil
	})
	return ctx.Err()
}

// concerned gives the nodes to check, and those that they read.
func (h *rehearsal) concerned() []*node {
	needed := map[*node]bool{}
	var nodes []*node
	for _, n := range slices.Backward(h.graph.order) {
		if needed[n] || n.Operation == artifact.Share || (h.checked[n.ID] && (n.writes() || (n.isListed() && !h.assumeLive))) {
			nodes = append(nodes, n)
			for _, producer := range n.reads {
				needed[producer] = true
			}
		}
	}
	return nodes
}

// isPremature reports whether an earlier step of the apply may remove an error's cause.
func isPremature(err error) bool {
	problem, _ := errors.AsType[diag.Diagnostic](err)
	return passes(err) || expr.IsPending(err) || problem.Code == diag.ObjectMissing ||
		cluster.Is(err, cluster.NamespaceMissing, cluster.NamespaceTerminating)
}

func (h *rehearsal) leaveOpen(n *node) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.undecided[n.ID], h.views[n] = true, expr.Variable{Data: expr.Symbolic{}}
}

func (h *rehearsal) rehearse(ctx context.Context, n *node) ([]cluster.Object, error) {
	scope := h.base.Only(n.Inputs()...)
	for _, producer := range n.reads {
		if err := producer.awaitPublished(ctx); err != nil {
			return nil, err
		}
		if n.inactive = producer.inactive; n.inactive {
			return nil, nil
		}
		h.mu.Lock()
		scope[producer.ID] = h.views[producer]
		h.mu.Unlock()
	}
	out, err := render(n.Resource, n.Desired, scope, h.plan.Compiler.Target)
	if n.inactive = out.inactive; err != nil || n.inactive {
		return nil, err
	}
	if n.Operation == artifact.Share && !out.open {
		return nil, h.rehearseSingleton(ctx, n)
	}
	if out.open || n.Desired == nil || slices.ContainsFunc(out.objects, func(o cluster.Object) bool { return !isNamed(o) }) {
		h.leaveOpen(n)
		return nil, nil
	}
	if err := h.locate(ctx, n.Resource, h.plan.Owner, out.objects); err != nil {
		return nil, err
	}
	objects, err := h.foretell(ctx, n, out.objects)
	if err != nil {
		return nil, err
	}
	view := variable(objects, n.IsCollection(), kindSchema(n))
	view.Partial = true
	h.mu.Lock()
	defer h.mu.Unlock()
	h.views[n] = view
	return objects, nil
}
