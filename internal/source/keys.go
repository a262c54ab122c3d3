package source

// Key is a key that an object of the arguments accepts.
type Key struct{ Name, Description string }

// InlineSecretsKey is the key of a composition that lets a Secret have values that are not sensitive inputs.
const InlineSecretsKey = "allow_inline_secrets"

// Table lists the keys of one kind of object.
type Table struct {
	// Path says where the object stands, as the reference writes it.
	Path string
	Keys []Key
}

// Names lists the keys.
func (t Table) Names() []string {
	names := make([]string, len(t.Keys))
	for i, key := range t.Keys {
		names[i] = key.Name
	}
	return names
}

// Tables lists the composition's table, and then the others in the order of the reference.
func Tables() []Table {
	return []Table{
		compositionKeys, entryKeys, chartKeys, hookKeys, lifecycleKeys, inputKeys, artifactKeys,
		aspectKeys, selectorKeys, operationKeys, instanceKeys, applyKeys,
	}
}

var compositionKeys = Table{"composition", []Key{
	{"name", "The composition's name, and that of its ResourceGraphDefinition. Required."},
	{"kind", "The kind of its instances. Required."},
	{"api_version", "The group and version of its instances. The default is `kro.run/v1alpha1`."},
	{"scope", "`Namespaced` (the default) or `Cluster`: the scope of its instances."},
	{"revision", "Your label for this version. A composition without one can be previewed, but not deployed."},
	{"target", "Who applies the objects: `direct` (the default in a plain value) or `kro`."},
	{"schema", "The fields of an instance's spec, in KRO's SimpleSchema."},
	{"types", "Named SimpleSchema types that `schema` may use."},
	{"status", "The fields of an instance's status, each an expression."},
	{"status_modes", "By status path, who computes the field: `auto` (the default), `native` or `client-only`."},
	{"resources", "The entries, by id."},
	{"inputs", "The declared inputs, by name."},
	{"aspects", "A list of edits to the resources, made in order."},
	{"prerequisites", "A list of literal objects or manifest texts, applied in order before all else."},
	{"crds", "A list of paths, folders, globs or texts of CRDs. They are not applied: templates and references of their kinds are checked against them."},
	{"source_file", "A starting point: the path of a file with a composition in HCL, a KRO ResourceGraphDefinition, or these keys as YAML or JSON."},
	{"source_yaml", "A starting point: the text of a KRO ResourceGraphDefinition."},
	{"source_hcl", "A starting point: the text of a composition written in HCL."},
	{"extends", "A starting point: another composition."},
	{InlineSecretsKey, "Accept a Secret whose data is all literal or from `spec`, and so is stored in state, and a condition that reads an external Secret. The default is `false`."},
	{"publish", "Store the composition in the cluster, for the data source `typekro_composition` to read by name. The default is `false`."},
	{"hoist_namespaces", "On `kro`, apply the composition's Namespaces outside the graph. The default is `true`."},
	{"allow_breaking_changes", "On `kro`, accept a schema change that existing instances may not fit. The default is `false`."},
	{"generated_crd", "On `kro`, what becomes of the generated CRD: `retain` (the default) or `delete-when-unused`."},
	{"apply", "The apply policy for the prerequisites and the ResourceGraphDefinition."},
}}

// The attributes of typekro_composition and typekro_instance that are ignored when a whole resource is passed as a value.
var (
	compositionExtras = []string{"id", "objects", "object_details", "phase", "record", "definition_digest", "file_digests", "timeouts", ExternalDigestKey}
	instanceExtras    = []string{
		"composition", "secrets_wo", "wait", "on_failure", "timeouts", "id", "objects", "status", "target", "phase", "health", "record",
		"semantic_content_digest", "plan_identity_digest", "compiled_artifact_digest", "file_digests", "object_details", "prevent_deletion",
	}
)

// bodyKeys are the keys of which an entry has exactly one.
var bodyKeys = []string{"template", "external_ref", "manifests", "files", "kustomization", "chart", "composition", "hook"}

var entryKeys = Table{"resources.ID", []Key{
	{"template", "One Kubernetes object, which may hold expressions."},
	{"external_ref", "An object or a selection that is only read: `apiVersion`, `kind`, and `metadata` with `name` or `selector`."},
	{"manifests", "YAML or JSON text with any number of literal objects. Each becomes a node."},
	{"files", "A path, or a list of paths, of files, folders and globs with literal objects. Each object becomes a node."},
	{"kustomization", "The path of a local folder that Kustomize builds. Each object becomes a node."},
	{"chart", "A Helm chart, which is rendered for each instance. Each object becomes a node."},
	{"composition", "Another composition, whose nodes join this one's."},
	{"hook", "A command that the standalone CLI runs."},
	{"spec", "With `composition`: the spec of the nested composition, which may hold expressions."},
	{"singleton", "With `composition`: the key under which the whole cluster shares one instance of it."},
	{"include_when", "A list of conditions. The entry is active while all are true."},
	{"ready_when", "A list of conditions on the entry's own object. It is ready once all are true."},
	{"failed_when", "A list of conditions on the entry's own object. Once any is true, the object has failed and the wait ends."},
	{"rerun", "`on-change`: a Job is recreated when its content changes, and need not exist once it has succeeded."},
	{"for_each", "Iterators that make the entry a collection: a list of `{ NAME = LIST }`, or one map of them."},
	{"slot", "A tag by which aspects select the entry."},
	{"resource_scope", "`Namespaced` or `Cluster`, for a kind whose scope is not known without a cluster."},
	{"readiness", "The name of a readiness strategy to use in place of the kind's own, or `exists`."},
	{"ignore_fields", "A list of paths that are written only when the object is created."},
	{"after", "A list of ids that are written before this entry."},
	{"after_ready", "A list of ids that are ready before this entry is written."},
	{"delete_after", "A list of ids that are gone before this entry is deleted."},
	{"owned_by", "The id of the object that becomes this one's Kubernetes owner."},
	{"lifecycle", "How the object is created, managed and deleted."},
}}

