package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// No argument is computed or has a default here. The resource is used as a
// value, in which an argument that is set wins over the starting point.
func (composition) schema(ctx context.Context) schema.Schema {
	const description = "A typed description of Kubernetes objects, of which `typekro_instance` makes instances. " +
		"With the target `kro` it owns the ResourceGraphDefinition. With `direct` it writes only its prerequisites, and needs no cluster unless it has some or is published. " +
		"The resource is also a value: pass it to an instance or a function, nest it, or extend it."
	return resourceSchema(ctx, description, map[string]schema.Attribute{
		"name":        optionalText("The composition's name, which is also that of its ResourceGraphDefinition. Required unless a starting point gives it. A change replaces the resource."),
		"kind":        optionalText("The kind of its instances, such as `Web`. Required unless a starting point gives it. A change replaces the resource and its instances."),
		"api_version": optionalText("The group and version of its instances. Defaults to `kro.run/v1alpha1`. A change of group replaces the resource and its instances."),
		"scope":       optionalText("`Namespaced` (default) or `Cluster`. A change replaces the resource and its instances."),
		"revision": schema.StringAttribute{
			Required:            true,
			MarkdownDescription: "Your label for this version of the composition. Edits take effect without a new one.",
		},
		"target": schema.StringAttribute{
			Required: true,
			MarkdownDescription: "Who writes an instance's objects: the provider (`direct`) or the KRO controller (`kro`). " +
				"A change moves the instances in place: their objects keep their UIDs.",
		},

		"schema": optionalValue("The fields of an instance's `spec`, in KRO's SimpleSchema: `{ replicas = \"integer | default=2 minimum=0\" }`."),
		"types":  optionalValue("Named types for use in `schema`, in SimpleSchema."),
		"resources": optionalValue("The entries, by id. Each has one of `template`, `external_ref`, `manifests`, `files`, `kustomization`, `chart`, `composition` and `hook`, " +
			"and options such as `include_when`, `ready_when`, `for_each`, `after` and `lifecycle`. " +
			"Strings may hold CEL, written `$${schema.spec.image}` in HCL. Null entries are skipped."),
		"status":       optionalValue("The fields of an instance's `status`, as expressions over the resources."),
		"status_modes": optionalTexts("Who computes a status field, by its path: `auto` (default), `native` for KRO, or `client-only`."),

		"source_file": optionalText("A starting point: the path of a file with a composition in HCL, a KRO ResourceGraphDefinition, or these arguments as YAML or JSON. " +
			"Its text is in neither the plan nor state. Other arguments win over it, and lists append."),
		"source_yaml": optionalText("A starting point: the text of a KRO ResourceGraphDefinition. Other arguments win over it, and lists append."),
		"source_hcl":  optionalText("A starting point: the text of a native HCL composition. Other arguments win over it, and lists append."),
		"extends":     optionalValue("A starting point: another composition. Other arguments win over it, and lists append."),

		"inputs": optionalValue("What expressions read as `inputs.NAME`, by name: `{ value = X }`, `{ sensitive = true }` for a secret that each instance gives, " +
			"or `{ artifact = { outputs = [\"ref\"] } }` for something that is built elsewhere."),
		"aspects":               optionalValue("Changes to many resources at once, applied in order. Each is `{ where, expect, labels, annotations, override, options }`. Null entries are skipped."),
		"prerequisites":         optionalValue("Literal objects or manifest texts, such as CRDs, which this resource applies before all else on either target."),
		source.InlineSecretsKey: optionalBool("Accept a Secret whose data is all literal or from `spec`, and so is stored in state, and a condition that reads an external Secret. Defaults to `false`."),
		"crds": optionalValue("A list of paths, folders, globs or texts of CustomResourceDefinitions, read for their schemas only. " +
			"Templates and references of their kinds are then checked without a cluster, as those of built-in kinds are."),

		"publish": optionalBool("Store the composition in the cluster, for the data source `typekro_composition` to read by name. " +
			"It goes in a ConfigMap in the provider's `inventory_namespace`. Defaults to `false`."),

		"hoist_namespaces":       optionalBool("On `kro`, take owned Namespaces out of the graph, so that each instance applies its own. Defaults to `true`."),
		"allow_breaking_changes": optionalBool("On `kro`, let the schema change in a way that may break existing instances. Defaults to `false`."),
		"generated_crd":          optionalText("On `kro`, what a destroy does with the CRD that KRO made: `retain` (default) or `delete-when-unused`."),
		"apply": schema.SingleNestedAttribute{
			Optional: true, Attributes: applyOptions(),
			MarkdownDescription: "How the objects of this resource are written. Instances have their own `apply`.",
		},

		"id":                 computedText("The composition's name, by which it is imported."),
		"objects":            computedTexts("The objects that this resource writes, as canonical JSON by id: prerequisites, on `kro` the ResourceGraphDefinition as `@rgd`, and with `publish` an outline of its ConfigMap as `@published`."),
		fileDigestsAttribute: computedTexts("The SHA-256 of each file and chart that the composition reads, by path or address. Null if there is none."),
		"definition_digest":  computedText("The SHA-256 of what the composition means, whichever way it was written."),
	})
}
