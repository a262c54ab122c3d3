package compile

import (
	"fmt"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// bindingsOf binds the plan's instance and its inputs. artifacts is the instance's argument.
func bindingsOf(p *plan.Plan, artifacts *expr.Value) (artifact.Bindings, diag.List) {
	var problems diag.List
	bindings := artifact.Bindings{Instance: p.Object(), SpecSchema: p.Schemas.Spec.OpenAPI}
	for _, input := range p.Inputs {
		switch input.Kind {
		case plan.SensitiveInput:
			bindings.Secrets = append(bindings.Secrets, artifact.SecretBinding{Name: input.Name, Version: input.Version})
		case plan.ArtifactInput:
			outputs, faults := artifactOutputs(input, artifacts)
			problems.Add(faults...)
			bindings.Artifacts = bindings.Artifacts.With(input.Name, outputs)
		case plan.OrdinaryInput:
		}
	}
	return bindings, append(problems, undeclared("artifact input", artifacts, plan.InputNames(p.Inputs, plan.ArtifactInput))...)
}

func artifactOutputs(input plan.Input, artifacts *expr.Value) (*expr.Value, diag.List) {
	given := artifacts.Get(input.Name)
	problems := undeclared("output of "+input.Name+" called", given, input.Requirement.Outputs)
	outputs := map[string]*expr.Value{}
	var unbound []string
	for _, name := range input.Requirement.Outputs {
		output := given.Get(name)
		_, isText := output.Text()
		switch {
		case artifacts.IsUnknown() || given.IsUnknown() || output.IsUnknown():
			outputs[name] = expr.UnknownValue()
		case isText:
			outputs[name] = output
		default:
			unbound = append(unbound, input.Name+"."+name)
		}
	}
	if len(unbound) > 0 {
		problems.Add(diag.Errorf(diag.UnboundInput, "these artifact outputs have no text: %s", diag.Quoted(unbound)).
			At(given.Where().Or(diag.Argument("artifacts"))).Fix("Give each %s.", diag.Text{
			Provider: fmt.Sprintf("in artifacts, as in artifacts = { %s = { %s = ... } }", input.Name, input.Requirement.Outputs[0]),
			CLI:      "with --artifact INPUT.OUTPUT=VALUE",
		}))
	}
	return expr.Object(outputs), problems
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
