package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

func (r *managed) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	resp.Diagnostics.Append(tfvalue.Diagnostics(r.read(ctx, req, resp))...)
}

func (r *managed) read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) diag.List {
	s, before := r.provider.session.Load(), tfvalue.AttributesOf(req.State.Raw)
	ctx, cancel := withTimeout(ctx, before, "read")
	defer cancel()

	prior, problems := loadState(ctx, r.resourceType, before, req.Private)
	if problems.HasErrors() {
		return problems
	}
	setIdentity(ctx, resp.Identity, prior.Owner())
	state, live, problems := refresh(ctx, s, prior)
	if problems.HasErrors() {
		return problems
	}
	if state == nil {
		resp.State.RemoveResource(ctx)
		return problems
	}
	attempted := live.CompiledArtifact
	if !live.Found {
		attempted = before.Text("compiled_artifact_digest")
	}
	s.priorStates.put(priorState{state, attempted})
	attributes := stateAttributes(r.resourceType, state)
	if state.Details == prior.Details {
		delete(attributes, detailsAttribute) // State of the first release has null here, and that is no drift.
	}
	if _, hasHealth := before[healthAttribute]; hasHealth {
		problems.Add(healthWarning(live)...)
	}
	resp.State.Raw = before.With(attributes, liveAttributes(r.resourceType, live)).As(req.State.Raw.Type())
	return append(problems, storePrivate(ctx, resp.Private, state.Private)...)
}

// refresh returns the state, which is nil if the resource is gone, and what the cluster has of it.
func refresh(ctx context.Context, s *session, prior *lifecycle.State) (*lifecycle.State, k8sops.State, diag.List) {
	location, problems := s.locate(ctx, prior)
	prior.Private.LastConnection = prior.Private.LastConnection.At(location)
	connection := prior.Compare(location)
	switch {
	case problems.HasErrors() || !prior.InCluster() || connection == lifecycle.Offline:
		return prior, k8sops.State{}, problems
	case connection != lifecycle.Same:
		return prior.OnAnotherCluster(), k8sops.State{}, s.warnings.once(prior.CheckConnection(connection))
	}
	live, problems := s.cluster.Refresh(ctx, prior.Owner(), callerFor(prior))
	if problems.HasErrors() {
		return prior, k8sops.State{}, problems
	}
	state, found := lifecycle.Refreshed(prior, lifecycle.Observation{
		Found: live.Found, Token: live.Token, Digest: live.CompiledArtifact,
		Finished: live.Phase != artifact.PhaseIncomplete, Drift: live.Drift, Listed: live.Listed,
	})
	return state, live, append(problems, found...)
}

// liveAttributes holds the status and the health, as far as they were read from the cluster.
func liveAttributes(t resourceType, live k8sops.State) tfvalue.Attributes {
	attributes := liveStatusAttributes(t, live.Status)
	if live.Found {
		return attributes.With(healthAttributes(live.Health))
	}
	return attributes
}
