package source

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// Instance reads the arguments of an instance. Its values are never searched
// for expressions. The attributes of a typekro_instance that do not shape its
// plan, secrets_wo among them, are ignored.
func Instance(arguments *expr.Value) (plan.Instance, diag.List) {
	if arguments.IsUnknown() {
		return plan.Instance{
			Name: arguments, Namespace: arguments, Labels: arguments, Annotations: arguments,
			Spec: arguments, SecretVersions: arguments, Artifacts: arguments, ApplyUnknown: true,
		}, nil
	}
	var d decoder
	a := d.argument("the instance", arguments)
	if a.hasKeys(instanceKeys.Names(), instanceExtras...) || !a.given() {
		a.require("name")
	}
	instance := plan.Instance{
		Name:           a.get("name").data(),
		Namespace:      a.get("namespace").data(),
		Labels:         a.get("labels").objectOrUnknown(),
		Annotations:    a.get("annotations").objectOrUnknown(),
		Spec:           a.get("spec").objectOrUnknown(),
		SecretVersions: a.get("secret_versions").objectOrUnknown(),
		Artifacts:      a.get("artifacts").objectOrUnknown(),
		Apply:          applyPolicy(a.get("apply"), &policy.Apply{}),
		ApplyUnknown:   a.value.Get("apply").HasUnknown() || a.value.Get("apply_overrides").HasUnknown(),
	}
	if version := a.get("chart_secrets_version"); version.value.IsUnknown() {
		instance.ChartSecretsVersion = version.value
	} else if text, given := version.text(); given {
		instance.ChartSecretsVersion = expr.String(text)
	}
	base := &instance.Apply
	if a.value.Get("apply").HasUnknown() {
		base = nil
	}
	for _, override := range a.get("apply_overrides").fields() {
		if instance.ApplyOverrides == nil {
			instance.ApplyOverrides = map[string]policy.Apply{}
		}
		instance.ApplyOverrides[override.name] = applyPolicy(override, base)
	}
	return instance, d.problems
}

// applyPolicy reads a policy that is laid over base, which is nil if it is not known.
func applyPolicy(a argument, base *policy.Apply) policy.Apply {
	var decoded policy.Apply
	whole := a.completes(func() {
		a.hasKeys(applyKeys.Names())
		decoded = policy.Apply{
			Strategy:             enum[policy.ApplyStrategy](a.get("strategy")),
			PatchType:            enum[policy.PatchType](a.get("patch_type")),
			ExistingResource:     enum[policy.ExistingResource](a.get("existing_resource")),
			ImmutableFieldPolicy: enum[policy.ImmutableFieldPolicy](a.get("immutable_field_policy")),
			FieldManager:         a.get("field_manager").nonEmptyText(),
			FieldConflictPolicy:  enum[policy.FieldConflictPolicy](a.get("field_conflict_policy")),
		}
	})
	if whole && base != nil {
		a.report(decoded.Check(*base, a.place)...)
	}
	return decoded
}

// TypeMeta is the type that an instance's manifest declares.
type TypeMeta struct {
	APIVersion, Kind string
	Place            diag.Place
}

// InstanceFile returns the arguments that an instance's manifest stands for,
// or nil after an error. The caller compares its type with the composition's.
func InstanceFile(name string, data []byte) (*expr.Value, TypeMeta, diag.List) {
	file := diag.Place{File: name}
	objects, problems := document.ReadObjects(data, file)
	switch {
	case problems.HasErrors():
	case len(objects) == 0:
		problems.Add(emptyFile(file))
	case len(objects) > 1:
		problems.Add(diag.Errorf(diag.InvalidArgument, "the file holds %d objects, and must hold one instance", len(objects)).
			At(file).Fix("Give each instance a file of its own."))
	}
	if problems.HasErrors() {
		return nil, TypeMeta{}, problems
	}
	d := decoder{problems: problems}
	manifest := d.argument("the instance", objects[0])
	manifest.hasKeys([]string{"apiVersion", "kind", "metadata", "spec"})
	manifest.require("apiVersion", "kind", "metadata")
	metadata := manifest.get("metadata")
	if metadata.hasKeys([]string{"name", "namespace", "labels", "annotations"}) {
		metadata.require("name")
	}
	claimed := TypeMeta{APIVersion: manifest.get("apiVersion").nonEmptyText(), Kind: manifest.get("kind").nonEmptyText(), Place: manifest.get("kind").place}
	if d.problems.HasErrors() {
		return nil, claimed, d.problems
	}
	return metadata.value.With("spec", manifest.value.Get("spec")).At(manifest.place), claimed, d.problems
}
