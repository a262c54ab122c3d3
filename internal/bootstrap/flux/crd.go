package flux

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const preserveUnknown = "x-kubernetes-preserve-unknown-fields"

// freeForm names the properties that hold a chart's own configuration, from which nothing may be pruned.
var freeForm = []string{"values", "valuesFrom", "postRenderers"}

// fixCRD makes the schema of each version explicit about what is free-form.
func fixCRD(crd *expr.Value) *expr.Value {
	return edit(crd, each(func(version *expr.Value) *expr.Value {
		return edit(version, fixSchema, "schema", "openAPIV3Schema")
	}), "spec", "versions")
}

func fixSchema(schema *expr.Value) *expr.Value {
	if !schema.Is(expr.ObjectKind) {
		return schema
	}
	if schema.Get(preserveUnknown).Equal(expr.Bool(true)) && schema.Get("type") == nil && schema.Get("x-kubernetes-int-or-string") == nil {
		schema = schema.With("type", expr.String("object"))
	}
	schema = edit(schema, fixProperties, "properties")
	schema = edit(schema, fixSchema, "additionalProperties")
	return edit(schema, fixSchema, "items")
}

func fixProperties(properties *expr.Value) *expr.Value {
	if !properties.Is(expr.ObjectKind) {
		return properties
	}
	fixed := make(map[string]*expr.Value, len(properties.Fields))
	for name, property := range properties.Fields {
		if slices.Contains(freeForm, name) {
			property = property.With(preserveUnknown, expr.Bool(true))
		}
		fixed[name] = fixSchema(property)
	}
	return expr.Object(fixed).At(properties.Place)
}
