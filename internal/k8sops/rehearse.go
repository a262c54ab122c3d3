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
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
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
	if err == nil {
		err = h.vetTransition(ctx)
	}
	if problem, ok := errors.AsType[diag.Diagnostic](err); ok && problem.Code == diag.TargetChanged {
		return nil // the host replaces the instance, and deletes first
	}
	h.fail(err)
	return h.diagnostics()
}

// Diff gives the objects that an apply would change, in the order of the plan.
// On kro these include the children that KRO would change.
func (e *Executor) Diff(ctx context.Context, plan *artifact.Plan, options DiffOptions) ([]Change, diag.List) {
	var ids []string
	for _, resource := range plan.Resources {
		ids = append(ids, resource.ID)
	}
	options.Override = true // looking changes nothing
	h := e.newRehearsal(ctx, plan, ApplyOptions{Caller: options.Caller, Secrets: options.Secrets}, ids)
	if err := errors.Join(h.vetDefinitions(ctx, false), h.perform(ctx)); err != nil {
		h.fail(err)
		return nil, h.diagnostics()
	}
	changes, err := h.changes(ctx)
	h.fail(err)
	return changes, h.diagnostics()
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
		views: map[*node]expr.Variable{}, steps: map[*node][]step{}, undecided: map[string]bool{},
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
		if needed[n] || (h.checked[n.ID] && (n.writes() || (n.isListed() && !h.assumeLive))) {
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
	if out.open || n.Desired == nil || n.Operation == artifact.Share || slices.ContainsFunc(out.objects, func(o cluster.Object) bool { return !isNamed(o) }) {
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

// foretell gives a node's objects as they would be after the apply, as far as that is known.
func (h *rehearsal) foretell(ctx context.Context, n *node, desired []cluster.Object) ([]cluster.Object, error) {
	if n.Selector() != nil && expr.IsConcrete(desired[0]) {
		return h.readSelection(ctx, n, desired[0])
	} else if n.Selector() != nil {
		return nil, diag.Errorf(diag.ObjectMissing, "the selector is not known yet")
	}
	if err := h.expect(n, desired, true); err != nil {
		return nil, err
	}
	objects, errs := make([]cluster.Object, len(desired)), make([]error, len(desired))
	steps := make([]step, len(desired))
	_ = forEach(ctx, desired, func(ctx context.Context, i int, object cluster.Object) error {
		steps[i], errs[i] = h.try(ctx, n, object)
		objects[i] = steps[i].foretold(object)
		return nil // every object's problem is wanted
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steps[n] = steps
	return objects, errors.Join(errs...)
}

// foretold leaves out what a dry run makes up, and what the change may outdate.
func (s step) foretold(desired cluster.Object) cluster.Object {
	switch {
	case s.Effect == write.Unchanged || s.Effect == write.Skipped:
		return s.After
	case s.Effect == write.Updated || s.Effect == write.Adopted:
		updated, _ := expr.Keys("status").Remove(fields.WithoutBookkeeping(s.After)).(cluster.Object)
		return expr.Keys("metadata", "uid").Set(updated, cluster.UID(s.Outcome.Before))
	}
	return desired
}

func (h *rehearsal) try(ctx context.Context, n *node, desired cluster.Object) (s step, err error) {
	if !n.writes() {
		return h.look(ctx, n, desired)
	}
	if s.Request, err = h.withImport(ctx, h.request(n, desired)); err != nil {
		return s, err
	}
	s.Mode, s.AssumeLive = h.mode, h.assumeLive
	// The schema that the server has for these may be about to change, in this same apply.
	if !h.checked[n.ID] || n.Role == artifact.RoleInstance {
		s.Mode = write.ReadOnly
	}
	s.Outcome, err = write.Object(ctx, h.client, s.Request)
	if h.mayHeal(n, err) {
		s.Mode = write.ReadOnly
		s.Outcome, err = write.Object(ctx, h.client, s.Request)
	}
	h.saw(s.Outcome.Before)
	if !h.checked[n.ID] {
		return s, nil
	}
	for _, warning := range s.Warnings {
		h.add(warning.On(n.ID, ""))
	}
	return s, err
}

// look reads an object that we do not write.
func (h *rehearsal) look(ctx context.Context, n *node, desired cluster.Object) (step, error) {
	s := step{Request: write.Request{Declared: declare(n.Resource, desired), Entry: h.entryOf(n, artifact.RefOf(desired))}}
	live, err := h.client.Get(ctx, s.Request.Entry.Ref)
	s.Outcome = write.Outcome{Effect: write.Unchanged, Before: live, After: live}
	h.secrets.Derived(s.Declared.Secrets())
	switch h.sawSource(live); {
	case live == nil:
		s.Effect, s.After = write.Created, s.Declared.Object()
	case n.Role == artifact.RoleGraphChild:
		if s.After = s.Declared.Applied(kroManager, live); len(fields.Changes(live, s.After)) > 0 {
			s.Effect = write.Updated
		}
	}
	return s, err
}
