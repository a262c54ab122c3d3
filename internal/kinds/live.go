package kinds

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// CanonicalLive returns a copy of obj in which the spellings that the API server
// takes for the same are the same. Put both sides of a comparison through it,
// and never write its result.
//
// For a built-in kind it normalizes quantities, and drops nulls and the empty and
// zero values that the server does not store; a Secret's stringData is folded
// into its data. Of any other kind only the metadata is touched. Apart from a
// NetworkPolicy's policyTypes, defaults are not filled in.
func CanonicalLive(gvk schema.GroupVersionKind, obj map[string]any) map[string]any {
	return normalizer{quantity: resource.Quantity.DeepCopy}.object(gvk, obj)
}

// normalizer copies JSON, guided by the Go type that the server decodes it into.
type normalizer struct {
	// quantity chooses the format in which a quantity is printed.
	quantity func(resource.Quantity) resource.Quantity
}

func (n normalizer) object(gvk schema.GroupVersionKind, obj map[string]any) map[string]any {
	if obj == nil {
		return nil
	}
	t, ok := goTypes()[gvk]
	if !ok {
		t = reflect.TypeFor[metav1.PartialObjectMetadata]()
	}
	canonical := n.structValue(obj, t)
	switch gvk {
	case Secret.WithVersion("v1"):
		foldStringData(canonical)
	case NetworkPolicy.WithVersion("v1"):
		defaultPolicyTypes(canonical)
	}
	return canonical
}

// unwrapBase64 removes the line breaks that the server's decoder skips.
var unwrapBase64 = strings.NewReplacer("\n", "", "\r", "")

// untyped is the type of a value about which nothing is known.
var untyped = reflect.TypeFor[any]()

// value leaves alone whatever does not fit t: that is for the server to refuse.
func (n normalizer) value(value any, t reflect.Type) any {
	t = pointee(t)
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return n.normalizeQuantity(value, resource.Nano)
	case reflect.TypeFor[[]byte]():
		if text, ok := value.(string); ok {
			return unwrapBase64.Replace(text)
		}
	}
	switch value := value.(type) {
	case map[string]any:
		if t.Kind() == reflect.Struct {
			return n.structValue(value, t)
		}
		return n.mapValue(value, t)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = n.value(item, elementType(t, reflect.Slice))
		}
		return items
	}
	return value
}

func (n normalizer) structValue(obj map[string]any, t reflect.Type) map[string]any {
	fields := jsonFields(t)
	out := make(map[string]any, len(obj))
	for name, value := range obj {
		field, known := fields[name]
		if !known {
			out[name] = n.value(value, untyped)
		} else if normal := n.value(value, field.goType); !field.isDroppedByServer(normal) {
			out[name] = normal
		}
	}
	return out
}

func (n normalizer) mapValue(obj map[string]any, t reflect.Type) map[string]any {
	out := make(map[string]any, len(obj))
	for key, value := range obj {
		if t == reflect.TypeFor[corev1.ResourceList]() {
			// The server's defaulting rounds these, and no other quantities.
			out[key] = n.normalizeQuantity(value, resource.Milli)
		} else {
			out[key] = n.value(value, elementType(t, reflect.Map))
		}
	}
	return out
}

func elementType(t reflect.Type, container reflect.Kind) reflect.Type {
	if t.Kind() != container {
		return untyped
	}
	return t.Elem()
}

func (n normalizer) normalizeQuantity(value any, precision resource.Scale) any {
	q, err := resource.ParseQuantity(fmt.Sprint(value))
	if err != nil {
		return n.value(value, untyped)
	}
	q.RoundUp(precision)
	q = n.quantity(q)
	return q.String()
}

// isDroppedByServer reports whether the server cannot tell this value from no value.
func (f jsonField) isDroppedByServer(value any) bool {
	if value == nil {
		return true
	}
	if f.goType.Kind() == reflect.Pointer {
		return false
	}
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return f.omitEmpty && reflect.ValueOf(value).IsZero()
}

func foldStringData(secret map[string]any) {
	data, ok := StoredData(secret)
	if !ok {
		return
	}
	delete(secret, "stringData")
	if len(data) > 0 {
		secret["data"] = data
	}
}

// defaultPolicyTypes expects empty lists to have been dropped.
func defaultPolicyTypes(networkPolicy map[string]any) {
	spec, ok := networkPolicy["spec"].(map[string]any)
	if !ok {
		spec = map[string]any{}
		networkPolicy["spec"] = spec
	}
	if spec["policyTypes"] == nil {
		spec["policyTypes"] = impliedPolicyTypes(spec["egress"] != nil)
	}
}

func impliedPolicyTypes(hasEgressRules bool) []any {
	if hasEgressRules {
		return []any{"Ingress", "Egress"}
	}
	return []any{"Ingress"}
}
