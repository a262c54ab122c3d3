package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// IRVersion is the version of the JSON of values and expressions.
const IRVersion = 1

// ErrUnknown is the error of serializing a value that is not known yet.
var ErrUnknown = errors.New("a value is not known yet")

// MarshalJSON writes v as a tagged tree. A subtree without expressions is one
// literal, so ordinary objects read as they were written.
func (v *Value) MarshalJSON() ([]byte, error) {
	if v.HasUnknown() {
		return nil, ErrUnknown
	}
	return json.Marshal(v.tagged())
}

func (v *Value) tagged() map[string]any {
	taggedItems := func() []any {
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.tagged()
		}
		return items
	}
	switch {
	case !v.HasComputed():
		return map[string]any{"kind": string(LiteralKind), "value": v.JSON()}
	case v.Kind == ObjectKind:
		fields := make(map[string]any, len(v.Fields))
		for key, field := range v.Fields {
			fields[key] = field.tagged()
		}
		return map[string]any{"kind": string(v.Kind), "fields": fields}
	case v.Kind == ListKind:
		return map[string]any{"kind": string(v.Kind), "items": taggedItems()}
	case v.Kind == TemplateKind:
		return map[string]any{"kind": string(v.Kind), "parts": taggedItems()}
	default:
		references := []any{}
		for _, reference := range v.Expression.References() {
			references = append(references, map[string]any{"root": reference.Root, "path": reference.Path.String()})
		}
		return map[string]any{"kind": string(v.Kind), "language": "cel", "source": v.Expression.String(), "references": references}
	}
}

// UnmarshalJSON accepts only what MarshalJSON writes.
func (v *Value) UnmarshalJSON(data []byte) error {
	var tree any
	if err := canon.Unmarshal(data, &tree); err != nil {
		return err
	}
	decoded, err := untag(tree)
	if err != nil {
		return err
	}
	if !reflect.DeepEqual(decoded.tagged(), tree) {
		return errors.New("a value is not in canonical form")
	}
	*v = *decoded
	return nil
}

func untag(tree any) (*Value, error) {
	tagged, _ := tree.(map[string]any)
	kind, _ := tagged["kind"].(string)
	switch Kind(kind) {
	case LiteralKind:
		return FromJSON(tagged["value"]), nil
	case ExpressionKind:
		source, _ := tagged["source"].(string)
		expression, err := Parse(source)
		if err != nil {
			return nil, err
		}
		return Computed(expression), nil
	case ListKind:
		items, err := untagAll(tagged["items"])
		return List(items...), err
	case TemplateKind:
		parts, err := untagAll(tagged["parts"])
		return Template(parts...), err
	case ObjectKind:
		taggedFields, _ := tagged["fields"].(map[string]any)
		fields := make(map[string]*Value, len(taggedFields))
		for _, key := range slices.Sorted(maps.Keys(taggedFields)) {
			var err error
			if fields[key], err = untag(taggedFields[key]); err != nil {
				return nil, err
			}
		}
		return Object(fields), nil
	default:
		return nil, fmt.Errorf("a value has the unknown kind %q", kind)
	}
}

func untagAll(tree any) ([]*Value, error) {
	list, _ := tree.([]any)
	values := make([]*Value, len(list))
	for i, item := range list {
		var err error
		if values[i], err = untag(item); err != nil {
			return nil, err
		}
	}
	return values, nil
}
