package secrets

import (
	"encoding/json"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// maxArguments keeps the arguments from crowding the objects out of an inventory.
const maxArguments = 128 << 10

// StorableArguments gives those of a plan's arguments that an inventory may hold. The compiler has
// withheld what a Secret's template reads. This also finds a value that equals a Secret's literal data.
func StorableArguments(plan *artifact.Plan) artifact.Arguments {
	arguments := plan.Arguments
	if slices.ContainsFunc(plan.Resources, func(r artifact.Resource) bool { return r.Chart != nil && inlineData(r) != nil }) {
		return arguments.Withhold(nil) // nothing shows from which values a chart has made its Secret
	}
	if HasInline(plan) {
		inline := inlineSecrets(plan)
		for path, leaf := range plan.Arguments.Values.Leaves() {
			if text, _ := leaf.Text(); text != "" && inline.Covers(text) {
				arguments = arguments.Withhold(path)
			}
		}
	}
	if encoded, _ := json.Marshal(arguments.Values); len(encoded) > maxArguments { // an unknown value has no size yet
		arguments = arguments.Withhold(nil)
	}
	return arguments
}
