package artifact

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Arguments are the spec, labels and annotations that an instance was given. An inventory
// keeps them so that a configuration can be generated for the instance.
type Arguments struct {
	// Values has each in the place that it has in a custom resource. It is nil if nothing was recorded.
	Values *expr.Value `json:"values,omitempty"`
	// Withheld lists the values that are left out, because they are secret or too large.
	Withheld []expr.Path `json:"withheld,omitempty"`
}

// Where an instance has its arguments.
var (
	SpecPath        = expr.Keys("spec")
	LabelsPath      = expr.Keys("metadata", "labels")
	AnnotationsPath = expr.Keys("metadata", "annotations")
)

// ArgumentsOf takes the arguments from an instance, as JSON.
func ArgumentsOf(instance any) Arguments {
	values := map[string]any{}
	for _, path := range []expr.Path{SpecPath, LabelsPath, AnnotationsPath} {
		value, _ := path.Get(instance)
		if fields, _ := value.(map[string]any); len(fields) > 0 {
			values = path.Set(values, fields)
		}
	}
	return Arguments{Values: expr.FromJSON(values)}
}

// Get gives the value at a path as JSON, or nil.
func (a Arguments) Get(path expr.Path) any {
	value, _ := path.Get(a.Values.JSON())
	return value
}

// Withhold returns the arguments without a value. A list that holds it goes as a whole.
func (a Arguments) Withhold(path expr.Path) Arguments {
	if i := slices.IndexFunc(path, func(step expr.Step) bool { return step.Kind != expr.KeyStep }); i >= 0 {
		path = path[:i]
	}
	if len(path) == 0 {
		return a.Withhold(SpecPath).Withhold(LabelsPath).Withhold(AnnotationsPath)
	}
	if a.Get(path) != nil {
		a.Values, a.Withheld = expr.FromJSON(path.Remove(a.Values.JSON())), append(slices.Clip(a.Withheld), path)
	}
	return a
}
