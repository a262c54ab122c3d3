package kinds

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// oldestMinor is the oldest Kubernetes 1.x whose API versions the provider knows. client-go keeps the types of
// versions that were removed long before.
const oldestMinor = 29

// goTypes holds the Go type of each built-in kind and version that the provider knows.
var goTypes = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type {
	types := map[schema.GroupVersionKind]reflect.Type{
		CRD.WithVersion("v1"): reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
	}
	for gvk, t := range scheme.Scheme.AllKnownTypes() {
		// The scheme also has lists, options and whatever other packages registered.
		_, isResource := Scope(gvk.GroupKind())
		if isResource && strings.HasPrefix(t.PkgPath(), "k8s.io/api/") && !longRemoved(t) {
			types[gvk] = t
		}
	}
	return types
})

func longRemoved(t reflect.Type) bool {
	lifecycle, ok := reflect.New(t).Interface().(interface{ APILifecycleRemoved() (major, minor int) })
	if !ok {
		return false
	}
	_, minor := lifecycle.APILifecycleRemoved()
	return minor <= oldestMinor
}

// jsonField is a field of a Go struct, as it appears in JSON.
type jsonField struct {
	goType    reflect.Type
	omitEmpty bool
}

var jsonFieldCache sync.Map // reflect.Type to map[string]jsonField

// jsonFields returns a struct's fields by JSON name, those of inlined structs too.
func jsonFields(t reflect.Type) map[string]jsonField {
	cached, _ := jsonFieldCache.Load(t)
	if fields, ok := cached.(map[string]jsonField); ok {
		return fields
	}
	fields := map[string]jsonField{}
	for field := range t.Fields() {
		tag := strings.Split(field.Tag.Get("json"), ",")
		switch name := tag[0]; {
		case name == "" && field.Anonymous:
			maps.Copy(fields, jsonFields(pointee(field.Type)))
		case name != "" && name != "-":
			fields[name] = jsonField{goType: field.Type, omitEmpty: slices.Contains(tag[1:], "omitempty")}
		}
	}
	jsonFieldCache.Store(t, fields)
	return fields
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
