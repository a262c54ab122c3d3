package kinds

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// CustomSchema treats custom resources as the API server does, with the server's own code.
type CustomSchema struct {
	structure *structural.Structural
	validator validation.SchemaValidator
}

// NewCustomSchema takes the schema of one version of a CRD.
func NewCustomSchema(openAPI *extv1.JSONSchemaProps) (CustomSchema, error) {
	var internal apiextensions.JSONSchemaProps
	if err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(openAPI, &internal, nil); err != nil {
		return CustomSchema{}, err
	}
	structure, err := structural.NewStructural(&internal)
	if err != nil {
		return CustomSchema{}, err
	}
	validator, _, err := validation.NewSchemaValidator(&internal)
	return CustomSchema{structure, validator}, err
}

// AsStored gives a copy of an object with the defaults and without unknown fields, and the paths of those.
func (s CustomSchema) AsStored(object map[string]any) (stored map[string]any, unknown []string) {
	stored, _ = expr.FromJSON(object).JSON().(map[string]any)
	unknown = pruning.PruneWithOptions(stored, s.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.Default(stored, s.structure)
	return stored, unknown
}

// Accepts checks all but the schema's CEL rules. Of an object with placeholders it checks only that its fields are known.
func (s CustomSchema) Accepts(object map[string]any) bool {
	stored, unknown := s.AsStored(object)
	return len(unknown) == 0 && (!expr.IsConcrete(object) || len(validation.ValidateCustomResource(nil, stored, s.validator)) == 0)
}
