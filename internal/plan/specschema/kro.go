package specschema

import (
	"errors"

	"github.com/kubernetes-sigs/kro/pkg/simpleschema"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// This file is all that the package takes from KRO, whose Go API is not stable.

var (
	atomicTypes = []string{"string", "integer", "boolean", "float", "object"}
	markerNames = []string{
		"required", "immutable", "default", "description", "minimum", "maximum", "enum", "validation",
		"pattern", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "listType", "listMapKey",
	}
)

func toOpenAPI(fields, types *expr.Value) (*extv1.JSONSchemaProps, error) {
	if !fields.IsNull() && !fields.Is(expr.ObjectKind) || !types.IsNull() && !types.Is(expr.ObjectKind) {
		return nil, errors.New("schema and types are maps from names to types")
	}
	fieldTree, _ := fields.JSON().(map[string]any)
	typeTree, _ := types.JSON().(map[string]any)
	return simpleschema.ToOpenAPISpec(fieldTree, typeTree)
}
