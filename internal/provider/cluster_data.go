package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap/guard"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// clusterData is the data source typekro_cluster.
type clusterData struct{ provider *typekro }

type clusterModel struct {
	ServerVersion   string   `tfsdk:"server_version"`
	KROInstalled    bool     `tfsdk:"kro_installed"`
	GuardAPIVersion *string  `tfsdk:"label_guard_api_version"`
	OwnershipLabels []string `tfsdk:"kro_ownership_labels"`
}

func (*clusterData) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_cluster"
}

func (*clusterData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "What the connected cluster offers. It needs no RBAC permission beyond discovery.",
		Attributes: map[string]schema.Attribute{
			"server_version": schema.StringAttribute{Computed: true, MarkdownDescription: "The API server's version, such as `v1.34.3`."},
			"kro_installed": schema.BoolAttribute{
				Computed:            true,
				MarkdownDescription: "The cluster serves ResourceGraphDefinitions. Helm leaves KRO's CRDs behind, so this stays true after KRO is uninstalled.",
			},
			"label_guard_api_version": schema.StringAttribute{
				Computed: true,
				MarkdownDescription: "The API version for the label guard, as the bootstrap would resolve it, environment variables included. " +
					"Null if the cluster serves none, or the guard is disabled.",
			},
			"kro_ownership_labels": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The labels that only KRO may put on an object. Keep an operator from copying them where there is no guard.",
			},
		},
	}
}

func (d *clusterData) Read(ctx context.Context, _ datasource.ReadRequest, resp *datasource.ReadResponse) {
	problems := d.provider.session.Load().withCluster(ctx, "read the cluster", func(ctx context.Context, cluster *engine.Cluster) diag.List {
		model, problems := readCluster(ctx, cluster)
		if !problems.HasErrors() {
			resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
		}
		return problems
	})
	resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...)
}

func readCluster(ctx context.Context, cluster *engine.Cluster) (clusterModel, diag.List) {
	facts, problems := cluster.Facts(ctx)
	if problems.HasErrors() {
		return clusterModel{}, problems
	}
	model := clusterModel{ServerVersion: facts.ServerVersion, KROInstalled: facts.HasKRO, OwnershipLabels: guard.OwnershipLabels()}
	version, problems := cluster.ResolveGuard(ctx, nil)
	if version != "" {
		model.GuardAPIVersion = &version
		return model, problems
	}
	for i, problem := range problems {
		if problem.Code == diag.GuardDiscoveryFailed {
			// With a null, a configuration that renders the bootstrap from this would drop the guard.
			problems[i].Severity = diag.SeverityError
		}
	}
	return model, withoutCode(problems, diag.GuardNotServed)
}
