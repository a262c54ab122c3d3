package kinds

import (
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Below returns the schema of a field, an item or a map's value. It is nil if the schema is nil or does not say.
func Below(schema *spec.Schema, step expr.Step) *spec.Schema {
	if schema == nil {
		return nil
	}
	switch property, declared := schema.Properties[step.Key]; {
	case declared && step.Kind == expr.KeyStep:
		return &property
	case schema.Items != nil:
		return schema.Items.Schema
	case schema.AdditionalProperties != nil:
		return schema.AdditionalProperties.Schema
	default:
		return nil
	}
}
