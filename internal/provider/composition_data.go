package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// compositionData is the data source typekro_composition. Its attributes are the
// keys of a composition, so that it is a value as the resource is.
type compositionData struct{ provider *typekro }

func (*compositionData) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_composition"
}

func (*compositionData) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	attributes := map[string]schema.Attribute{
		"name": schema.StringAttribute{Required: true, MarkdownDescription: "The name of the published composition, or of the ResourceGraphDefinition."},
		source.InlineSecretsKey: schema.BoolAttribute{
			Optional: true, Computed: true,
			MarkdownDescription: "Set it to `true` to accept a ResourceGraphDefinition that has the values of a Secret in it. They are then in your state.",
		},

		"id":                text("The composition's name."),
		"kind":              text("The kind of its instances."),
		"api_version":       text("The group and version of its instances."),
		"scope":             text("`Namespaced` or `Cluster`."),
		"revision":          text("The publisher's label for this version. For a ResourceGraphDefinition, the start of `" + source.ExternalDigestKey + "`."),
		"target":            text("`direct` or `kro`."),
		"definition_digest": text("The SHA-256 of what the composition means. It equals that of the publisher's resource."),
		"source_yaml":       text("The ResourceGraphDefinition of another tool. For a published composition, only those parts of one that have no argument."),
		source.ExternalDigestKey: text("The SHA-256 of the spec of a ResourceGraphDefinition that another tool wrote. An instance is applied only while the cluster has that spec. " +
			"Null for a published composition."),
	}
	for _, key := range source.PublishedKeys() {
		if attributes[key.Name] == nil {
			attributes[key.Name] = schema.DynamicAttribute{Computed: true, MarkdownDescription: key.Description}
		}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "A composition that is published in the cluster, or a ResourceGraphDefinition that another tool installed. " +
			"Pass it to an instance or a function, nest it, or extend it. It is read from the provider's `inventory_namespace`, and never names a file, a repository or a command.",
		Attributes: attributes,
	}
}

func (d *compositionData) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	problems := d.provider.session.Load().withCluster(ctx, "read a composition", func(ctx context.Context, cluster *engine.Cluster) diag.List {
		config := tfvalue.AttributesOf(req.Config.Raw)
		published, problems := cluster.ReadComposition(ctx, config.Text("name"), config.Bool(source.InlineSecretsKey))
		for i, problem := range problems {
			problems[i] = problem.At(diag.Argument("name"))
		}
		if problems.HasErrors() {
			return problems
		}
		attributes := config.With(publishedAttributes(published))
		if given := config[source.InlineSecretsKey]; !given.IsNull() {
			attributes[source.InlineSecretsKey] = given
		}
		resp.State.Raw = attributes.As(req.Config.Raw.Type())
		return problems
	})
	resp.Diagnostics.Append(tfvalue.Diagnostics(problems)...)
}

func publishedAttributes(published *engine.Published) tfvalue.Attributes {
	arguments, identity := published.Arguments, published.Identity
	attributes := tfvalue.Attributes{}
	for _, key := range arguments.Keys() {
		attributes[key] = tfvalue.FromJSON(arguments.Get(key).JSON())
	}
	rgd, _ := arguments.Get("source_yaml").Text()
	scope := map[policy.Scope]string{policy.Namespaced: "Namespaced", policy.Cluster: "Cluster"}[identity.Scope]
	// These have a type in the schema, and the arguments may spell them in other ways.
	return attributes.With(tfvalue.Attributes{
		"id":                    tfvalue.TextOrNull(identity.Name),
		"name":                  tfvalue.TextOrNull(identity.Name),
		"kind":                  tfvalue.TextOrNull(identity.Kind),
		"api_version":           tfvalue.TextOrNull(identity.APIVersion),
		"scope":                 tfvalue.TextOrNull(scope),
		"revision":              tfvalue.TextOrNull(identity.Revision.Value),
		"target":                tfvalue.TextOrNull(string(published.Target)),
		"definition_digest":     tfvalue.TextOrNull(published.Digest),
		"source_yaml":           tfvalue.TextOrNull(rgd),
		source.InlineSecretsKey: tftypes.NewValue(tftypes.Bool, published.AllowInlineSecrets),
	})
}
