package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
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
	// SaveEarlier has recorded the deletion.
	request := prune.Request{Entries: artifact.WithRole(a.tracker.Entries(), artifact.RoleInstance), Before: a.journal.Guard.Check, Reason: "the instance has moved to the target direct"}
	result := a.remove(ctx, request)
	for _, kept := range result.Retained {
		a.reporter.Add(diag.Errorf(diag.MoveRefused, "%s was not deleted: %s", kept.Resource, kept.Reason).Fix("Delete it with kubectl, as it has no children left, and apply again."))
	}
	return result.Status == artifact.DeletionComplete && len(result.Retained) == 0
}
