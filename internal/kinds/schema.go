package kinds

import (
	_ "embed"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kube-openapi/pkg/validation/spec"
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

// Schema returns the OpenAPI schema of a built-in kind, or nil for a kind or
// version that is not carried. It has types, formats, and list and map types, but no
// required fields, enums or defaults. It is built on first use and then shared,
// so callers must not change it.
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
		if s = customEncodingSchema(t); s == nil {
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

func listExtensions(keys []any) spec.Extensions {
	if len(keys) == 0 {
		return spec.Extensions{extListType: "set"}
	}
	return spec.Extensions{extListType: "map", extListMapKeys: keys}
}

// listTable names each list that is a set or a map, with its keys. It is an
// extract of client-go's apply schema, which is too slow to parse at each start.
//
//go:generate go test -run TestListTableMatchesClientGo -update
//go:embed lists.txt
var listTable string

var associativeLists = sync.OnceValue(func() map[string][]any {
	lists := map[string][]any{}
	for line := range strings.Lines(listTable) {
		field, names, _ := strings.Cut(strings.TrimSpace(line), " ")
		var keys []any
		for key := range strings.FieldsSeq(names) {
			keys = append(keys, key)
		}
		lists[field] = keys
	}
	return lists
})

// mapTable names each structure that the server treats as one value, and each field
// that says otherwise than its type. It is another extract of client-go's apply schema.
//
//go:generate go test -run TestMapTableMatchesClientGo -update
//go:embed maps.txt
var mapTable string

var mapTypes = sync.OnceValue(func() map[string]string {
	types := map[string]string{}
	for line := range strings.Lines(mapTable) {
		name, mapType, _ := strings.Cut(strings.TrimSpace(line), " ")
		types[name] = mapType
	}
	return types
})

// IsAtomicMap reports whether s is the schema of a map or a structure that is held and replaced as a whole.
func IsAtomicMap(s *spec.Schema) bool { return s.Extensions[extMapType] == "atomic" }
