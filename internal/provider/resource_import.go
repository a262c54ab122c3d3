package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// ImportState writes nothing, as it runs during a plan. The update that
// follows every import takes the objects over.
func (r *managed) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := req.ID
	if id == "" && req.Identity != nil {
		id = r.resourceType.idOfIdentity(tfvalue.AttributesOf(req.Identity.Raw))
	}
	owner, problems := r.resourceType.parseImportID(id)
	if !problems.HasErrors() {
		problems = r.provider.session.Load().withCluster(ctx, "import "+owner.ID(), func(ctx context.Context, cluster *engine.Cluster) diag.List {
			return r.importFrom(ctx, cluster, owner, resp)
		})
	}
	resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...)
}

func (r *managed) importFrom(ctx context.Context, cluster *engine.Cluster, owner artifact.Owner, resp *resource.ImportStateResponse) diag.List {
	live, clusterID, problems := findToImport(ctx, cluster, owner)
	if problems.HasErrors() {
		return problems
	}
	state := importedState(live, clusterID)
	attributes, found := importedAttributes(ctx, cluster, r.resourceType, state, live)
	problems.Add(found...)
	if problems.HasErrors() {
		return problems
	}
	resp.State.Raw = attributes.As(resp.State.Raw.Type())
	setIdentity(ctx, resp.Identity, state.Owner())
	return append(problems, storePrivate(ctx, resp.Private, state.Private)...)
}

// findToImport returns the instance or composition, and the ID of the cluster that it has objects in.
func findToImport(ctx context.Context, cluster *engine.Cluster, owner artifact.Owner) (k8sops.State, string, diag.List) {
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

// importedAttributes include an instance's arguments, from which Terraform generates its configuration.
func importedAttributes(ctx context.Context, cluster *engine.Cluster, t resourceType, state *lifecycle.State, live k8sops.State) (tfvalue.Attributes, diag.List) {
	attributes := stateAttributes(t, state).With(t.importedAttributes(live), liveAttributes(t, live))
	if live.Owner.IsDefinition() {
		return attributes, nil
	}
	arguments, problems := cluster.Arguments(ctx, live)
	return attributes.With(argumentAttributes(arguments)), problems
}

func importedState(live k8sops.State, clusterID string) *lifecycle.State {
	return &lifecycle.State{
		ID: live.Owner.ID(), Phase: live.Phase,
		Record:  lifecycle.Record{Version: lifecycle.RecordVersion, Token: live.Token, Cluster: clusterID, Form: importedForm(live)},
		Private: lifecycle.Private{Imported: true},
	}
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
