package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// warnOfInheritance says what a plan cannot show, as its state is empty: that a
// create will take over an owner that exists, and what the first apply after
// that, or after an import, will prune.
func (h *rehearsal) warnOfInheritance(ctx context.Context) error {
	if h.book.stored == nil || (!h.creates() && !h.Imported) {
		return nil
	}
	if h.creates() {
		h.add(diag.Warningf(diag.Resumed, "the cluster already has %s, whose last apply is %s, and this create will take it over", h.plan.Owner, h.book.stored.Phase).
			Fix("That is expected after a killed apply. After a rename, add a moved block. Otherwise, make sure that no other configuration manages it."))
	}
	rehearsed := map[*node]bool{}
	for _, n := range h.concerned() {
		rehearsed[n] = true
	}
	// An object that has moved to a node that was not rehearsed is not pruned.
	if err := h.foresee(ctx); err != nil {
		return err
	}
	pruned, err := h.pruned(ctx)
	var doomed []artifact.Ref
	for _, change := range pruned {
		if n := h.graph.byID[change.Node]; change.Action == Deleted && (n == nil || rehearsed[n] || h.isOff(n, map[*node]bool{})) {
			doomed = append(doomed, change.Ref)
		}
	}
	if len(doomed) > 0 {
		h.add(diag.Warningf(diag.PrunedUnseen, "the apply will delete what %s has in the cluster and the configuration lacks: %s", h.plan.Owner, artifact.Enumerate(doomed)).
			Fix("To keep an object, add it to the composition."))
	}
	return err
}

// isOff reports whether a condition on the instance alone switches off a node, or one that it reads.
func (h *rehearsal) isOff(n *node, seen map[*node]bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	active, err := expr.All(n.Activation, h.base)
	return (err == nil && active == false) || slices.ContainsFunc(n.reads, func(producer *node) bool { return h.isOff(producer, seen) })
}
