package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// ModifyPlan runs once for a plan, a second time with no prior state if that
// is a replacement, and once more just before the apply.
func (r *managed) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	private, problems := loadPrivate(ctx, req.Private)
	// Only the first pass of a replacement can have named a successor.
	secondPass := req.State.Raw.IsNull() && private.Successor != nil
	private.Successor = nil
	switch {
	case problems.HasErrors():
	case req.Plan.Raw.IsNull():
		problems = r.planDestroy(ctx, req)
	default:
		private.Successor, problems = r.plan(ctx, req, resp, secondPass)
	}
	if !problems.HasErrors() {
		problems.Add(storePrivate(ctx, resp.Private, private)...)
	}
	resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...)
}

// planDestroy names the objects that the destroy of an instance deletes, or gives the error of prevent_deletion.
func (r *managed) planDestroy(ctx context.Context, req resource.ModifyPlanRequest) diag.List {
	if _, isInstance := r.resourceType.(instance); !isInstance || req.State.Raw.IsNull() {
		return nil
	}
	prior, problems := loadState(ctx, r.resourceType, tfvalue.AttributesOf(req.State.Raw), req.Private)
	if problems.HasErrors() {
		return problems
	}
	return prior.ReviewDestroy()
}

// plan fills in the planned state, and returns the identity that it is for.
func (r *managed) plan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, secondPass bool) (*lifecycle.Identity, diag.List) {
	s := r.provider.session.Load()
	config, before, proposed := tfvalue.AttributesOf(req.Config.Raw), tfvalue.AttributesOf(req.State.Raw), tfvalue.AttributesOf(req.Plan.Raw)
	ctx, cancel := withTimeout(ctx, config, "read")
	defer cancel()

	desired, problems := r.desired(ctx, call{session: s, config: config, before: before})
	var prior *lifecycle.State
	if !req.State.Raw.IsNull() {
		var found diag.List
		prior, found = loadState(ctx, r.resourceType, before, req.Private)
		problems.Add(found...)
	}
	if prior != nil && onlyLacksAppliedFiles(desired.appliedFiles, problems) {
		resp.Plan.Raw = planWithoutFiles(r.resourceType, config, before, proposed).As(req.Plan.Raw.Type())
		return nil, withMissingFilesAsWarnings(problems)
	}
	problems.Add(checkMovedRelease(prior, desired.deployment)...)
	if problems.HasErrors() {
		return nil, problems
	}
	connection, found := s.compare(ctx, prior)
	problems.Add(found...)
	if problems.HasErrors() {
		return nil, problems
	}

	wanted := desired.wanted()
	planned := proposed.With(desired.computed)
	pending := pendingAttributes(r.resourceType, desired, wanted)
	change, found := lifecycle.Plan(prior, wanted, isEdited(before, planned, pending), connection)
	problems.Add(s.warnings.once(found)...)
	if wanted.Identity.ID != "" && wanted.Objects != nil && !wanted.NoCluster && !secondPass {
		problems.Add(s.duplicates.reserveID(wanted.Identity.ID)...)
	}
	problems.Add(checkProtected(desired.deployment, prior, wanted)...)
	if prior != nil {
		s.priorStates.putIfAbsent(priorState{prior, prior.Private.Digest}) // With -refresh=false there has been no Read.
	}
	if change.Action == lifecycle.Keep {
		resp.Plan.Raw = req.State.Raw
		return &wanted.Identity, problems
	}

	problems.Add(s.duplicates.reserveKinds(desired.deployment)...)
	planned = planned.With(pending)
	if prior.LacksDetails() && (wanted.Digest == "" || !req.Config.Raw.IsFullyKnown()) {
		// If the unknown values turn out as they were, there is no update to fill them in.
		planned[detailsAttribute] = detailsValue(preview.UnknownDetails())
	}
	if desired.knowsStatus {
		var known preview.Before
		if change.Action == lifecycle.Update && change.KeepsRecord {
			known = statusBefore(ctx, req.Private, before, prior, wanted)
		}
		planned["status"] = tfvalue.FromJSON(desired.deployment.Preview.KnownStatus(known))
	}
	if change.KeepsRecord {
		planned["record"] = before["record"]
	}
	resp.Plan.Raw = planned.As(req.Plan.Raw.Type())
	if change.Action == lifecycle.Replace {
		resp.RequiresReplace = path.Paths{causeOfReplacement(before, planned)}
	}
	if !problems.HasErrors() {
		problems.Add(planCheck{
			session: s, deployment: desired.deployment, prior: prior, wanted: wanted, action: change.Action, connection: connection, secondPass: secondPass,
		}.run(ctx)...)
	}
	return &wanted.Identity, problems
}

// isEdited reports whether any attribute but the pending ones is to change.
func isEdited(before, planned, pending tfvalue.Attributes) bool {
	for name, value := range planned {
		if _, isPending := pending[name]; !isPending && !value.Equal(before[name]) {
			return true
		}
	}
	return false
}

// pendingAttributes are those that an apply decides, as a plan that is not empty shows them.
func pendingAttributes(t resourceType, desired desired, wanted lifecycle.Wanted) tfvalue.Attributes {
	status := tfvalue.Unknown(tftypes.DynamicPseudoType)
	if desired.deployment != nil {
		status = tfvalue.FromJSON(desired.deployment.Preview.Status)
	}
	if len(desired.unknownNodes) > 0 {
		wanted.Details = preview.UnknownDetails()
	}
	return t.statusAttributes(status).With(desired.computedOnUpdate, tfvalue.Attributes{
		detailsAttribute:   detailsValue(wanted.Details),
		"id":               tfvalue.TextOrUnknown(wanted.Identity.ID),
		"objects":          objectsValue(wanted.Objects.WithUnknown(desired.unknownNodes)),
		t.phaseAttribute(): tfvalue.Unknown(tftypes.String),
		healthAttribute:    tfvalue.Unknown(tftypes.String),
		"record":           tfvalue.Unknown(recordValue(lifecycle.Record{}).Type()),
	})
}

// causeOfReplacement names an attribute that changes. Terraform ignores a request for replacement that names any other.
func causeOfReplacement(before, planned tfvalue.Attributes) path.Path {
	if id := planned.Text("id"); id != "" && id != before.Text("id") {
		return path.Root("id")
	}
	return path.Root("record")
}
