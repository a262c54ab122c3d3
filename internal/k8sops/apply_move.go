package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/move"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
)

// openMove gives the move with which the plan has to start, or nil.
func (o *operation) openMove(ctx context.Context, earlier artifact.Inventory, token string) (*move.Move, error) {
	if !move.IsDue(o.plan, earlier) {
		return nil, nil
	}
	instance, err := move.FindInstance(ctx, o.executor.client, earlier)
	return &move.Move{
		Client: o.executor.client, Graph: o.walker.Graph, Tracker: o.tracker, Reporter: o.reporter, Token: token,
		UID: earlier.UID, Instance: instance, Resumes: earlier.Target == o.plan.Compiler.Target,
	}, err
}

// checkMove refuses a move that would lose something, or delete a custom resource that the plan did not name.
func (o *operation) checkMove(ctx context.Context, predicted prediction, approval *changes.Approval) error {
	if o.move == nil {
		return nil
	}
	o.move.Unnamed = predicted.unnamed
	if err := o.move.Check(ctx, o.executor.singletons); err != nil || o.move.ToKRO() {
		return err
	}
	if o.caller.creates() && o.caller.Inherited == "" {
		return nil // a create has no state to name it in
	}
	return o.executor.requireApproved(ctx, o.plan.Owner, o.customResource(), approval)
}

// customResource gives the entry of the object that KRO was given, if the instance has one.
func (o *operation) customResource() []artifact.Entry {
	return slices.DeleteFunc(o.tracker.Entries(), func(entry artifact.Entry) bool { return entry.Role != artifact.RoleInstance })
}

// changeTarget carries out the move, if there is one, and reports whether the apply can go on.
func (a *apply) changeTarget(ctx context.Context) bool {
	if a.move == nil {
		return true
	}
	err := a.journal.SaveEarlier(ctx)
	if err == nil {
		// A later change of the token would take its annotation back from KRO.
		err = a.executor.transfer(ctx, a.header, a.tracker.Entries(), a.journal.Check)
	}
	if err == nil {
		err = a.move.Run(ctx, a.journal)
	}
	a.reporter.Fail(err)
	if err != nil || a.move.ToKRO() {
		return err == nil
	}
	request := prune.Request{Entries: a.customResource(), Before: a.journal.Guard.Check, Reason: "the instance has moved to the target direct"}
	result := a.remove(ctx, request)
	for _, kept := range result.Retained {
		a.reporter.Add(diag.Errorf(diag.MoveRefused, "%s was not deleted: %s", kept.Resource, kept.Reason).Fix("Delete it with kubectl, as it has no children left, and apply again."))
	}
	return result.Status == artifact.DeletionComplete && len(result.Retained) == 0
}
