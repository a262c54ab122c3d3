package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

func (instance) schema(ctx context.Context) schema.Schema {
	const description = "One use of a composition. The plan shows each of its objects field by field, on either target. " +
		"Only a change of group, kind, scope, namespace or name replaces it."
	return resourceSchema(ctx, description, map[string]schema.Attribute{
		"composition": schema.DynamicAttribute{
			Required: true, WriteOnly: true,
			MarkdownDescription: "A `typekro_composition`, or any object with the same keys. It is write-only, so state holds no copy of it for each instance.",
		},
		"name": schema.StringAttribute{Required: true, MarkdownDescription: "The instance's name, read as `schema.metadata.name`."},
		"namespace": schema.StringAttribute{
			Optional: true, Computed: true,
			MarkdownDescription: "The instance's namespace, and that of its objects unless they name another. It must exist, or be one that the composition makes. " +
				"Defaults to `default`, and is null for cluster scope.",
		},
		"labels":      optionalTexts("The instance's labels, read as `schema.metadata.labels`."),
		"annotations": optionalTexts("The instance's annotations, read as `schema.metadata.annotations`."),
		"spec": optionalValue("Values for the composition's `schema`, read as `schema.spec`. They show in `objects` even if they are marked sensitive, " +
			"as a provider cannot see that mark: give secrets through `secrets_wo`."),

		tfvalue.SecretsArgument: schema.MapAttribute{
			Optional: true, WriteOnly: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "The values of the composition's sensitive inputs, by name. They may be ephemeral, and never reach a plan or state. " +
				"Each is pinned in the cluster, and a new value takes effect only with a new version.",
		},
		"secret_versions":       optionalTexts("A version for each sensitive input, by name. Change one to rotate that secret."),
		"chart_secrets_version": optionalText("A new value replaces the passwords and certificates that the instance's charts generate. Until then they are pinned in the cluster."),
		"artifacts":             optionalValue("The outputs of the composition's artifact inputs, by input and output name."),

		"apply": schema.SingleNestedAttribute{Optional: true, Attributes: applyOptions(), MarkdownDescription: "How the instance's objects are written."},
		"apply_overrides": schema.MapNestedAttribute{
			Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: applyOptions()},
			MarkdownDescription: "Options that win over `apply`, by resource id.",
		},
		"wait": schema.BoolAttribute{
			Optional: true, Computed: true, Default: booldefault.StaticBool(true),
			MarkdownDescription: "End an apply only when every object is ready. Defaults to `true`.",
		},
		"on_failure": schema.StringAttribute{
			Optional: true, Computed: true, Default: stringdefault.StaticString(onFailureKeep),
			Validators: []validator.String{stringvalidator.OneOf(onFailureKeep, onFailureRollback, onFailureRestore)},
			MarkdownDescription: "What a failed apply does: `keep` (default) its work for the retry; `rollback`, which deletes the objects that it created; " +
				"or `restore`, which also puts back the objects that it updated, as Helm's `atomic` does.",
		},
		changes.ProtectionArgument: schema.ListAttribute{
			Optional: true, ElementType: types.StringType,
			MarkdownDescription: "Kinds, such as `PersistentVolumeClaim` or `Cluster.postgresql.cnpg.io`, and ids of entries. " +
				"A plan that would delete or replace such an object fails, and so does a destroy.",
		},

		"id":     computedText("`GROUP/KIND/NAMESPACE/NAME`, with no namespace for cluster scope. The instance is imported by it."),
		"target": computedText("The composition's target: `direct` or `kro`."),
		"objects": computedTexts("The preview: each node's object as canonical JSON, by id. An inactive node is null, and a collection is an object by name. " +
			"What only the cluster can tell stays as its expression, and secrets are masked. A refresh writes drift into it. " +
			"On `kro`, the keys that start with `@` are what the provider itself writes."),
		healthAttribute: schema.StringAttribute{
			Computed: true,
			MarkdownDescription: "`ready`, `progressing` or `failed`: the worst of the objects' readiness, as of the last refresh or apply. " +
				"It is null if an object cannot be read.",
		},
		"status": schema.DynamicAttribute{
			Computed:            true,
			MarkdownDescription: "The composition's `status`, kept up to date by each refresh. A plan knows each field that the configuration decides or the apply leaves alone. A field whose data is missing is null.",
		},
		fileDigestsAttribute: computedTexts("If `composition` is a plain value that names files: the SHA-256 of each as of the last apply, by path. " +
			"Otherwise null, as a `typekro_composition` has its own."),
		"semantic_content_digest":  computedText("The SHA-256 of what is declared: the graph, the spec and the inputs."),
		"plan_identity_digest":     computedText("The SHA-256 of that content together with the composition's identity and revision."),
		"compiled_artifact_digest": computedText("The SHA-256 of what is deployed on the target."),
	})
}
