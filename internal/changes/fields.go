package changes

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/pmezard/go-difflib/difflib"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// FieldChange is what happens to a field.
type FieldChange string

// The changes of a field.
const (
	Added   FieldChange = "added"
	Removed FieldChange = "removed"
	Changed FieldChange = "changed"
	// Reordered is for a list whose items are matched by key. Before and After are the keys.
	Reordered FieldChange = "reordered"
	// Recomputed is for a value that comes from a secret or a live object, and so cannot be shown.
	Recomputed      FieldChange = "recomputed"
	MaybeRecomputed FieldChange = "maybe-recomputed"
)

// Field is one difference between two manifests.
type Field struct {
	// Path addresses a list item by its key where it has one, as in containers[name=web].
	Path   expr.Path   `json:"path"`
	Change FieldChange `json:"change"`
	Before any         `json:"before,omitempty"`
	After  any         `json:"after,omitempty"`
	// Schema is set inside a CRD's schema. It names the custom resource's field, as in "v1 spec.size (type)".
	Schema string `json:"schema,omitempty"`
}

func (f Field) isCertain() bool { return f.Change != MaybeRecomputed }

// Diff lists the fields in which two manifests differ, in a fixed order.
func Diff(before, after map[string]any) []Field {
	var d differ
	d.object(nil, before, after)
	if kinds.IsCRD(artifact.RefOf(after).GroupKind()) {
		for i := range d {
			d[i].Schema = schemaField(d[i].Path)
		}
	}
	return d
}

type differ []Field

func (d *differ) value(path expr.Path, before, after any) {
	oldObject, wasObject := before.(map[string]any)
	newObject, isObject := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	switch {
	case wasObject && isObject:
		d.object(path, oldObject, newObject)
	case wasList && isList:
		d.list(path, oldList, newList)
	case reflect.DeepEqual(before, after):
	case before == nil:
		*d = append(*d, Field{Path: path, Change: Added, After: after})
	case after == nil:
		*d = append(*d, Field{Path: path, Change: Removed, Before: before})
	default:
		*d = append(*d, Field{Path: path, Change: Changed, Before: before, After: after})
	}
}

func (d *differ) object(path expr.Path, before, after map[string]any) {
	for _, key := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		d.value(path.Key(key), before[key], after[key])
	}
}

// listKeys are the fields that identify a list's items, in order of preference.
var listKeys = []string{"name", "mountPath", "containerPort", "port", "devicePath", "topologyKey", "ip", "host", "path", "key", "id", "type"}

func (d *differ) list(path expr.Path, before, after []any) {
	if reflect.DeepEqual(before, after) {
		return
	}
	for _, key := range listKeys {
		oldKeys, wasKeyed := keysOf(before, key)
		newKeys, isKeyed := keysOf(after, key)
		if wasKeyed && isKeyed {
			d.keyedList(path, key, byKey(oldKeys, before), byKey(newKeys, after))
			return
		}
	}
	d.alignedList(path, before, after)
}

// keysOf returns each item's value for a field, and whether those tell all the items apart.
func keysOf(list []any, field string) ([]string, bool) {
	keys, seen := make([]string, len(list)), map[string]bool{}
	for i, item := range list {
		object, _ := item.(map[string]any)
		switch value := object[field].(type) {
		case nil, map[string]any, []any:
			return nil, false
		default:
			keys[i] = fmt.Sprint(value)
		}
		if seen[keys[i]] {
			return nil, false
		}
		seen[keys[i]] = true
	}
	return keys, true
}

type keyedItems struct {
	keys  []string
	items map[string]any
}

func byKey(keys []string, list []any) keyedItems {
	items := make(map[string]any, len(list))
	for i, key := range keys {
		items[key] = list[i]
	}
	return keyedItems{keys, items}
}

// alsoIn returns the keys that the other list has too, in this one's order.
func (k keyedItems) alsoIn(other keyedItems) []string {
	return slices.DeleteFunc(slices.Clone(k.keys), func(key string) bool { return other.items[key] == nil })
}

func (d *differ) keyedList(path expr.Path, field string, before, after keyedItems) {
	at := func(key string) expr.Path { return path.Join(expr.Step{Kind: expr.MatchStep, Key: field, Match: key}) }
	for _, key := range before.keys {
		d.value(at(key), before.items[key], after.items[key])
	}
	for _, key := range after.keys {
		if before.items[key] == nil {
			d.value(at(key), nil, after.items[key])
		}
	}
	if was, is := before.alsoIn(after), after.alsoIn(before); !slices.Equal(was, is) {
		*d = append(*d, Field{Path: path, Change: Reordered, Before: was, After: is})
	}
}

// alignedList matches equal items as a text diff matches lines, so that one insertion is one change.
func (d *differ) alignedList(path expr.Path, before, after []any) {
	for _, op := range difflib.NewMatcher(encodeEach(before), encodeEach(after)).GetOpCodes() {
		paired := min(op.I2-op.I1, op.J2-op.J1)
		for i := range paired {
			d.value(path.Index(op.J1+i), before[op.I1+i], after[op.J1+i])
		}
		for i := op.I1 + paired; i < op.I2; i++ {
			*d = append(*d, Field{Path: path.Index(i), Change: Removed, Before: before[i]})
		}
		for j := op.J1 + paired; j < op.J2; j++ {
			*d = append(*d, Field{Path: path.Index(j), Change: Added, After: after[j]})
		}
	}
}

func encodeEach(list []any) []string {
	texts := make([]string, len(list))
	for i, item := range list {
		encoded, _ := canon.MarshalTree(item) // a manifest is JSON
		texts[i] = string(encoded)
	}
	return texts
}

var versionSchema = expr.Keys("schema", "openAPIV3Schema")

// schemaField turns a path into a CRD's schema into the field that it describes. It is empty for any other path.
func schemaField(path expr.Path) string {
	const versionStep = 2 // spec.versions[name=v1]
	if len(path) <= versionStep || !path.HasPrefix(expr.Keys("spec", "versions")) || !path[versionStep+1:].HasPrefix(versionSchema) {
		return ""
	}
	var field expr.Path
	rest := path[versionStep+1+len(versionSchema):]
	for descends := true; descends && len(rest) > 0; {
		switch keyword := rest[0].Key; {
		case keyword == "properties" && len(rest) > 1:
			field, rest = field.Key(rest[1].Key), rest[2:]
		case keyword == "items" || keyword == "additionalProperties":
			field, rest = field.Each(), rest[1:]
		default:
			descends = false
		}
	}
	name := path[versionStep].Match
	if len(field) > 0 {
		name += " " + field.String()
	}
	if len(rest) > 0 {
		name += " (" + rest.String() + ")"
	}
	return name
}
