package k8sops

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cure"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/drift"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/prune"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/restore"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// writeHandler carries out the operations Write and Pin.
type writeHandler struct {
	op          *operation
	journal     *inventory.Journal
	definitions *kro.Definitions
	predicted   prediction
	// updates is nil unless the run may have to undo them.
	updates *restore.Log
	// fence is that of write.Request.
	fence string
	slots chan struct{}
	// lasting ends only with the whole run. A write under it is not cut short by
	// another's failure, so that what became of it is known.
	lasting context.Context
	// resumed says that the run has met objects of an earlier create.
	resumed atomic.Bool
}

func newWriteHandler(ctx context.Context, op *operation, journal *inventory.Journal, definitions *kro.Definitions, predicted prediction) *writeHandler {
	h := &writeHandler{
		op: op, journal: journal, definitions: definitions, predicted: predicted,
		slots: make(chan struct{}, parallel.Limit), lasting: ctx,
	}
	if op.stored != nil && op.stored.Deleting != "" {
		h.fence = inventory.NewToken()
	}
	if predicted.namespace != nil {
		journal.CreateNamespace = h.createInventoryNamespace
	}
	return h
}

func (h *writeHandler) handle(ctx context.Context, n *walk.Node, desired []cluster.Object) ([]cluster.Object, error) {
	followJobsToTheirEnd(h.op.executor.client, n, desired)
	if !h.predicted.complete[n] {
		for _, object := range desired {
			h.op.tracker.IntendFields(artifact.RefOf(object), h.op.declare(n, object))
		}
	}
	return walk.ForEachObject(func(ctx context.Context, n *walk.Node, object cluster.Object) (cluster.Object, error) {
		if n.Role != artifact.RoleGraph {
			return h.write(ctx, n, object, func() error { return nil })
		}
		return h.definitions.Write(ctx, n, object, func(rgd cluster.Object, check func() error) (cluster.Object, error) {
			return h.write(ctx, n, rgd, check)
		})
	})(ctx, n, desired)
}

// handleUnplanned writes a node's one object, which has fields that the plan does not have.
func (h *writeHandler) handleUnplanned(ctx context.Context, n *walk.Node, object cluster.Object) ([]cluster.Object, error) {
	if err := h.op.intend(n, []cluster.Object{object}, true); err != nil {
		return nil, err
	}
	h.op.tracker.IntendFields(artifact.RefOf(object), h.op.declare(n, object))
	return h.handle(ctx, n, []cluster.Object{object})
}

