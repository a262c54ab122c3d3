package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
)

func (runtimeBootstrap) schema(ctx context.Context) schema.Schema {
	const description = "The runtime that the target `kro` needs: Flux, the KRO controller as a Helm release, and the label-propagation guard. " +
		"A cluster has one. Every argument changes in place, and a destroy is refused while ResourceGraphDefinitions remain."
	filledIn := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: description}
	}
	withDefault := func(value, description string) schema.StringAttribute {
		attribute := filledIn(description + " Defaults to `" + value + "`.")
		attribute.Default = stringdefault.StaticString(value)
		return attribute
	}
	return resourceSchema(ctx, description, map[string]schema.Attribute{
		bootstrap.NamespaceArgument:  withDefault(bootstrap.DefaultNamespace, "Flux's namespace. KRO's is always `kro-system`."),
		bootstrap.KROVersionArgument: withDefault(bootstrap.DefaultKROVersion, "The exact version of KRO's chart. A plan warns of 0.9.2, which cannot run compositions, and of 0.10 and later."),
		bootstrap.RepositoryArgument: optionalText("The Helm repository that has the chart `kro`, such as a mirror: an `oci://`, `https://` or `http://` address without credentials. " +
			"Defaults to `" + bootstrap.DefaultRepository + "`."),
		bootstrap.InstallationArgument: withDefault(bootstrap.DefaultInstallation,
			"`managed` installs Flux, and `external` uses the one that runs in `namespace`."),
		bootstrap.FluxVersionArgument: filledIn("The exact release of Flux whose manifest is downloaded. Defaults to `" + bootstrap.DefaultFluxVersion + "`. " +
			"With a manifest of your own it has no default, and if it is set the manifest must be of that version."),
		bootstrap.ManifestArgument: schema.StringAttribute{
			Optional: true, WriteOnly: true,
			MarkdownDescription: "The text of Flux's install manifest, so that nothing is downloaded. It is write-only, to keep its thousands of lines " +
				"out of plans and state: a change shows in `objects` and `flux_manifest_sha256`.",
		},
		bootstrap.URLArgument:      optionalText("Where to download the manifest from, instead of Flux's release. Plain HTTP needs `flux_manifest_sha256`."),
		bootstrap.ChecksumArgument: filledIn("The SHA-256 that the manifest must have. If it is not set, it shows that of the manifest in use."),
		bootstrap.RBACArgument: filledIn("The RBAC permissions with which Flux applies objects: `cluster-admin` (default) or `scoped`. " +
			"An external Flux keeps the permissions that it has, and gets these in addition only if this is set."),
		bootstrap.ClusterRoleArgument: optionalText("A ClusterRole of your own to bind Flux to, instead of `rbac`."),
		"wait": schema.BoolAttribute{
			Optional: true, Computed: true, Default: booldefault.StaticBool(true),
			MarkdownDescription: "End an apply only when Flux and KRO's release are ready. Defaults to `true`.",
		},

		"id": computedText("Always `" + engine.BootstrapOwner().ID() + "`. The runtime is imported by it."),
		"objects": computedTexts("The preview: each object as canonical JSON, by id. All but KRO's repository and release are in outline: " +
			"identity, digest, and any images, served versions and RBAC rules. " +
			"The guard's two entries are unknown until an apply has asked the cluster, and null if there is no guard."),
		applyPhaseAttribute: applyPhase(),
		"phase":             computedText("The state of KRO's release, kept up to date by each refresh: `Pending`, `Installing`, `Ready`, `Failed` or `Upgrading`."),
		"components": schema.SingleNestedAttribute{
			Computed: true, MarkdownDescription: "Which parts are ready, kept up to date by each refresh.",
			Attributes: map[string]schema.Attribute{
				"flux_system": schema.BoolAttribute{Computed: true, MarkdownDescription: "Each of Flux's controllers has an available Pod."},
				"kro_system":  schema.BoolAttribute{Computed: true, MarkdownDescription: "KRO's release is Ready at its current generation."},
			},
		},
		"label_propagation_guard": computedText("`active` while the guard's policy and binding are there, and otherwise `unavailable`."),
	})
}
