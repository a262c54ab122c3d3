package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

func (r *managed) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	before := tfvalue.AttributesOf(req.State.Raw)
	ctx, cancel := limit(ctx, before, "read")
	defer cancel()

	prior, problems := r.loadState(ctx, before, req.Private)
	if resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...); problems.HasErrors() {
		return
	}
	setIdentity(ctx, resp.Identity, prior.Owner())
	s := r.provider.session.Load()
	state, live, problems := s.refresh(ctx, prior)
	if resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...); problems.HasErrors() {
		return
	}
	if state == nil {
		resp.State.RemoveResource(ctx)
		return
	}
	attempted := live.CompiledArtifact
	if !live.Found {
		attempted = before.Text("compiled_artifact_digest")
	}
	s.refreshed.Store(state.ID, refreshed{state, attempted})
	attributes := r.stateAttributes(state)
	if state.Details == prior.Details {
		delete(attributes, detailsAttribute) // the null that an earlier release left is no drift
	}
	if _, hasHealth := before[healthAttribute]; hasHealth {
		resp.Diagnostics.Append(tfvalue.Diagnostics(healthWarning(live))...)
	}
	resp.State.Raw = before.With(attributes, r.statusAttributes(live.Status), presentHealth(live)).As(req.State.Raw.Type())
	resp.Diagnostics.Append(storePrivate(ctx, resp.Private, state.Private)...)
}

// refresh returns the state, which is nil if the resource is gone, and what the cluster has of it.
func (s *session) refresh(ctx context.Context, prior *lifecycle.State) (*lifecycle.State, k8sops.State, diag.List) {
	location, problems := s.locate(ctx, prior)
	prior.Private.LastConnection = prior.Private.LastConnection.At(location)
	connection := prior.Compare(location)
	switch {
	case problems.HasErrors() || !prior.InCluster() || connection == lifecycle.Offline:
		return prior, k8sops.State{}, problems
	case connection != lifecycle.Same:
		return prior.Elsewhere(), k8sops.State{}, s.warnOnce("", prior.CheckConnection(connection))
	}
	live, problems := s.cluster.Refresh(ctx, prior.Owner(), caller(prior))
	if problems.HasErrors() {
		return prior, k8sops.State{}, problems
	}
	state, found := lifecycle.Refreshed(prior, lifecycle.Observation{
		Found: live.Found, Token: live.Token, Digest: live.CompiledArtifact,
		Finished: live.Phase != artifact.PhaseIncomplete, Drift: live.Drift, Listed: live.Listed,
	})
	return state, live, append(problems, found...)
}

// ImportState writes nothing, as it runs during a plan. The update that
// follows every import takes the objects over.
func (r *managed) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	ctx, cancel := context.WithTimeout(withLog(ctx), defaultTimeout)
	defer cancel()

	owner, problems := r.subject.importable(importID(req))
	if resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...); problems.HasErrors() {
		return
	}
	live, clusterID, problems := r.provider.session.Load().find(ctx, owner)
	if resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...); problems.HasErrors() {
		return
	}
	state := importedState(live, clusterID)
	attributes, problems := r.importedAttributes(ctx, state, live)
	if resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...); problems.HasErrors() {
		return
	}
	resp.State.Raw = attributes.As(resp.State.Raw.Type())
	setIdentity(ctx, resp.Identity, state.Owner())
	resp.Diagnostics.Append(storePrivate(ctx, resp.Private, state.Private)...)
}

func importedState(live k8sops.State, clusterID string) *lifecycle.State {
	return &lifecycle.State{
		ID: live.Owner.ID(), Phase: live.Phase,
		Record:  lifecycle.Record{Version: lifecycle.RecordVersion, Token: live.Token, Cluster: clusterID, Form: importedForm(live)},
		Private: lifecycle.Private{Imported: true},
	}
}

// importedAttributes include an instance's arguments, from which Terraform generates its configuration.
func (r *managed) importedAttributes(ctx context.Context, state *lifecycle.State, live k8sops.State) (tfvalue.Attributes, diag.List) {
	attributes := r.stateAttributes(state).With(r.subject.imported(live), r.statusAttributes(live.Status), presentHealth(live))
	if live.Owner.IsDefinition() {
		return attributes, nil
	}
	arguments, problems := r.provider.session.Load().cluster.Arguments(ctx, live)
	return attributes.With(argumentAttributes(arguments)), problems
}

// find returns the instance or composition to import, and the ID of the cluster that it has objects in.
func (s *session) find(ctx context.Context, owner artifact.Owner) (k8sops.State, string, diag.List) {
	cluster, problems := s.connected("import " + owner.ID())
	if problems.HasErrors() {
		return k8sops.State{}, "", problems
	}
	location, problems := cluster.Locate(ctx)
	if problems.HasErrors() {
		return k8sops.State{}, "", problems
	}
	live, problems := cluster.Import(ctx, owner)
	if owner.IsDefinition() && problems.Has(diag.NothingToImport) {
		return k8sops.State{Owner: owner, Phase: artifact.PhaseIncomplete}, "", diag.List{
			diag.Warningf(diag.NothingToImport, "the cluster has nothing of %s", owner).
				Fix("That is to be expected of a composition with the target direct and no prerequisites. The next apply writes whatever it needs."),
		}
	}
	return live, location.ID(), problems
}

func importedForm(live k8sops.State) lifecycle.Form {
	form := lifecycle.Form{Group: live.Owner.Ref().GroupKind().Group, Kind: live.Owner.Kind, Target: live.Target}
	switch {
	case live.Owner.IsDefinition():
	case live.Owner.Namespace == "":
		form.Scope = policy.Cluster
	default:
		form.Scope = policy.Namespaced
	}
	return form
}
