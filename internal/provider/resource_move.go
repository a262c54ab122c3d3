package provider

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

var _ resource.ResourceWithMoveState = (*managed)(nil)

// MoveState lets a moved block turn a helm_release into an instance.
func (r *managed) MoveState(context.Context) []resource.StateMover {
	if _, isInstance := r.subject.(instance); !isInstance {
		return nil
	}
	return []resource.StateMover{{StateMover: r.moveHelmRelease}}
}

// moveHelmRelease keeps only the release's name. The update that follows takes its objects over.
func (r *managed) moveHelmRelease(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	if req.SourceTypeName != "helm_release" {
		return
	}
	var source struct{ Name, Namespace string }
	if req.SourceRawState == nil || json.Unmarshal(req.SourceRawState.JSON, &source) != nil || source.Name == "" || source.Namespace == "" {
		resp.Diagnostics.Append(tfvalue.Diagnostics(diag.List{diag.Errorf(diag.HelmRelease, "the state of the helm_release has no name and namespace").
			Fix("Refresh it with the helm provider, and try again.")})...)
		return
	}
	release := policy.Release{Name: source.Name, Namespace: source.Namespace}
	state := lifecycle.MovedFromHelm(release)
	stateType := resp.TargetState.Schema.Type().TerraformType(ctx)
	attributes := tfvalue.Attributes{}
	if object, isObject := stateType.(tftypes.Object); isObject {
		for name, attributeType := range object.AttributeTypes {
			attributes[name] = tfvalue.Null(attributeType)
		}
	}
	resp.TargetState.Raw = attributes.With(r.stateAttributes(state), tfvalue.Attributes{
		"name": tfvalue.TextOrNull(release.Name), "namespace": tfvalue.TextOrNull(release.Namespace),
	}).As(stateType)
	resp.Diagnostics.Append(storePrivate(ctx, resp.TargetPrivate, state.Private)...)
}

// checkMovedRelease refuses to forget a helm_release that no chart of the instance takes over.
func checkMovedRelease(prior *lifecycle.State, deployment *engine.Deployment) diag.List {
	if prior == nil || prior.Private.HelmRelease == "" || deployment == nil || slices.ContainsFunc(deployment.Plan.Resources, func(r artifact.Resource) bool {
		return r.Chart != nil && r.Chart.Release.ID() == prior.Private.HelmRelease
	}) {
		return nil
	}
	return diag.List{diag.Errorf(diag.HelmRelease, "the helm_release %s was moved here, and no chart of the instance has that namespace and release name", prior.Private.HelmRelease).
		Fix("Set release_name and namespace in the chart to those of the release. Nothing was changed.")}
}
