package secrets

import (
	"encoding/json"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/redact"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// maxArguments keeps the arguments from crowding the objects out of an inventory.
const maxArguments = 128 << 10

// StorableArguments gives those of a plan's arguments that an inventory may hold. The compiler has
// withheld what a Secret's template reads. This looks at the Secrets' literal data, which names no source.
// Arguments are stored as they are, so it withholds more than StorableDigests, which goes by what the user has declared secret.
func StorableArguments(plan *artifact.Plan) artifact.Arguments {
	arguments := plan.Arguments
	var literal redact.Redactor
	for _, resource := range plan.Resources {
		texts := literalData(resource)
		if len(texts) > 0 && resource.Chart != nil {
			return arguments.Withhold(nil) // a chart may have encoded or hashed any of its values
		}
		literal.Derived(texts)
	}
	for path, leaf := range plan.Arguments.Values.Leaves() {
		if text, _ := leaf.Text(); text != "" && literal.Covers(text) {
			arguments = arguments.Withhold(path)
		}
	}
	if encoded, _ := json.Marshal(arguments.Values); len(encoded) > maxArguments { // an unknown value has no size yet
		arguments = arguments.Withhold(nil)
	}
	return arguments
}

// literalData lists those values of a Secret that stand in the plan, whatever its other values read.
func literalData(resource artifact.Resource) []any {
	if !kinds.IsSecret(resource.Identity.GroupKind()) {
		return nil
	}
	var texts []any
	for _, leaf := range kinds.SecretValues(resource.Desired).Leaves() {
		if text, _ := leaf.Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
