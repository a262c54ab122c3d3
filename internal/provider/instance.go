package provider

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"golang.org/x/text/unicode/norm"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// The values of on_failure.
const (
	onFailureKeep     = "keep"
	onFailureRollback = "rollback"
	onFailureRestore  = "restore"
)

// instance is the resource typekro_instance.
type instance struct{ compositions *compositionCache }

// instanceResource adds to managed what only an instance supports: terraform query, and a move from a helm_release.
type instanceResource struct{ *managed }

var (
	_ list.ListResource              = instanceResource{}
	_ resource.ResourceWithMoveState = instanceResource{}
)

func (instance) name() string { return "instance" }

func (instance) phaseAttribute() string { return "phase" }

func (i instance) desired(_ context.Context, call call) (desired, diag.List) {
	config := call.config
	composition := i.compositions.get(config)
	loaded, problems := composition.loaded, composition.problems
	arguments, found := instanceArguments(config.Object())
	problems.Add(found...)
	deployment, found := engine.Instance(loaded, arguments, policy.Terraform)
	problems.Add(found...)

	var digests artifact.Digests
	if deployment != nil {
		digests = deployment.Plan.Digests
		if config[tfvalue.SecretsArgument].IsKnown() {
			problems.Add(deployment.CheckSecrets(slices.Sorted(maps.Keys(secretsOf(config))))...)
		}
	}
	identity := instanceIdentity(composition.form, config)
	d := desired{identity: identity, deployment: deployment, computed: digestAttributes(digests, tfvalue.TextOrUnknown)}
	d.computed["target"] = tfvalue.TextOrUnknown(string(identity.Target))
	d.computed["namespace"] = config["namespace"]
	if config["namespace"].IsNull() && identity.Scope != policy.Cluster {
		d.computed["namespace"] = tfvalue.TextOrUnknown(identity.Namespace)
	}
	// The paths are no part of what is deployed, so moving a file is no reason for an update.
	d.computedOnUpdate = tfvalue.Attributes{fileDigestsAttribute: fileDigestsValue(loaded)}
	if loaded != nil && maps.Equal(loaded.Files, composition.recorded) {
		d.computedOnUpdate[fileDigestsAttribute] = tfvalue.Null(mapOfStrings)
	}
	d.appliedFiles = recordedFiles(call.before)
	maps.Copy(d.appliedFiles, composition.recorded)
	// The apply policy decides whether an object is written as its template has it.
	d.policiesUnknown = !config["apply"].IsFullyKnown() || !config["apply_overrides"].IsFullyKnown()
	d.knowsStatus = deployment != nil && !d.policiesUnknown
	switch stored := call.before.Nested("objects"); {
	case deployment == nil:
	case !deployment.Plan.Known():
		// Which preview the apply stores depends on whether the instance turns out to be unchanged.
		d.unknownNodes = slices.Sorted(maps.Keys(firstReleasePreviews(deployment, stored)))
	case digests.SemanticContent == call.before.Text("semantic_content_digest"):
		maps.Copy(deployment.Preview.Objects, firstReleasePreviews(deployment, stored))
	}
	if loaded != nil {
		d.composition, d.entries = loaded.Identity.Name, loaded.Entries
	}
	if deployment != nil && deployment.Plan.Entries != nil {
		d.entries = deployment.Plan.Entries
	}
	d.protected = config.Texts(changes.ProtectionArgument)
	return d, problems
}

// firstReleasePreviews gives the entries that differ from the stored ones only in that the first release showed them
// less precisely. An unchanged instance keeps those, so that a more precise preview is no change to plan.
func firstReleasePreviews(deployment *engine.Deployment, stored tfvalue.Attributes) map[string]preview.Entry {
	if len(stored) == 0 {
		return nil
	}
	isStored := func(node string, entry preview.Entry) bool { return norm.NFC.String(entry.JSON()) == stored.Text(node) }
	earlier := sync.OnceValue(func() *preview.Preview {
		previewed, _ := preview.OfFirstRelease(deployment.Plan) // It is nil if it has errors.
		return previewed
	})
	found := map[string]preview.Entry{}
	for node, entry := range deployment.Preview.Objects {
		if !isStored(node, entry) && earlier() != nil && isStored(node, earlier().Objects[node]) {
			found[node] = earlier().Objects[node]
		}
	}
	return found
}

