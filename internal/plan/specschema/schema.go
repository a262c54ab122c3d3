// Package specschema reads SimpleSchema, and admits specs as an API server
// would: with its defaulting and its validation.
package specschema

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Schema is the schema of a spec. It is safe for concurrent use.
type Schema struct {
	OpenAPI *extv1.JSONSchemaProps

	structure *structural.Structural
	validator validation.SchemaValidator
	// rules is nil if the schema has no validation rules.
	rules *cel.Validator
}

// Parse reads fields, which may use the named types. With errors it still
// gives a schema if it can guess what was meant, so that the expressions that
// read it can be checked in the same run. It gives none while anything is unknown.
func Parse(fields, types *expr.Value) (*Schema, diag.List) {
	if fields.HasUnknown() || types.HasUnknown() {
		return nil, nil
	}
	schema, err := build(fields, types)
	if err == nil {
		return schema, nil
	}
	var d diagnosis
	fields, types = d.repair(fields, types)
	if len(d.problems) == 0 {
		d.problems.Add(diag.Errorf(diag.InvalidSchema, "%s", err).At(types.Where().Or(fields.Where())))
	}
	schema, _ = build(fields, types) // nil if the guess is no better
	return schema, d.problems
}

func build(fields, types *expr.Value) (*Schema, error) {
	openAPI, err := toOpenAPI(fields, types)
	if err != nil {
		return nil, err
	}
	// KRO does not set Allows, as decoding the CRD from JSON does. Without it a map takes no keys.
	Walk(openAPI, func(_ expr.Path, field *extv1.JSONSchemaProps) {
		if values := field.AdditionalProperties; values != nil && values.Schema != nil {
			values.Allows = true
		}
	})
	var internal apiextensions.JSONSchemaProps
	if err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(openAPI, &internal, nil); err != nil {
		return nil, fmt.Errorf("a default is not of its field's type: %w", err)
	}
	if err := validateAsCRD(internal); err != nil {
		return nil, err
	}
	structure, err := structural.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(&internal)
	if err != nil {
		return nil, err
	}
	return &Schema{OpenAPI: openAPI, structure: structure, validator: validator, rules: cel.NewValidator(structure, false, celconfig.PerCallLimit)}, nil
}

// validateAsCRD refuses what an API server would refuse in the generated CRD, such as a
// default that breaks its own bounds, so that both targets take the same schemas.
func validateAsCRD(spec apiextensions.JSONSchemaProps) error {
	root := apiextensions.JSONSchemaProps{Type: "object", Properties: map[string]apiextensions.JSONSchemaProps{"spec": spec}}
	faults := crdvalidation.ValidateCustomResourceDefinition(context.Background(), &apiextensions.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "specs.typekro.io"},
		Spec: apiextensions.CustomResourceDefinitionSpec{
			Group: "typekro.io", Scope: apiextensions.NamespaceScoped, PreserveUnknownFields: new(false),
			Names:      apiextensions.CustomResourceDefinitionNames{Plural: "specs", Singular: "spec", Kind: "Spec", ListKind: "SpecList"},
			Versions:   []apiextensions.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true}},
			Validation: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &root},
		},
		Status: apiextensions.CustomResourceDefinitionStatus{StoredVersions: []string{"v1"}},
	})
	if len(faults) == 0 {
		return nil
	}
	marker := faults[0].Field[strings.LastIndex(faults[0].Field, ".")+1:]
	return errors.New(marker + ": " + faultText(faults[0]))
}

// Walk calls visit with each field of the schema, and its path from the spec.
// The items of a list and the values of a map are at [*].
func Walk(schema *extv1.JSONSchemaProps, visit func(path expr.Path, field *extv1.JSONSchemaProps)) {
	walk(schema, nil, visit)
}

func walk(schema *extv1.JSONSchemaProps, path expr.Path, visit func(expr.Path, *extv1.JSONSchemaProps)) {
	visit(path, schema)
	for _, name := range propertyNames(schema) {
		walk(new(schema.Properties[name]), path.Key(name), visit)
	}
	if element := Element(schema); element != nil {
		walk(element, path.Each(), visit)
	}
}

// Element returns the schema of a list's items or a map's values, or nil.
func Element(schema *extv1.JSONSchemaProps) *extv1.JSONSchemaProps {
	switch {
	case schema == nil:
		return nil
	case schema.Items != nil:
		return schema.Items.Schema
	case schema.AdditionalProperties != nil:
		return schema.AdditionalProperties.Schema
	default:
		return nil
	}
}

// fieldOf returns the schema of the field of an object, or of the value of a map, with a key. It may be nil.
func fieldOf(schema *extv1.JSONSchemaProps, key string) *extv1.JSONSchemaProps {
	if property, declared := schema.Properties[key]; declared {
		return &property
	}
	return Element(schema)
}

func propertyNames(schema *extv1.JSONSchemaProps) []string {
	return slices.Sorted(maps.Keys(schema.Properties))
}
