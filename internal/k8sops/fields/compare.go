package fields

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Changes lists where two objects differ to the API server. A list counts as one field.
func Changes(before, after map[string]any) []expr.Path {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	gvk := artifact.RefOf(before).GroupVersionKind()
	patch := MergePatch(kinds.CanonicalLive(gvk, before), kinds.CanonicalLive(gvk, after))
	return leavesOf(patch, nil)
}

func leavesOf(object map[string]any, path expr.Path) []expr.Path {
	var paths []expr.Path
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if below, _ := object[key].(map[string]any); len(below) > 0 {
			paths = append(paths, leavesOf(below, path.Key(key))...)
		} else {
			paths = append(paths, path.Key(key))
		}
	}
	return paths
}

// MergePatch returns the JSON merge patch that turns one object into another.
// Working on trees, it keeps every digit of an integer.
func MergePatch(before, after map[string]any) map[string]any {
	patch := map[string]any{}
	for key, field := range before {
		if field != nil && after[key] == nil {
			patch[key] = nil
		}
	}
	for key, field := range after {
		was, wasObject := before[key].(map[string]any)
		if is, isObject := field.(map[string]any); wasObject && isObject {
			if below := MergePatch(was, is); len(below) > 0 {
				patch[key] = below
			}
		} else if !reflect.DeepEqual(before[key], field) {
			patch[key] = field
		}
	}
	return patch
}

// Dropped lists the keys and items of sent that returned lacks.
func Dropped(sent, returned any, path expr.Path) []expr.Path {
	if sent != nil && returned == nil {
		return []expr.Path{path}
	}
	var dropped []expr.Path
	for _, field := range (expr.Path{}).Each().Find(sent) {
		below, _ := field.Path.Get(returned)
		dropped = append(dropped, Dropped(field.Value, below, path.Join(field.Path...))...)
	}
	return dropped
}

// AppliedBy reports whether a server-side applier has brought live to d,
// metadata apart: all that is declared is there, and the applier has no more.
func (d Declared) AppliedBy(applier string, live map[string]any) bool {
	declared := d.Object()
	at := rootOf(live, applier)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		declared[key] = ignored{}
	}
	if kinds.IsSecret(d.Ref().GroupKind()) {
		at = place{} // its managedFields speak of stringData
	}
	return applied(declared, live, at)
}

func applied(declared, live any, at place) bool {
	switch declared := declared.(type) {
	case ignored:
		return true
	case map[string]any:
		object, _ := live.(map[string]any)
		for key, field := range declared {
			if !applied(field, object[key], at.field(key)) {
				return false
			}
		}
		return !at.oursInclude(func(name string) bool {
			return strings.HasPrefix(name, "f:") && declared[name[2:]] == nil && object[name[2:]] != nil
		})
	case []any:
		items, _ := live.([]any)
		return appliedItems(declared, items, at)
	}
	return sameScalar(declared, live)
}

func appliedItems(declared, live []any, at place) bool {
	keys := at.listKeys().usableFor(declared)
	if keys == nil {
		return slices.EqualFunc(declared, live, func(d, l any) bool { return applied(d, l, place{}) })
	}
	placeOf, ids := at.items(keys), map[string]bool{}
	for i, position := range keys.match(declared, live) {
		if position < 0 || !applied(declared[i], live[position], placeOf(live[position])) {
			return false
		}
		ids[keys.id(live[position])] = true
	}
	return !at.oursInclude(func(name string) bool {
		item, ok := itemNamed(name)
		return ok && !ids[keys.id(item)]
	})
}

// oursInclude reports whether a name that our manager has directly below p passes the test.
func (p place) oursInclude(test func(name string) bool) bool {
	return slices.ContainsFunc(p.managers, func(m manager) bool {
		return m.ours && slices.ContainsFunc(slices.Collect(maps.Keys(m.set)), test)
	})
}

// sameScalar allows for a zero that the server drops, and a quantity that it respells.
func sameScalar(declared, live any) bool {
	switch {
	case reflect.DeepEqual(declared, live):
		return true
	case live == nil:
		return reflect.ValueOf(declared).IsZero()
	}
	want, err := resource.ParseQuantity(fmt.Sprint(declared))
	return err == nil && want.String() == live
}