var hookKeys = Table{"resources.ID.hook", []Key{
	{"command", "The program and its arguments, as a list. No shell reads them. Required."},
	{"satisfied_externally", "Something else does the hook's work, so Terraform and rendered YAML may leave it out. The default is `false`."},
}}

var lifecycleKeys = Table{"resources.ID.lifecycle", []Key{
	{"creation", "`create` (the default), `adopt` to take over the object if it exists, or `require-existing`."},
	{"management", "`authoritative` (the default) puts back what others change, `cooperative` does not, and `reference-only` never writes."},
	{"deletion", "`delete` (the default), `retain` or `delete-when-unused`."},
	{"unused_evidence", "What shows that the object is unused: `consumers` or `owner-references`."},
	{"shared_scope", "A key. The instances that give the same key share the object."},
}}

var inputKeys = Table{"inputs.NAME", []Key{
	{"value", "An ordinary input: any value, read as `${inputs.NAME}`. It is never searched for expressions."},
	{"sensitive", "`true` declares a secret, which each instance gives in `secrets_wo`."},
	{"artifact", "Declares something built elsewhere, whose outputs each instance gives in `artifacts`."},
}}

var artifactKeys = Table{"inputs.NAME.artifact", []Key{
	{"outputs", "A list of the outputs' names, each read as `${inputs.NAME.OUTPUT}`. Required."},
	{"kind", "Your name for the sort of artifact."},
	{"descriptor", "Any literal value that tells this artifact from others."},
}}

var aspectKeys = Table{"aspects[*]", []Key{
	{"where", "The resources to edit. Without it, all of them."},
	{"expect", "How many resources must match: `one-or-more` (the default), `zero-or-more` or `exactly-one`."},
	{"labels", "A `merge` or `replace` operation on the top-level labels."},
	{"annotations", "A `merge` or `replace` operation on the top-level annotations."},
	{"override", "An operation for each path."},
	{"options", "Entry options to set on the resources, such as `lifecycle` or `ignore_fields`."},
}}

var selectorKeys = Table{"aspects[*].where", []Key{
	{"kinds", "A list of kinds, as `Kind` or `Kind.group`, in any case. `workloads` stands for all that have Pods."},
	{"id", "The resource's id."},
	{"slot", "The resource's `slot`."},
	{"name", "The object's literal name."},
	{"namespace", "The object's literal namespace."},
	{"labels", "Literal labels, all of which the object has."},
}}

var operationKeys = Table{"aspects[*].override.PATH", []Key{
	{"replace", "Sets the field. `null` removes it."},
	{"merge", "Sets the given keys of an object, one level deep. A `null` removes its key."},
	{"append", "Adds items to the end of a list."},
	{"merge_by_name", "Merges each item into the list's item of the same `name`, or appends it if there is none."},
}}

var instanceKeys = Table{"instance", []Key{
	{"name", "The instance's name. Required."},
	{"namespace", "Its namespace. The default is `default`."},
	{"labels", "Its labels."},
	{"annotations", "Its annotations."},
	{"spec", "Its values for the composition's `schema`."},
	{"secret_versions", "By sensitive input, a version. The pinned value is kept until its version changes."},
	{"chart_secrets_version", "A new value replaces the passwords and certificates that its charts generate. Removing it replaces nothing."},
	{"artifacts", "By artifact input, the values of its outputs."},
	{"apply", "The apply policy for its objects."},
	{"apply_overrides", "By resource id, an apply policy that is laid over `apply`."},
}}

var applyKeys = Table{"apply", []Key{
	{"strategy", "`create-or-patch` (the default), `server-side-apply`, `create-only` or `replace`."},
	{"patch_type", "With `create-or-patch`: `merge` (the default) or `strategic`."},
	{"existing_resource", "What to do about an object that exists and is not managed from here: `fail` (the default), `warn`, `patch` or `replace`."},
	{"immutable_field_policy", "What to do when a field cannot change in place: `fail` (the default) or `recreate`."},
	{"field_manager", "The name under which fields are written. The default is `typekro`."},
	{"field_conflict_policy", "With `server-side-apply`, what to do about another manager's field: `fail` (the default) or `force-owned-fields`."},
}}
