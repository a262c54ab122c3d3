package k8sops

import (
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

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

// changes gives what a rehearsal of the whole plan found.
func (h *rehearsal) changes(ctx context.Context) ([]Change, error) {
	var changes []Change
	for _, n := range h.graph.order {
		changes = append(changes, h.shared[n]...)
		for _, s := range h.steps[n] {
			live, planned := s.Outcome.Before, s.After
			if !n.isListed() || n.Role == artifact.RoleGeneratedCRD || planned == nil || s.Effect == write.Unchanged || s.Effect == write.Skipped {
				continue
			}
			if s.Effect == write.Created {
				planned = s.Declared.Object()
			}
			last := s.Request.Entry.Written
			changes = append(changes, Change{
				Node: n.ID, Ref: s.Request.Entry.Ref, Action: Action(s.Effect),
				Live: h.shown(live, s.Declared, last), Planned: h.shown(planned, s.Declared, last),
			})
		}
	}
	pruned, err := h.pruned(ctx)
	return append(changes, pruned...), err
}

func (h *rehearsal) pruned(ctx context.Context) ([]Change, error) {
	var changes []Change
	_, stale := h.book.partition()
	for _, entry := range h.withPresentContracts(stale) {
		if h.undecided[entry.Node] {
			continue
		}
		if isSingleton(entry) {
			within, err := h.prunedSingleton(ctx, entry)
			if changes = append(changes, within...); err != nil {
				return nil, err
			}
			continue
		}
		live, err := h.client.Get(ctx, entry.Ref)
		if err != nil {
			return nil, err
		}
		action := Deleted
		if entry.Lifecycle.Deletion == policy.Retain {
			action = Released
		}
		if h.saw(live); live != nil {
			changes = append(changes, Change{Node: entry.Node, Ref: entry.Ref, Action: action, Live: h.shown(live, fields.Declared{}, entry.Written)})
		}
	}
	return changes, nil
}

// lastApplied is kubectl's copy of an object, secrets and all.
var lastApplied = expr.Keys("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")

// shown gives an object as a diff shows it.
func (h *rehearsal) shown(object cluster.Object, declared fields.Declared, last artifact.Written) map[string]any {
	if object == nil {
		return nil
	}
	var tree any = declared.Mask(object, last)
	if kinds.IsSecret(artifact.RefOf(object).GroupKind()) {
		tree = expr.Keys("data").Each().Replace(tree, func(any) (any, bool) { return expr.Masked{}, true })
	}
	masked, _ := lastApplied.Remove(expr.Keys("status").Remove(tree)).(map[string]any)
	redacted, _ := h.value(artifact.WithoutMarks(fields.WithoutBookkeeping(masked))).(map[string]any)
	return redacted
}
