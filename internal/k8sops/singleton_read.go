package k8sops

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/roster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// statusObject gives a singleton as expressions see it. A field without data is absent, as KRO stores it.
func statusObject(status map[string]any) cluster.Object {
	return cluster.Object{"status": expr.WithoutNulls(status)}
}

// readSingleton gives the statusObject of a singleton, or nil if it is not there.
func (e *Executor) readSingleton(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
	stored, err := e.ledger.Read(ctx, singletonAt(ref))
	if stored == nil {
		return nil, err
	}
	status, err := e.hydrate(ctx, &stored.Inventory, &reporter{}, e.reader(&stored.Inventory, nil))
	return statusObject(status), err
}

// awaitOtherStatus waits for a singleton's status to change. It comes from many objects, so it is polled.
func (r *run) awaitOtherStatus(ctx context.Context, n *node, seen cluster.Object) (cluster.Object, error) {
	for attempt := 0; ; attempt++ {
		if err := pause(ctx, attempt); err != nil {
			return nil, err
		}
		if now, err := r.readSingleton(ctx, n.Singleton.Owner.Ref()); err != nil || now != nil && !reflect.DeepEqual(now, seen) {
			return now, err
		}
	}
}

// singletonWatch is changeWatches for a singleton.
func (r *run) singletonWatch(n *node, seen cluster.Object) func(context.Context) error {
	return func(ctx context.Context) error {
		now, err := r.awaitOtherStatus(ctx, n, seen)
		if err != nil {
			return err
		}
		n.updateOne(0, now)
		return errChanged
	}
}

// awaitReadyWhen holds a singleton back until its status passes the consumer's ready_when.
func (r *run) awaitReadyWhen(ctx context.Context, n *node, object cluster.Object) ([]cluster.Object, error) {
	for {
		reason, err := assess(n, object, usable)
		if reason == "" || err != nil {
			n.reach(ready)
			return []cluster.Object{object}, err
		}
		r.emit(Event{Node: n.ID, Action: Waiting, Detail: reason})
		if object, err = r.awaitOtherStatus(ctx, n, object); cluster.IsInterruption(err) {
			return nil, &stall{node: n.ID, what: "the singleton is not ready: " + reason, cause: err}
		} else if err != nil {
			return nil, err
		}
	}
}

// refreshSingletons adds the drift of a consumer's singletons to its state. The
// consumer is incomplete unless each is there, finished, and as it asked for.
func (e *Executor) refreshSingletons(ctx context.Context, state *State, consumer *artifact.Inventory, report *reporter) error {
	for _, entry := range consumer.Entries {
		if !isSingleton(entry) {
			continue
		}
		stored, err := e.ledger.Read(ctx, singletonAt(entry.Ref))
		listed, damage := roster.Of(stored)
		if err := errors.Join(err, damage); err != nil {
			return err
		}
		if listed == nil || listed.Consumers[consumer.Owner.ID()].Digest == "" {
			state.Phase = artifact.PhaseIncomplete
			continue
		}
		if listed.Consumers[consumer.Owner.ID()].Digest != listed.Terms.Digest {
			report.add(diag.Warningf(diag.SingletonMismatch, "the composition %q has changed the singleton %s since %s was applied", listed.Maker, stored.Owner, consumer.Owner).
				On(entry.Node, "").Fix("Make the same change here, and apply."))
			state.Phase = artifact.PhaseIncomplete
			continue
		}
		shared, problems := e.Refresh(ctx, stored.Owner, forSingleton(stored.Host, stored.Token))
		if err := report.within(entry.Node, problems); err != nil {
			return err
		}
		if shared.Phase == artifact.PhaseIncomplete {
			state.Phase = artifact.PhaseIncomplete
		}
		for _, drift := range shared.Drift {
			drift.Node = artifact.SingletonKey(entry.Node, drift.Node)
			state.Drift = append(state.Drift, drift)
		}
	}
	return nil
}

// checksWithin gives the ids inside a singleton that a rehearsal is to check.
func (h *rehearsal) checksWithin(n *node) []string {
	return keysWithin(n.ID, slices.Sorted(maps.Keys(h.checked)))
}

// rehearseSingleton tells what sharing a singleton would come to.
func (h *rehearsal) rehearseSingleton(ctx context.Context, n *node) error {
	h.book.expect(h.singletonEntry(n), true)
	if h.leaveOpen(n); !n.Singleton.Known() {
		return nil
	}
	stored, err := h.ledger.Read(ctx, n.Singleton.Owner)
	if err == nil && stored != nil {
		err = h.rehearseJoin(ctx, n, stored)
	}
	if problem, ok := errors.AsType[diag.Diagnostic](err); ok && problem.Code == diag.SingletonMismatch && h.assumeLive {
		problem.Severity = diag.SeverityWarning // the maker may make the same edit earlier in the same apply
		h.add(problem.On(n.ID, ""))
		return nil
	} else if err != nil {
		return err
	}
	caller := forSingleton(policy.Standalone, "")
	if h.assumeLive {
		return h.within(n.ID, h.DryRun(ctx, n.Singleton, DryRunOptions{Caller: caller, Changing: h.checksWithin(n), ReadOnly: h.mode == write.ReadOnly}))
	}
	changes, problems := h.Diff(ctx, n.Singleton, DiffOptions{Caller: caller})
	var object cluster.Object
	if len(changes) == 0 {
		object, err = h.readSingleton(ctx, n.Singleton.Owner.Ref())
	}
	err = errors.Join(err, h.within(n.ID, problems))
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, change := range changes {
		change.Node = artifact.SingletonKey(n.ID, change.Node)
		h.shared[n] = append(h.shared[n], change)
	}
	if object != nil {
		h.views[n] = expr.Variable{Data: object, Partial: true}
	}
	return err
}

func (h *rehearsal) rehearseJoin(ctx context.Context, n *node, stored *ledger.Stored) error {
	listed, err := roster.Of(stored)
	if err != nil {
		return err
	} else if listed == nil {
		return notASingleton(stored.Owner)
	}
	terms, err := roster.TermsOf(n.Singleton, hasInlineSecret(n.Singleton))
	if err != nil {
		return err
	}
	return h.enrol(ctx, listed, n.Singleton, n.ID, terms)
}

// prunedSingleton gives what becomes of a singleton that has left the plan.
func (h *rehearsal) prunedSingleton(ctx context.Context, entry artifact.Entry) ([]Change, error) {
	stored, err := h.ledger.Read(ctx, singletonAt(entry.Ref))
	listed, damage := roster.Of(stored)
	if listed == nil {
		return nil, errors.Join(err, damage)
	}
	if listed.Leave(h.plan.Owner.ID(), h.token); !listed.Closed() {
		return []Change{{Node: entry.Node, Ref: entry.Ref, Action: Released}}, nil
	}
	// To delete it is to apply a plan with nothing in it.
	emptied := &artifact.Plan{Owner: stored.Owner, Compiler: artifact.Compiler{Target: stored.Target}}
	changes, problems := h.Diff(ctx, emptied, DiffOptions{Caller: forSingleton(policy.Standalone, "")})
	for i, change := range changes {
		changes[i].Node = artifact.SingletonKey(entry.Node, change.Node)
	}
	return changes, h.within(entry.Node, problems)
}