// instanceArguments returns an instance's arguments without its composition,
// which is loaded separately, and its secrets, which the planner never sees.
func instanceArguments(value tftypes.Value) (*expr.Value, diag.List) {
	return tfvalue.ToExpr(tfvalue.Without(value, "composition", tfvalue.SecretsArgument), diag.Place{})
}

// secretsOf returns the sensitive inputs that are given. One that is unknown is empty.
func secretsOf(instance tfvalue.Attributes) map[string]string {
	given, secrets := instance.Nested(tfvalue.SecretsArgument), map[string]string{}
	for name, value := range given {
		if !value.IsNull() {
			secrets[name] = given.Text(name)
		}
	}
	return secrets
}

func instanceIdentity(form lifecycle.Form, config tfvalue.Attributes) lifecycle.Identity {
	identity := lifecycle.Identity{Form: form, Name: config.Text("name"), Namespace: config.Text("namespace")}
	if form.Scope == policy.Namespaced && config["namespace"].IsKnown() {
		identity.Namespace = cmp.Or(identity.Namespace, "default")
	}
	if identity.Name != "" && (form.Scope == policy.Cluster || form.Scope == policy.Namespaced && identity.Namespace != "") {
		identity.ID = instanceID(form.Group, form.Kind, identity.Namespace, identity.Name)
	}
	return identity
}

func digestAttributes(digests artifact.Digests, text func(string) tftypes.Value) tfvalue.Attributes {
	return tfvalue.Attributes{
		"semantic_content_digest":  text(digests.SemanticContent),
		"plan_identity_digest":     text(digests.PlanIdentity),
		"compiled_artifact_digest": text(digests.CompiledArtifact),
	}
}

func (instance) statusAttributes(status tftypes.Value) tfvalue.Attributes {
	return tfvalue.Attributes{"status": status}
}

func (instance) parseImportID(id string) (artifact.Owner, diag.List) {
	owner, err := artifact.ParseOwner(id)
	if err != nil || owner.IsDefinition() {
		return owner, diag.List{diag.Errorf(diag.ImportMismatch, "%q is not the id of an instance", id).
			Fix("Write GROUP/KIND/NAMESPACE/NAME, as in kro.run/Web/default/shop, or GROUP/KIND/NAME for cluster scope.")}
	}
	return owner, nil
}

func (instance) importedAttributes(found k8sops.State) tfvalue.Attributes {
	return deployedAttributes(found).With(tfvalue.Attributes{"wait": tfvalue.FromJSON(true), "on_failure": tfvalue.FromJSON(onFailureKeep)})
}

// argumentAttributes is the inverse of instanceArguments, for what an inventory has of them.
func argumentAttributes(arguments artifact.Arguments) tfvalue.Attributes {
	attributes := tfvalue.Attributes{"spec": tfvalue.FromJSON(arguments.Get(artifact.SpecPath))}
	for name, path := range map[string]expr.Path{"labels": artifact.LabelsPath, "annotations": artifact.AnnotationsPath} {
		if entries := tfvalue.AttributesOf(tfvalue.FromJSON(arguments.Get(path))); len(entries) > 0 {
			attributes[name] = tftypes.NewValue(mapOfStrings, map[string]tftypes.Value(entries))
		}
	}
	return attributes
}

// deployedAttributes hold the name, namespace, target and digests of an instance in the cluster.
func deployedAttributes(found k8sops.State) tfvalue.Attributes {
	return digestAttributes(found.Digests, tfvalue.TextOrNull).With(tfvalue.Attributes{
		"name":      tfvalue.TextOrNull(found.Owner.Name),
		"namespace": tfvalue.TextOrNull(found.Owner.Namespace),
		"target":    tfvalue.TextOrNull(string(found.Target)),
	})
}
