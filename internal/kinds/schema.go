package kinds

import (
	"reflect"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const (
	extIntOrString     = "x-kubernetes-int-or-string"
	extPreserveUnknown = "x-kubernetes-preserve-unknown-fields"
	extListType        = "x-kubernetes-list-type"
	extListMapKeys     = "x-kubernetes-list-map-keys"
	extMapType         = "x-kubernetes-map-type"
	extQuantity        = "x-typekro-quantity"
)

var (
	schemaLock  sync.Mutex
	schemaCache = map[reflect.Type]*spec.Schema{}
)

// Schema returns the OpenAPI schema of a built-in kind, or nil for an unknown kind or version. It has types,
// formats, and list and map types, but no required fields, enums or defaults. It is built on first use and then
// shared, so callers must not change it.
func Schema(gvk schema.GroupVersionKind) *spec.Schema {
	t, ok := goTypes()[gvk]
	if !ok {
		return nil
	}
	schemaLock.Lock()
	defer schemaLock.Unlock()
	return schemaOf(t)
}

// IsQuantity reports whether s is the schema of a resource quantity. That is
// typed as int-or-string, but the server takes a fraction such as 0.5 as well.
func IsQuantity(s *spec.Schema) bool {
	if s == nil {
		return false
	}
	if marked, _ := s.Extensions.GetBool(extQuantity); marked {
		return true
	}
	// This is how a server's OpenAPI spells it.
	return len(s.OneOf) == 2 && s.OneOf[0].Type.Contains("string") && s.OneOf[1].Type.Contains("number")
}

func schemaOf(t reflect.Type) *spec.Schema {
	t = pointee(t)
	s, ok := schemaCache[t]
	if !ok {
		s = customEncodingSchema(t)
		if s == nil {
			s = plainSchema(t)
		}
		schemaCache[t] = s
	}
	return s
}

// customEncodingSchema covers the types whose JSON does not follow their Go
// structure, and the one recursive type. It returns nil for all others.
func customEncodingSchema(t reflect.Type) *spec.Schema {
	s := &spec.Schema{}
	switch t {
	case reflect.TypeFor[[]byte]():
		s.Typed("string", "byte")
	case reflect.TypeFor[metav1.Time](), reflect.TypeFor[metav1.MicroTime]():
		s.Typed("string", "date-time")
	case reflect.TypeFor[metav1.Duration]():
		s.Typed("string", "")
	case reflect.TypeFor[intstr.IntOrString]():
		s.AddExtension(extIntOrString, true)
	case reflect.TypeFor[resource.Quantity]():
		s.AddExtension(extIntOrString, true)
		s.AddExtension(extQuantity, true)
	case reflect.TypeFor[runtime.RawExtension](), reflect.TypeFor[metav1.FieldsV1](),
		reflect.TypeFor[apiextensionsv1.JSONSchemaProps]():
		s.Typed("object", "").AddExtension(extPreserveUnknown, true)
	default:
		return nil
	}
	if s.Type == nil {
		// KRO's parser refuses a schema with neither a type nor alternatives.
		s.AnyOf = []spec.Schema{*spec.Int64Property(), *spec.StringProperty()}
	}
	return s
}

func plainSchema(t reflect.Type) *spec.Schema {
	switch t.Kind() {
	case reflect.Struct:
		return structSchema(t)
	case reflect.Map:
		return spec.MapProperty(schemaOf(t.Elem()))
	case reflect.Slice:
		return spec.ArrayProperty(schemaOf(t.Elem()))
	case reflect.Bool:
		return spec.BoolProperty()
	case reflect.Int32:
		return spec.Int32Property()
	case reflect.Int64:
		return spec.Int64Property()
	default:
		// Kubernetes' API conventions allow no other scalar.
		return spec.StringProperty()
	}
}

func structSchema(t reflect.Type) *spec.Schema {
	var model string
	if named, ok := reflect.New(t).Interface().(interface{ OpenAPIModelName() string }); ok {
		model = named.OpenAPIModelName()
	}
	s := new(spec.Schema).Typed("object", "")
	if mapType, ok := mapTypes()[model]; ok {
		s.AddExtension(extMapType, mapType)
	}
	for name, field := range jsonFields(t) {
		property := *schemaOf(field.goType)
		if keys, ok := associativeLists()[model+"."+name]; ok {
			property.Extensions = listExtensions(keys)
		}
		if mapType, ok := mapTypes()[model+"."+name]; ok {
			property.Extensions = spec.Extensions{extMapType: mapType}
		}
		s.SetProperty(name, property)
	}
	return s
}

// IsAtomicMap reports whether s is the schema of a map or a structure that is held and replaced as a whole.
func IsAtomicMap(s *spec.Schema) bool { return s.Extensions[extMapType] == "atomic" }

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

// Lacks reports whether a step is to a field that an object's schema neither has nor leaves open.
func Lacks(schema *spec.Schema, step expr.Step) bool {
	if schema == nil || Below(schema, step) != nil || schema.Items != nil || schema.AdditionalProperties != nil {
		return false
	}
	freeForm, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	return !freeForm && step.Kind == expr.KeyStep && schema.Type.Contains("object")
}

// SchemaAt is Below for a whole path.
func SchemaAt(schema *spec.Schema, path expr.Path) *spec.Schema {
	for _, step := range path {
		schema = Below(schema, step)
	}
	return schema
}

// CompleteCustomSchema adds to a CRD's schema the fields that every object has, at the
// root and in each embedded resource, as the server does when it publishes the schema.
func CompleteCustomSchema(s *spec.Schema) { completeResources(s, true) }

func completeResources(s *spec.Schema, isRoot bool) {
	for name, property := range s.Properties {
		completeResources(&property, false)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		completeResources(s.Items.Schema, false)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		completeResources(s.AdditionalProperties.Schema, false)
	}
	if embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded || isRoot {
		anyObject := Schema(Secret.WithVersion("v1"))
		for _, name := range []string{"apiVersion", "kind", "metadata"} {
			s.SetProperty(name, anyObject.Properties[name])
		}
	}
}
