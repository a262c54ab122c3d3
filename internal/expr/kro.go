package expr

import (
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	krocel "github.com/kubernetes-sigs/kro/pkg/cel"
	"github.com/kubernetes-sigs/kro/pkg/cel/conversion"
	"github.com/kubernetes-sigs/kro/pkg/cel/sentinels"
	"github.com/kubernetes-sigs/kro/pkg/cel/unstructured"
	kroschema "github.com/kubernetes-sigs/kro/pkg/graph/schema"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// This file is all that the package takes from KRO, whose API moves.

const typeNamePrefix = krocel.TypeNamePrefix

type typeProvider = krocel.DeclTypeProvider

var baseEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return krocel.DefaultEnvironment(krocel.WithCustomDeclarations(append(meterDeclarations(), terraformDeclarations()...)))
})

// isQualifiedFunction tells base64.encode(x) from a method of a variable called base64.
func isQualifiedFunction(name string) bool {
	env, err := baseEnvironment()
	return name == "cel.bind" || err == nil && env.HasFunction(name)
}

// typedEnvironment declares a variable, and a type called typeNamePrefix + its name, for each schema.
func typedEnvironment(schemas map[string]*spec.Schema) (*cel.Env, *typeProvider, error) {
	return krocel.TypedEnvironmentWithProvider(schemas)
}

func structuralMismatch(got, want *cel.Type, provider *typeProvider) (bool, error) {
	fits, reason := krocel.AreTypesStructurallyCompatible(got, want, provider)
	return !fits, reason
}

func openAPIOf(t *cel.Type, provider *typeProvider) (extv1.JSONSchemaProps, error) {
	const key = "value"
	wrapper, err := kroschema.GenerateSchemaFromCELTypes(map[string]*cel.Type{key: t}, provider)
	if err != nil {
		return extv1.JSONSchemaProps{}, err
	}
	return wrapper.Properties[key], nil
}

func typedView(tree any, schema *spec.Schema) ref.Val {
	return unstructured.UnstructuredToVal(tree, viewSchemaOf(schema))
}

func jsonOf(result ref.Val) (any, error) {
	native, err := conversion.GoNativeType(result)
	if err != nil {
		return nil, err
	}
	return conversion.EnsureJSONSafe(native)
}

func isOmitted(tree any) bool { return sentinels.IsOmit(tree) }

// InstanceSchema returns the schema of the variable schema, given that of its spec.
func InstanceSchema(specSchema *extv1.JSONSchemaProps, namespaced bool) (*spec.Schema, error) {
	converted, err := kroschema.ConvertJSONSchemaPropsToSpecSchema(specSchema)
	if err != nil {
		return nil, err
	}
	markSets(specSchema, converted)
	metadata := kroschema.NamespacelessObjectMetaSchema
	if namespaced {
		metadata = kroschema.ObjectMetaSchema
	}
	return ObjectSchema(map[string]spec.Schema{
		"apiVersion": *spec.StringProperty(), "kind": *spec.StringProperty(), "metadata": metadata, "spec": *converted,
	}), nil
}

// markSets sets UniqueItems on each list of the type set, which KRO's conversion forgets. CEL does not read it.
func markSets(from *extv1.JSONSchemaProps, to *spec.Schema) {
	if from == nil || to == nil {
		return
	}
	to.UniqueItems = from.XListType != nil && *from.XListType == "set"
	for name, property := range to.Properties {
		markSets(new(from.Properties[name]), &property)
		to.Properties[name] = property
	}
}
