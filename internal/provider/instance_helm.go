package provider

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// MoveState lets a moved block turn a helm_release into an instance.
func (r instanceResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: r.moveHelmRelease}}
}

// moveHelmRelease keeps only the release's name. The update that follows takes its objects over.
func (r instanceResource) moveHelmRelease(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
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
	resp.TargetState.Raw = stateAttributes(r.resourceType, state).With(tfvalue.Attributes{
		"name": tfvalue.TextOrNull(release.Name), "namespace": tfvalue.TextOrNull(release.Namespace),
	}).As(resp.TargetState.Schema.Type().TerraformType(ctx))
	resp.Diagnostics.Append(tfvalue.Diagnostics(storePrivate(ctx, resp.TargetPrivate, state.Private))...)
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

// leftHelmRelease warns of a delete that leaves a moved helm_release, as no apply has taken its objects over.
func leftHelmRelease(state *lifecycle.State) diag.List {
	namespace, name, wasMoved := strings.Cut(state.Private.HelmRelease, "/")
	if !wasMoved {
		return nil
	}
	return diag.List{diag.Warningf(diag.HelmRelease, "the release %s is still installed, and now in no state: it was moved here, and no apply has taken it over", state.Private.HelmRelease).
		Fix("To remove it, run `helm uninstall %s --namespace %s`.", name, namespace)}
}
