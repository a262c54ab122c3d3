package k8sops

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/secrets"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/singleton"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// shareHandler carries out the operation Share: it joins a singleton, and applies that one's own plan.
type shareHandler struct {
	*operation
	journal *inventory.Journal
	options ApplyOptions

	mu sync.Mutex
	// doneByNode holds the keys of each singleton's resources that are as planned.
	doneByNode map[*walk.Node][]string
}

// handle gives the one object that stands for the singleton in expressions.
func (h *shareHandler) handle(ctx context.Context, n *walk.Node) ([]cluster.Object, error) {
	entry, applicant, err := h.applyFor(n)
	if err != nil {
		return nil, err
	}
	_, listed := h.tracker.Earlier(entry.Ref)
	var object cluster.Object
	var overtaken error
	// Holders in this process take turns. One in another process may overtake this one, which then starts again.
	err = retry.While(ctx, retry.Forever, func(err error) bool { return overtaken == nil && inventory.IsChanged(err) }, func() error {
		overtaken = h.journal.BeforeWrite(ctx)
		if overtaken != nil {
			return overtaken
		}
		var membership singleton.Membership
		err := h.awaitCreatorsEdit(ctx, n, listed, func() (err error) {
			membership, err = h.executor.singletons.Join(ctx, applicant, h.reporter)
			return err
		})
		if _, refused := errors.AsType[diag.Diagnostic](err); !refused {
			h.tracker.Record(entry, !listed)
		}
		if err == nil {
			object, err = h.applySingleton(ctx, n, membership)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	n.Follow = h.poll(n)
	object, err = h.walker.Watch(ctx, n, entry.Ref, object, n.Judge(walk.Usable))
	return []cluster.Object{object}, err
}

// applyFor notes the entry by which the instance finds its singleton again, and describes its wish to join.
func (o *operation) applyFor(n *walk.Node) (artifact.Entry, singleton.Applicant, error) {
	entry := n.Entry(n.Singleton.Owner.Ref())
	// Two nodes may share one singleton. The first has the entry, which goes after what either needs.
	for _, twin := range o.walker.Graph.Nodes {
		if twin != n && twin.Singleton != nil && twin.Singleton.Owner.ID() == n.Singleton.Owner.ID() {
			entry.DeleteAfter = slices.Compact(slices.Sorted(slices.Values(slices.Concat(entry.DeleteAfter, twin.DeleteAfter))))
		}
	}
	entry.Node = o.tracker.Intend(entry, true)
	if !n.Singleton.Known() {
		return entry, singleton.Applicant{}, walk.ErrUndecided
	}
	spec, err := singleton.SpecOf(n.Singleton, secrets.HasInline(n.Singleton))
	return entry, singleton.Applicant{Owner: o.plan.Owner, Host: o.caller.Host, Token: o.header.Token, Node: entry.Node, Plan: n.Singleton, Spec: spec}, err
}

// awaitCreatorsEdit repeats an attempt for a while, if it fails because a
// singleton's creator has not made the same edit yet.
func (o *operation) awaitCreatorsEdit(ctx context.Context, n *walk.Node, edited bool, attempt func() error) error {
	var waiting sync.Once
	return retry.While(ctx, o.executor.Timeouts.SingletonEdit, func(err error) bool {
		problem, _ := errors.AsType[diag.Diagnostic](err)
		if !edited || problem.Code != diag.SingletonMismatch {
			return false
		}
		waiting.Do(func() { o.reporter.Emit(report.Event{Node: n.ID, Action: report.Waiting, Detail: problem.Message}) })
		return true
	}, attempt)
}

// applySingleton always waits, as the status is all that holders have of a singleton.
func (h *shareHandler) applySingleton(ctx context.Context, n *walk.Node, membership singleton.Membership) (cluster.Object, error) {
	options := ApplyOptions{
		Caller: asHolder(h.caller.Host, membership.Token), Wait: true,
		Approval: h.options.Approval.Within(n.ID), Progress: h.reporter.ProgressOf(n.ID),
	}
	options.membership = &membership
	if h.options.RunHook != nil {
		options.RunHook = func(ctx context.Context, id string, hook policy.Hook) error {
			return h.options.RunHook(ctx, artifact.SingletonKey(n.ID, id), hook)
		}
	}
	result, problems := h.executor.Apply(ctx, n.Singleton, options)
	h.noteDone(n, result.Done)
	if result.Resumed {
		recording, cancel := cluster.Afterwards(ctx, h.executor.Timeouts.Record)
		defer cancel()
		problems.Add(report.Describe(h.executor.singletons.RestoreHolders(recording, n.Singleton.Owner), "")...)
	}
	if problems.Has(diag.Interrupted) {
		return nil, context.Canceled
	}
	return status.AsObject(result.Status), h.reporter.AddFrom(n.ID, problems)
}

func (h *shareHandler) noteDone(n *walk.Node, ids []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range ids {
		h.doneByNode[n] = append(h.doneByNode[n], artifact.SingletonKey(n.ID, id))
	}
}

// done lists the keys of the resources that are as planned, in the singletons that the instance still holds.
func (h *shareHandler) done() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var keys []string
	for _, n := range h.walker.Graph.Nodes {
		if n.Singleton != nil && !h.tracker.IsDropped(n.Singleton.Owner.Ref()) {
			keys = append(keys, h.doneByNode[n]...)
		}
	}
	return keys
}

var errSameStatus = errors.New("the singleton's status is not yet as needed")

// poll follows a singleton's status, which comes from many objects.
func (h *shareHandler) poll(n *walk.Node) func(context.Context, artifact.Ref, func(cluster.Object) (bool, error)) error {
	return func(ctx context.Context, _ artifact.Ref, check func(cluster.Object) (bool, error)) error {
		isSame := func(err error) bool { return errors.Is(err, errSameStatus) }
		err := retry.While(ctx, retry.Forever, isSame, func() error {
			object, err := h.executor.statuses().OfSingleton(ctx, n.Singleton.Owner.Ref())
			if err != nil {
				return err
			}
			if done, err := check(object); done || err != nil {
				return err
			}
			return errSameStatus
		})
		if isSame(err) {
			return ctx.Err()
		}
		return err
	}
}

// keysWithin gives the ids that an instance's keys have inside its singleton. It keeps nil.
func keysWithin(node string, keys []string) []string {
	ids := keys[:0:0]
	for _, key := range keys {
		if id, inside := strings.CutPrefix(key, artifact.SingletonKey(node, "")); inside {
			ids = append(ids, id)
		}
	}
	return ids
}
