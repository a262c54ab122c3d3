package provider

import (
	"cmp"
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// write is the cluster's part of one create or update.
type write struct {
	session *session
	desired desired
	config  tfvalue.Attributes
	// prior is the resource's state. For a create it is nil, unless the delete before it has kept the objects.
	prior    *lifecycle.State
	isCreate bool
}

// run returns how the write ended, and the executor's result if it got that far.
func (w write) run(ctx context.Context) (lifecycle.Outcome, k8sops.Result, diag.List) {
	w.session.applying.Store(true)
	failed := lifecycle.Outcome{Phase: artifact.PhaseIncomplete}
	// A composition that needs no cluster any more is deleted from it. But its RGD
	// has to stay until its instances have moved, and only an apply can do that.
	if w.desired.noCluster && !w.prior.HasRGD() {
		problems := deleteObjects(ctx, w.session, w.prior)
		if problems.HasErrors() {
			return failed, k8sops.Result{}, problems
		}
		return lifecycle.Outcome{Phase: artifact.PhaseReady}, k8sops.Result{}, problems
	}

	to, problems := w.destination(ctx)
	if problems.HasErrors() {
		return failed, k8sops.Result{}, problems
	}
	existing := w.prior
	if to.caller.Token == "" && to.caller.Inherited == "" {
		existing = nil // Its objects, if it has any, are on another cluster.
	}
	onFailure := cmp.Or(w.config.Text("on_failure"), onFailureKeep)
	result, problems := w.session.cluster.Apply(ctx, w.desired.deployment, k8sops.ApplyOptions{
		Caller:   to.caller,
		Approval: existing.Approval(w.desired.wanted()),
		Secrets:  secretsOf(w.config),
		Wait:     w.config["wait"].IsNull() || w.config.Bool("wait"),
		Rollback: onFailure == onFailureRollback,
		Restore:  onFailure == onFailureRestore,
	})
	outcome := lifecycle.Outcome{Phase: result.Phase, Cluster: to.clusterID, Token: result.Token, Location: to.location, Done: result.Done, Restored: result.Restored}
	if w.desired.noCluster && result.Token == "" {
		outcome.Cluster, outcome.Location = "", lifecycle.Location{}
	}
	if problems.HasErrors() {
		outcome.Phase = artifact.PhaseIncomplete
		outcome.Refused = problems.Has(diag.WriteRefused) && onFailure == onFailureKeep
	}
	return outcome, result, problems
}

// destination is the cluster that a write goes to, and how the resource identifies itself there.
type destination struct {
	clusterID string
	location  lifecycle.Location
	caller    k8sops.Caller
}

// destination has a caller without a token if the resource has nothing on this cluster. An update then creates every object.
func (w write) destination(ctx context.Context) (destination, diag.List) {
	cluster, problems := w.session.connected("apply " + w.desired.identity.ID)
	if problems.HasErrors() {
		return destination{}, problems
	}
	connection, problems := w.session.compare(ctx, w.prior)
	problems.Add(w.prior.CheckConnection(connection)...)
	if problems.HasErrors() {
		return destination{}, problems
	}
	connected, problems := cluster.Locate(ctx)
	to := destination{clusterID: connected.ID(), location: ownLocation(connected), caller: callerFor(nil)}
	switch {
	case connection == lifecycle.Same && w.prior.InCluster():
		to.clusterID, to.caller = w.prior.Record.Cluster, callerFor(w.prior)
		if w.isCreate {
			to.caller.Token, to.caller.Inherited = "", to.caller.Token
		}
	case w.prior != nil:
		to.caller.HelmRelease = w.prior.Private.HelmRelease
	}
	return to, problems
}

// deleteObjects deletes what a resource has in the cluster, if the session is connected to that cluster.
func deleteObjects(ctx context.Context, s *session, state *lifecycle.State) diag.List {
	if !state.InCluster() {
		return nil
	}
	cluster, problems := s.connected("delete " + state.ID)
	if problems.HasErrors() {
		return problems
	}
	connection, problems := s.compare(ctx, state)
	if problems.HasErrors() {
		return problems
	}
	if connection != lifecycle.Same {
		return state.CheckConnection(connection)
	}
	if refusal := withoutWarnings(state.ReviewDestroy()); len(refusal) > 0 {
		return refusal
	}
	_, problems = cluster.Delete(ctx, state.Owner(), k8sops.DeleteOptions{Caller: callerFor(state), Approval: state.DestroyApproval()})
	return problems
}
