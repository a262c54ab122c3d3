package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// instancesData is the data source typekro_instances.
type instancesData struct{ provider *typekro }

func (*instancesData) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_instances"
}

func (*instancesData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The instances in the cluster, on either target, whichever state or command line made them.",
		Attributes: map[string]schema.Attribute{
			"kind":      schema.StringAttribute{Optional: true, MarkdownDescription: kindFilterDescription},
			"namespace": schema.StringAttribute{Optional: true, MarkdownDescription: namespaceFilterDescription},
			"name":      schema.StringAttribute{Optional: true, MarkdownDescription: nameFilterDescription},
			"instances": schema.DynamicAttribute{
				Computed: true,
				MarkdownDescription: "A list, in the order of `id`. Each instance has `id`, `composition`, `api_version`, `kind`, `namespace`, `name`, " +
					"`target`, `phase`, `health`, `status` and the three digests of `typekro_instance`, and `objects`: " +
					"a list of `{ node, role, api_version, kind, namespace, name }`.",
			},
		},
	}
}

func (d *instancesData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	problems := d.provider.session.Load().withCluster(ctx, "list instances", func(ctx context.Context, cluster *engine.Cluster) diag.List {
		attributes := tfvalue.AttributesOf(req.Config.Raw)
		found, problems := cluster.List(ctx, filterOf(attributes))
		if problems.HasErrors() {
			return problems
		}
		slices.SortFunc(found, func(a, b k8sops.State) int { return strings.Compare(a.Owner.ID(), b.Owner.ID()) })
		attributes["instances"] = tfvalue.Tuple(found, listedInstance)
		resp.State.Raw = attributes.As(req.Config.Raw.Type())
		return problems
	})
	resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...)
}

// The data source and the list resource have the same arguments, which filterOf reads.
const (
	kindFilterDescription      = "Only instances of this kind."
	namespaceFilterDescription = "Only instances in this namespace. Without it, all namespaces are searched."
	nameFilterDescription      = "Only instances of this name."
)

func filterOf(config tfvalue.Attributes) k8sops.Filter {
	return k8sops.Filter{Kind: config.Text("kind"), Namespace: config.Text("namespace"), Name: config.Text("name")}
}

func listedInstance(found k8sops.State) tftypes.Value {
	return deployedAttributes(found).With(healthAttributes(found.Health), tfvalue.Attributes{
		"id":          tfvalue.TextOrNull(found.Owner.ID()),
		"composition": tfvalue.TextOrNull(found.Owner.Composition),
		"api_version": tfvalue.TextOrNull(found.Owner.APIVersion),
		"kind":        tfvalue.TextOrNull(found.Owner.Kind),
		"phase":       tfvalue.TextOrNull(string(found.Phase)),
		"status":      tfvalue.FromJSON(found.Status),
		"objects":     tfvalue.Tuple(found.Objects, listedObject),
	}).Object()
}

func listedObject(object k8sops.Object) tftypes.Value {
	return tfvalue.Attributes{
		"node":        tfvalue.TextOrNull(object.Node),
		"role":        tfvalue.TextOrNull(string(object.Role)),
		"api_version": tfvalue.TextOrNull(object.APIVersion),
		"kind":        tfvalue.TextOrNull(object.Kind),
		"namespace":   tfvalue.TextOrNull(object.Namespace),
		"name":        tfvalue.TextOrNull(object.Name),
	}.Object()
}
