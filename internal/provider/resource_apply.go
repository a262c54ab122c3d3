package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

func (r *managed) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(tfvalue.Diagnostics(r.create(ctx, req, resp))...)
}

func (r *managed) create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) diag.List {
	s := r.provider.session.Load()
	config, planned := tfvalue.AttributesOf(req.Config.Raw), tfvalue.AttributesOf(req.Plan.Raw)
	ctx, cancel := withTimeout(ctx, config, "create")
	defer cancel()

	desired, problems := r.desired(ctx, call{session: s, config: config, planned: planned})
	if problems.HasErrors() {
		return problems
	}
	kept := s.keptStates.take(desired.identity.ID)
	outcome, result, found := write{session: s, desired: desired, config: config, prior: kept, isCreate: true}.run(ctx)
	problems = slices.Concat(problems, found, statusDiffers(desired, planned, result.Status))

	state := lifecycle.Created(kept, desired.wanted(), outcome)
	if state == nil {
		return problems
	}
	setIdentity(ctx, resp.Identity, state.Owner())
	resp.State.Raw = withStatus(r.resourceType, planned, result.Status).
		With(stateAttributes(r.resourceType, state), healthAttributes(result.Health)).As(req.Plan.Raw.Type())
	return slices.Concat(problems, storePrivate(ctx, resp.Private, state.Private), storeOrigins(ctx, resp.Private, desired))
}

func (r *managed) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(tfvalue.Diagnostics(r.update(ctx, req, resp))...)
}

func (r *managed) update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) diag.List {
	s := r.provider.session.Load()
	config, before, planned := tfvalue.AttributesOf(req.Config.Raw), tfvalue.AttributesOf(req.State.Raw), tfvalue.AttributesOf(req.Plan.Raw)
	ctx, cancel := withTimeout(ctx, config, "update")
	defer cancel()

	desired, problems := r.desired(ctx, call{session: s, config: config, before: before, planned: planned})
	prior, found := loadState(ctx, r.resourceType, before, req.Private)
	problems.Add(found...)
	if problems.HasErrors() {
		return problems
	}
	outcome, result, found := write{session: s, desired: desired, config: config, prior: prior}.run(ctx)
	problems.Add(found...)

	var attributes tfvalue.Attributes
	if problems.HasErrors() {
		attributes = afterFailedUpdate(r.resourceType, before, config, result)
	} else {
		attributes = withStatus(r.resourceType, planned, result.Status).With(healthAttributes(result.Health))
		problems = slices.Concat(problems, statusDiffers(desired, planned, result.Status), storeOrigins(ctx, resp.Private, desired))
	}
	state := lifecycle.Updated(prior, desired.wanted(), outcome)
	setIdentity(ctx, resp.Identity, state.Owner())
	resp.State.Raw = attributes.With(stateAttributes(r.resourceType, state)).As(req.Plan.Raw.Type())
	return append(problems, storePrivate(ctx, resp.Private, state.Private)...)
}

// afterFailedUpdate keeps the old arguments, so that the next plan shows the edit again.
// Only prevent_deletion takes its new value, because a destroy reads it from the state.
func afterFailedUpdate(t resourceType, before, config tfvalue.Attributes, result k8sops.Result) tfvalue.Attributes {
	attributes := before.With(liveStatusAttributes(t, result.Status))
	if protected, has := config[changes.ProtectionArgument]; has {
		attributes[changes.ProtectionArgument] = protected
	}
	if result.Health != "" {
		return attributes.With(healthAttributes(result.Health))
	}
	return attributes
}

// withStatus fills in what a plan has left unknown of the status.
func withStatus(t resourceType, planned tfvalue.Attributes, status map[string]any) tfvalue.Attributes {
	filled := maps.Clone(planned)
	for name, actual := range t.statusAttributes(tfvalue.FromJSON(status)) {
		filled[name] = tfvalue.Resolve(planned[name], actual)
	}
	return filled
}

func (r *managed) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	resp.Diagnostics.Append(tfvalue.Diagnostics(r.delete(ctx, req))...)
}

func (r *managed) delete(ctx context.Context, req resource.DeleteRequest) diag.List {
	s := r.provider.session.Load()
	s.applying.Store(true)
	before := tfvalue.AttributesOf(req.State.Raw)
	ctx, cancel := withTimeout(ctx, before, "delete")
	defer cancel()

	state, problems := loadState(ctx, r.resourceType, before, req.Private)
	if problems.HasErrors() {
		return problems
	}
	if !state.InCluster() {
		return append(problems, leftHelmRelease(state)...)
	}
	if keeps, warnings := state.KeepsObjectsForSuccessor(); keeps {
		s.keptStates.put(state)
		return warnings
	}
	return deleteObjects(ctx, s, state)
}
