package kinds

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// ImmutableChanges returns the fields that desired sets, that differ from live, and that the API server will
// refuse to change.
//
// A field that only live has is assumed to be a default, so some changes are missed, such as a removed key. The
// server still refuses those (see ImmutableFields). A value that an admission webhook rewrote looks the same as
// one that the author changed.
func ImmutableChanges(gk schema.GroupKind, live, desired map[string]any) []expr.Path {
	// Each built-in kind that has rules here is served as v1.
	gvk := gk.WithVersion("v1")
	byValue := normalizer{quantity: inDecimal}
	u := update{live: byValue.object(gvk, live), desired: byValue.object(gvk, desired)}

	var changed []expr.Path
	for _, field := range u.immutableFields(gk) {
		if field.changes(u) {
			changed = append(changed, expr.Keys(strings.Split(field.path, ".")...))
		}
	}
	return changed
}

// inDecimal makes 1Gi and 1073741824 alike, as they are to the server's validation.
func inDecimal(q resource.Quantity) resource.Quantity {
	return *resource.NewDecimalQuantity(*q.AsDec(), resource.DecimalSI)
}

func lookup(obj map[string]any, dotted string) any {
	// The only error is a parent that is no object, which leaves the field absent.
	value, _, _ := unstructured.NestedFieldNoCopy(obj, strings.Split(dotted, ".")...)
	return value
}

func (f immutableField) changes(u update) bool {
	live, desired := lookup(u.live, f.path), lookup(u.desired, f.path)
	if f.whole {
		return desired != nil && !reflect.DeepEqual(live, desired)
	}
	return !f.isUnchanged(live, desired, "")
}

// isUnchanged reports whether live has every value that desired sets. inside is their dotted path within the
// field.
func (f immutableField) isUnchanged(live, desired any, inside string) bool {
	if desired == nil || desired == "" || slices.Contains(f.mutable, inside) {
		return true
	}
	switch desired := desired.(type) {
	case map[string]any:
		liveFields, _ := live.(map[string]any)
		for key, value := range desired {
			if !f.isUnchanged(liveFields[key], value, strings.TrimPrefix(inside+"."+key, ".")) {
				return false
			}
		}
		return true
	case []any:
		liveItems, _ := live.([]any)
		return f.itemsAreUnchanged(liveItems, desired, inside)
	}
	return reflect.DeepEqual(normalizeNumber(live), normalizeNumber(desired))
}

func (f immutableField) itemsAreUnchanged(live, desired []any, inside string) bool {
	matches := func(l, d any) bool { return f.isUnchanged(l, d, inside) }
	if !f.injected || !slices.ContainsFunc(desired, isObject) {
		return slices.EqualFunc(live, desired, matches)
	}
	for _, d := range desired {
		if !slices.ContainsFunc(live, func(l any) bool { return matches(l, d) }) {
			return false
		}
	}
	return true
}

func isObject(value any) bool {
	_, ok := value.(map[string]any)
	return ok
}

// normalizeNumber gives a whole number as int64, whichever decoder produced it.
func normalizeNumber(value any) any {
	switch number := value.(type) {
	case int:
		return int64(number)
	case float64:
		if whole := int64(number); float64(whole) == number {
			return whole
		}
	}
	return value
}

// MayBeImmutable reports whether the API server may refuse a change at the path, judging by the manifest alone.
// Unlike ImmutableChanges it answers true when in doubt: of a custom kind, only the metadata is known to be
// mutable.
func MayBeImmutable(gk schema.GroupKind, manifest map[string]any, path expr.Path) bool {
	if path.HasPrefix(expr.Keys("metadata")) || path.HasPrefix(expr.Keys("apiVersion")) {
		return false
	}
	if !slices.Contains(kindsWithCompleteRules, gk) {
		return true
	}
	fields := update{live: manifest, desired: manifest}.immutableFields(gk)
	switch {
	case gk == Service:
		fields = slices.Concat(fields, assignedToServices)
	case gk == Secret && manifest["immutable"] == true:
		fields = slices.Concat(fields, immutable("stringData"))
	}
	return slices.ContainsFunc(fields, func(field immutableField) bool {
		return path.Overlaps(expr.Keys(strings.Split(field.path, ".")...))
	})
}
