package source

import (
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// inputs reads the declared inputs, in the order of their names.
func inputs(a argument) []plan.Input {
	var decoded []plan.Input
	for _, field := range a.fields() {
		input := plan.Input{Name: field.name, Place: field.place}
		field.name = "inputs." + field.name
		if a.completes(func() { readInput(field, &input) }) {
			decoded = append(decoded, input)
		}
	}
	return decoded
}

func readInput(a argument, input *plan.Input) {
	const forms = "Write { value = X }, { sensitive = true } or { artifact = { outputs = [...] } }."
	if !a.value.Is(expr.ObjectKind) && !a.value.IsUnknown() {
		a.report(a.errorf("must be an object, not %s", a.value.TypeName()).Fix(forms))
		return
	}
	var sensitive bool
	wellFormed := a.completes(func() {
		a.hasKeys(inputKeys.Names())
		sensitive = a.get("sensitive").boolean(false)
	})
	if !wellFormed {
		return
	}
	value, artifact := a.get("value"), a.get("artifact")
	switch {
	case artifact.value.IsUnknown(), value.value.IsUnknown() && (sensitive || artifact.given()):
		// An unknown value may turn out to be null.
		a.skipped++
	case sensitive && value.given():
		value.withholdLine()
		a.report(a.errorf("is sensitive, and so cannot have a value here").At(a.get("sensitive").place).
			Fix("For each instance, give the value %s, which keeps it out of plans and state.", policy.SecretValues))
	case artifact.given() && (sensitive || value.given()):
		a.report(a.errorf("is more than one kind of input").Fix(forms))
	case sensitive:
		input.Kind = plan.SensitiveInput
	case artifact.given():
		input.Kind, input.Requirement = plan.ArtifactInput, requirement(artifact)
	case value.given():
		input.Kind, input.Value = plan.OrdinaryInput, value.data()
	case value.value != nil:
		// A variable that is null is still an input that expressions may test.
		input.Kind, input.Value = plan.OrdinaryInput, value.value
	default:
		a.report(a.errorf("declares nothing").Fix(forms))
	}
}

func requirement(a argument) *plan.ArtifactRequirement {
	if !a.hasKeys(artifactKeys.Names()) {
		return nil
	}
	a.require("outputs")
	return &plan.ArtifactRequirement{Kind: a.get("kind").nonEmptyText(), Outputs: a.get("outputs").nonEmptyTexts(), Descriptor: a.get("descriptor").data()}
}