// write writes one object. It calls check ahead of the first request that changes anything.
func (h *writeHandler) write(ctx context.Context, n *walk.Node, desired cluster.Object, check func() error) (cluster.Object, error) {
	request, err := h.op.writeRequest(ctx, n, desired)
	if err != nil {
		return nil, err
	}
	request.Fence = h.fence
	// An import and a moved helm_release are planned as such, and the pinned Secret may have been restored by hand.
	request.Approve = h.op.gate.ForWrite(request.Entry, h.op.caller.Imported || h.op.isMovedFromHelm(n) || n.Operation == artifact.Pin)
	request.Remove = func() error { return h.deleteForRecreate(request.Entry) }
	request.Before = func(context.Context) error {
		if err := check(); err != nil {
			return err
		}
		if request.Listed && (n.Role == artifact.RoleInstance || n.Role == artifact.RoleGraph) {
			return h.journal.BeforeDelete(h.lasting) // KRO prunes the children that the update drops
		}
		return h.journal.BeforeWrite(h.lasting)
	}
	var outcome write.Outcome
	attempt := func() (err error) {
		select {
		case h.slots <- struct{}{}:
			defer func() { <-h.slots }()
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		outcome, err = h.send(request)
		return err
	}
	isBeingCured := func(err error) bool { return h.op.executor.applied.Cure(ctx, desired, err) != "" }
	err = h.op.awaitCreatorsEdit(ctx, n, request.Listed, func() error {
		return h.op.walker.Retry(ctx, n, request.Entry.Ref, func() error { return retry.While(ctx, h.op.executor.Timeouts.Cure, isBeingCured, attempt) })
	})
	h.op.reporter.Learn(outcome.Before)
	if err != nil {
		return nil, cure.ExplainAllocation(ctx, h.op.executor.client, h.op.tracker, desired, err)
	}
	return outcome.After, h.record(n, request, outcome)
}

// send writes an object, and notes a failure that may have gone through.
func (h *writeHandler) send(request write.Request) (write.Outcome, error) {
	outcome, err := write.Object(h.lasting, h.op.executor.client, request)
	if outcome.Original != nil && (outcome.MayHaveWritten || outcome.MayHaveDeleted) && !h.op.tracker.IsNew(request.Entry.Ref) {
		h.updates.Add(restore.Update{Claim: request.Claim(), Before: outcome.Original, After: outcome.After})
	}
	if err != nil && outcome.MayHaveWritten {
		h.op.tracker.RecordInDoubt(outcome.Entry, outcome.MayHaveCreated && !request.Listed && h.op.caller.Token == "")
	}
	return outcome, err
}

func (h *writeHandler) record(n *walk.Node, request write.Request, outcome write.Outcome) error {
	reporter, tracker := h.op.reporter, h.op.tracker
	for _, warning := range outcome.Warnings {
		reporter.Add(warning.On(n.ID, ""))
	}
	reporter.Learn(outcome.After)
	reporter.Emit(report.Event{Node: n.ID, Ref: outcome.Entry.Ref, Action: outcome.Effect})
	if outcome.Resumed {
		h.noteResumed()
	}
	if outcome.Effect == report.Skipped {
		tracker.Drop(outcome.Entry.Ref)
		return nil
	}
	var err error
	outcome.Entry.Written = drift.WithSources(outcome.Entry.Written, n)
	if n.Role == artifact.RoleInstance {
		tracker.RecordChildren()
		err = kro.CheckAdmitted(request.Declared.Object(), outcome.After)
	}
	if err != nil {
		outcome.Entry.Written.Fields = request.Entry.Written.Fields // what the server dropped has to be sent again next time
	}
	tracker.Record(outcome.Entry, outcome.Effect == report.Created)
	return err
}

func (h *writeHandler) noteResumed() {
	if !h.resumed.Swap(true) {
		h.op.reporter.Add(diag.Warningf(diag.Resumed, "the cluster has objects of an earlier create of %s, and this run goes on with them", h.op.plan.Owner).
			Fix("That is expected after a failed or interrupted apply. Otherwise, make sure that no other configuration manages it."))
	}
}

// createInventoryNamespace writes the one object that has to go ahead of the
// inventory. Until then, only its annotations show whose it is.
func (h *writeHandler) createInventoryNamespace() error {
	request, err := h.op.writeRequest(h.lasting, h.predicted.namespace, h.predicted.namespaceObject)
	if err != nil {
		return err
	}
	outcome, err := h.send(request)
	if err != nil {
		return err
	}
	return h.record(h.predicted.namespace, request, outcome)
}

func (h *writeHandler) deleteForRecreate(entry artifact.Entry) error {
	others := slices.DeleteFunc(h.op.tracker.Entries(), func(other artifact.Entry) bool { return other.Key() == entry.Key() })
	entry.Lifecycle = policy.Owned()
	result := prune.Run(h.lasting, h.op.executor.client, prune.Request{
		Owner: h.op.plan.Owner, Target: h.op.plan.Compiler.Target, Token: h.op.header.Token, Entries: []artifact.Entry{entry}, Staying: others,
		Before: h.journal.BeforeDelete, Reason: "it has to be recreated",
	})
	for _, kept := range result.Retained {
		return diag.Errorf(diag.ImmutableField, "%s has to be recreated, and was not deleted: %s", kept.Resource, kept.Reason).Fix("Plan again.")
	}
	return result.Diagnostics().Err()
}
