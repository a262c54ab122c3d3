package compile

import (
	"fmt"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// bind gives the plan its instance and its inputs.
func (b *builder) bind(p *plan.Plan) {
	bindings := artifact.Bindings{Instance: p.Object(), SpecSchema: p.Schemas.Spec.OpenAPI}
	for _, input := range p.Inputs {
		switch input.Kind {
		case plan.SensitiveInput:
			bindings.Secrets = append(bindings.Secrets, artifact.SecretBinding{Name: input.Name, Version: input.Version})
		case plan.ArtifactInput:
			bindings.Artifacts = bindings.Artifacts.With(input.Name, b.artifactOutputs(input))
		case plan.OrdinaryInput:
		}
	}
	b.problems.Add(undeclared("artifact input", b.in.Artifacts, plan.InputNames(p.Inputs, plan.ArtifactInput))...)
	b.out.Bindings = bindings
	var err error
	b.scope, err = bindings.Predicted(nil)
	b.problems.Add(diag.From(err, diag.InvalidSchema)...)
}

func (b *builder) artifactOutputs(input plan.Input) *expr.Value {
	given := b.in.Artifacts.Get(input.Name)
	b.problems.Add(undeclared("output of "+input.Name+" called", given, input.Requirement.Outputs)...)
	outputs := map[string]*expr.Value{}
	var unbound []string
	for _, name := range input.Requirement.Outputs {
		output := given.Get(name)
		_, isText := output.Text()
		switch {
		case b.in.Artifacts.IsUnknown() || given.IsUnknown() || output.IsUnknown():
			outputs[name] = expr.UnknownValue()
		case isText:
			outputs[name] = output
		default:
			unbound = append(unbound, input.Name+"."+name)
		}
	}
	if len(unbound) > 0 {
		b.problems.Add(diag.Errorf(diag.UnboundInput, "these artifact outputs have no text: %s", diag.Quoted(unbound)).
			At(given.Where().Or(diag.Argument("artifacts"))).Fix("Give each %s.", diag.Text{
			Provider: fmt.Sprintf("in artifacts, as in artifacts = { %s = { %s = ... } }", input.Name, input.Requirement.Outputs[0]),
			CLI:      "with --artifact INPUT.OUTPUT=VALUE",
		}))
	}
	return expr.Object(outputs)
}

func undeclared(what string, given *expr.Value, declared []string) diag.List {
	var problems diag.List
	for _, name := range given.Keys() {
		if !slices.Contains(declared, name) {
			problems.Add(diag.Errorf(diag.UnknownReference, "the composition has no %s %q", what, name).
				At(given.Get(name).Place).Fix("Remove it, or declare it in inputs.").Suggest(name, declared))
		}
	}
	return problems
}

// CheckSecrets compares the names of the secrets that a host has with the plan's sensitive inputs.
func CheckSecrets(p *artifact.Plan, given []string) diag.List {
	var declared, unbound []string
	for _, binding := range p.Bindings.Secrets {
		declared = append(declared, binding.Name)
		if !binding.Unread && !slices.Contains(given, binding.Name) {
			unbound = append(unbound, binding.Name)
		}
	}
	place := diag.Argument("secrets_wo")
	var names *expr.Value
	for _, name := range given {
		names = names.With(name, expr.Null().At(place))
	}
	problems := undeclared("sensitive input", names, declared)
	if len(unbound) > 0 {
		problems.Add(diag.Errorf(diag.UnboundInput, "these sensitive inputs have no value: %s", diag.Quoted(unbound)).At(place).
			Fix("Give each %s.", policy.SecretValues))
	}
	return problems
}

// addPinnedSecrets adds the Secret that holds the sensitive inputs, if there are any.
func (b *builder) addPinnedSecrets(p *plan.Plan) (added bool) {
	var data *expr.Value
	for _, input := range p.Inputs {
		if input.Kind == plan.SensitiveInput {
			data = data.With(input.Name, input.Variable())
		}
	}
	if data == nil {
		return false
	}
	name := expr.Template(expr.String(artifact.NamePrefix(b.identity.Kind)), p.Instance.Name, expr.String(artifact.SecretsSuffix))
	namespace := p.Instance.Namespace
	if namespace == nil {
		namespace = expr.String(artifact.SystemNamespace)
	}
	if name.HasUnknown() {
		name = expr.UnknownValue()
	}
	outline := policy.Identity{APIVersion: "v1", Kind: "Secret", Name: name, Namespace: namespace}.Outline()
	intent := intentOf(outline.With("type", expr.String("Opaque")).With("stringData", data), policy.Namespaced)
	intent.Readiness.Strategy, intent.SensitivePaths = readiness.Exists, plan.SecretData
	// Pinning is ours to do in one way, whatever policy the application's objects have.
	b.add(artifact.Resource{ID: artifact.SecretsID, Role: artifact.RolePinnedSecrets, Operation: artifact.Pin, Intent: intent, Apply: new(policy.Apply{}.Effective())})
	return true
}
