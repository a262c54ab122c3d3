package fields

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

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
		at.holders = nil // its managedFields speak of stringData
	}
	return applied(declared, at)
}

// matches reports whether a live value has all that is declared.
func matches(declared, live any) bool { return applied(plain(declared), place{live: live}) }

func applied(declared any, at place) bool {
	switch declared := declared.(type) {
	case ignored:
		return true
	case map[string]any:
		for key, field := range declared {
			if !applied(field, at.field(key)) {
				return false
			}
		}
		return !at.oursInclude(func(element fieldpath.PathElement) bool {
			key := element.FieldName
			return key != nil && declared[*key] == nil && at.asMap()[*key] != nil
		})
	case []any:
		return appliedItems(declared, at)
	}
	return sameScalar(declared, at.live)
}

func appliedItems(declared []any, at place) bool {
	keys, live := at.listKeys().usableFor(declared), at.asList()
	if keys == nil {
		return slices.EqualFunc(declared, live, func(d, l any) bool { return applied(d, place{live: l}) })
	}
	placeOf, ids := at.items(keys), map[string]bool{}
	for i, position := range keys.match(declared, live) {
		if position < 0 || !applied(declared[i], placeOf(position)) {
			return false
		}
		ids[keys.id(live[position])] = true
	}
	return !at.oursInclude(func(element fieldpath.PathElement) bool {
		item, named := itemOf(element)
		return named != nil && !ids[keys.id(item)]
	})
}

// oursInclude reports whether a field or item that our manager holds directly below p passes the test.
func (p place) oursInclude(test func(fieldpath.PathElement) bool) bool {
	return slices.ContainsFunc(p.holders, func(h holder) bool { return h.role == us && slices.ContainsFunc(h.elements(), test) })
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

// isEmpty reports whether a value is null, a zero, or has nothing but such values in it.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(field any) bool { return !isEmpty(field) })
	case []any:
		return len(value) == 0
	}
	return reflect.ValueOf(value).IsZero()
}
