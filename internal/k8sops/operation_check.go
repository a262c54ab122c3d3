package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
)

// checkPrediction refuses up front what could otherwise only fail halfway, or lose an object. It only reads.
func (o *operation) checkPrediction(ctx context.Context, predicted prediction) error {
	if o.plan.Known() {
		if err := inventory.CheckSize(o.header, o.tracker.Intended(), predicted.declared); err != nil {
			return err
		}
	}
	if err := o.checkMove(ctx, predicted); err != nil {
		return err
	}
	if err := o.checkDroppedChildren(ctx); err != nil {
		return err
	}
	return o.checkNewChildren(ctx)
}

// checkMove refuses a move that would lose something, or delete a custom resource that the plan did not name.
func (o *operation) checkMove(ctx context.Context, predicted prediction) error {
	if o.move == nil {
		return nil
	}
	o.move.Unnamed = predicted.unnamed
	// A fresh create has no state to name the custom resource in.
	if err := o.move.Check(ctx, o.executor.singletons); err != nil || o.move.ToKRO() || o.caller.isFresh() {
		return err
	}
	return o.gate.Require(ctx, artifact.WithRole(o.tracker.Entries(), artifact.RoleInstance))
}

// checkDroppedChildren refuses a plan on which KRO would delete a child that it
// did not name. KRO cannot be told to leave one, so this comes before any write.
func (o *operation) checkDroppedChildren(ctx context.Context) error {
	approved := o.gate.Approval
	dropped := slices.DeleteFunc(artifact.WithRole(o.tracker.Entries(), artifact.RoleGraphChild), func(child artifact.Entry) bool {
		// A fresh create has no state to name them in, so its dry run has.
		return approved.Keeps(child.Node, child.Ref) || o.caller.isFresh() && !approved.Protects(child.Node, child.Ref)
	})
	return o.gate.Require(ctx, dropped)
}

// checkNewChildren refuses to let KRO take another instance's objects, and notes those that it does take over.
func (o *operation) checkNewChildren(ctx context.Context) error {
	children := slices.DeleteFunc(artifact.WithRole(o.tracker.Intended(), artifact.RoleGraphChild), func(child artifact.Entry) bool { return o.tracker.WasListed(child.Ref) })
	exist, err := o.kro.CheckNewChildren(ctx, children)
	for i, child := range children {
		if exist[i] {
			o.takenOver = append(o.takenOver, child.Ref)
		}
	}
	if o.stored != nil && o.stored.Phase == artifact.PhaseIncomplete {
		for _, child := range artifact.WithRole(o.stored.Entries, artifact.RoleGraphChild) {
			if child.Adopted {
				o.takenOver = append(o.takenOver, child.Ref)
			}
		}
	}
	o.tracker.MarkAdopted(o.takenOver)
	return err
}
