package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

func (r *managed) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	s := r.provider.session.Load()
	config, planned := tfvalue.AttributesOf(req.Config.Raw), tfvalue.AttributesOf(req.Plan.Raw)
	ctx, cancel := limit(ctx, config, "create")
	defer cancel()

	described, problems := r.describe(ctx, step{session: s, config: config, planned: planned})
	if resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...); problems.HasErrors() {
		return
	}
	left := s.take(described.identity.ID)
	outcome, result, problems := s.write(ctx, assignment{description: described, config: config, prior: left, creates: true})
	problems.Add(statusDiffers(described, planned, result.Status)...)
	resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...)
	if state := lifecycle.Created(left, described.wanted(), outcome); state != nil {
		setIdentity(ctx, resp.Identity, state.Owner())
		resp.State.Raw = r.withStatus(planned, result.Status).With(r.stateAttributes(state), healthAttributes(result.Health)).As(req.Plan.Raw.Type())
		resp.Diagnostics.Append(storePrivate(ctx, resp.Private, state.Private)...)
		resp.Diagnostics.Append(storeOrigins(ctx, resp.Private, described)...)
	}
}

func (r *managed) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	s := r.provider.session.Load()
	config, before := tfvalue.AttributesOf(req.Config.Raw), tfvalue.AttributesOf(req.State.Raw)
	ctx, cancel := limit(ctx, config, "update")
	defer cancel()

	described, problems := r.describe(ctx, step{session: s, config: config, before: before, planned: tfvalue.AttributesOf(req.Plan.Raw)})
	prior, found := r.loadState(ctx, before, req.Private)
	problems.Add(found...)
	if resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...); problems.HasErrors() {
		return
	}
	outcome, result, problems := s.write(ctx, assignment{description: described, config: config, prior: prior})
	resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...)

	// A failed update keeps the old arguments, so that the next plan shows the edit again.
	// Only prevent_deletion takes effect all the same: a destroy reads it from the state.
	attributes := before.With(r.statusAttributes(result.Status))
	if protected, has := config[changes.ProtectionArgument]; has {
		attributes[changes.ProtectionArgument] = protected
	}
	if !problems.HasErrors() {
		planned := tfvalue.AttributesOf(req.Plan.Raw)
		attributes = r.withStatus(planned, result.Status)
		resp.Diagnostics.Append(tfvalue.Diagnostics(statusDiffers(described, planned, result.Status))...)
		resp.Diagnostics.Append(storeOrigins(ctx, resp.Private, described)...)
	}
	if result.Health != "" || !problems.HasErrors() {
		attributes = attributes.With(healthAttributes(result.Health))
	}
	state := lifecycle.Updated(prior, described.wanted(), outcome)
	setIdentity(ctx, resp.Identity, state.Owner())
	resp.State.Raw = attributes.With(r.stateAttributes(state)).As(req.Plan.Raw.Type())
	resp.Diagnostics.Append(storePrivate(ctx, resp.Private, state.Private)...)
}

// withStatus fills in what a plan has left unknown of the status.
func (r *managed) withStatus(planned tfvalue.Attributes, status map[string]any) tfvalue.Attributes {
	filled := planned.With()
	for name, actual := range r.subject.live(tfvalue.FromJSON(status)) {
		filled[name] = tfvalue.Resolve(planned[name], actual)
	}
	return filled
}

// assignment is one create or update.
type assignment struct {
	description
	config tfvalue.Attributes
	// prior is the resource's state or, for a create, what its predecessor left, if anything.
	prior   *lifecycle.State
	creates bool
}

// write carries out an assignment, and returns how it ended, and the executor's result if it got that far.
func (s *session) write(ctx context.Context, a assignment) (lifecycle.Outcome, k8sops.Result, diag.List) {
	s.applying.Store(true)
	failed := lifecycle.Outcome{Phase: artifact.PhaseIncomplete}
	// An RGD may have to stay until its instances have moved, which only an apply allows for.
	if a.noCluster && !a.prior.HasGraph() {
		problems := s.remove(ctx, a.prior)
		if problems.HasErrors() {
			return failed, k8sops.Result{}, problems
		}
		return lifecycle.Outcome{Phase: artifact.PhaseReady}, k8sops.Result{}, problems
	}

	clusterID, who, problems := s.destination(ctx, a)
	if problems.HasErrors() {
		return failed, k8sops.Result{}, problems
	}
	connected, problems := s.cluster.Locate(ctx)
	if problems.HasErrors() {
		return failed, k8sops.Result{}, problems
	}
	before := a.prior
	if who.Token == "" && who.Inherited == "" {
		before = nil // what it has, if anything, is on another cluster
	}
	result, problems := s.cluster.Apply(ctx, a.deployment, k8sops.ApplyOptions{
		Caller:   who,
		Approval: before.Approval(a.wanted()),
		Secrets:  secretsOf(a.config),
		Wait:     a.config["wait"].IsNull() || a.config.Bool("wait"),
		Rollback: a.config.Text("on_failure") == rollback,
		Restore:  a.config.Text("on_failure") == restore,
	})
	outcome := lifecycle.Outcome{Phase: result.Phase, Cluster: clusterID, Token: result.Token, Location: ownLocation(connected), Done: result.Done, Restored: result.Restored}
	if a.noCluster && result.Token == "" {
		outcome.Cluster, outcome.Location = "", lifecycle.Location{}
	}
	if problems.HasErrors() {
		outcome.Phase = artifact.PhaseIncomplete
		outcome.Refused = problems.Has(diag.WriteRefused) && cmp.Or(a.config.Text("on_failure"), keep) == keep
	}
	return outcome, result, problems
}

// destination says on which cluster an assignment is carried out, and in whose
// name. On another cluster than before, an update creates every object.
func (s *session) destination(ctx context.Context, a assignment) (string, k8sops.Caller, diag.List) {
	cluster, problems := s.connected("apply " + a.identity.ID)
	if problems.HasErrors() {
		return "", k8sops.Caller{}, problems
	}
	connection, problems := s.compare(ctx, a.prior)
	if problems.Add(a.prior.CheckConnection(connection)...); problems.HasErrors() {
		return "", k8sops.Caller{}, problems
	}
	if connection != lifecycle.Same || !a.prior.InCluster() {
		location, problems := cluster.Locate(ctx)
		who := caller(nil)
		if a.prior != nil {
			who.HelmRelease = a.prior.Private.HelmRelease
		}
		return location.ID(), who, problems
	}
	who := caller(a.prior)
	if a.creates {
		who.Token, who.Inherited = "", who.Token
	}
	return a.prior.Record.Cluster, who, nil
}

func (r *managed) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	s := r.provider.session.Load()
	s.applying.Store(true)
	before := tfvalue.AttributesOf(req.State.Raw)
	ctx, cancel := limit(ctx, before, "delete")
	defer cancel()

	state, problems := r.loadState(ctx, before, req.Private)
	if !problems.HasErrors() && state.InCluster() {
		var leaves bool
		if leaves, problems = state.Leaves(); leaves {
			s.leave(state)
		} else {
			problems = s.remove(ctx, state)
		}
	}
	resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...)
}

// remove deletes what a resource has in the cluster, if it is connected to that cluster.
func (s *session) remove(ctx context.Context, state *lifecycle.State) diag.List {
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
	if problems := errorsOf(state.ReviewDestroy()); len(problems) > 0 {
		return problems
	}
	_, problems = cluster.Delete(ctx, state.Owner(), k8sops.DeleteOptions{Caller: caller(state), Approval: state.DestroyApproval()})
	return problems
}
