package fields

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// place is what is known of one position in a live object: its schema, if the
// kind is built in, and who manages it, from the object's managedFields.
type place struct {
	schema   *spec.Schema
	managers []manager
	// recorded, if set, tells the keys of a custom kind's lists where there is no live object to.
	recorded *node
}

type manager struct {
	name, time string
	ours       bool
	// set is the manager's FieldsV1 below the place. If it is empty, the manager has the whole.
	set map[string]any
}

func rootOf(live map[string]any, ourName string) place {
	root := place{schema: kinds.Schema(artifact.RefOf(live).GroupVersionKind())}
	if root.schema == nil {
		root.schema = new(spec.Schema).SetProperty("metadata", kinds.Schema(kinds.ConfigMap.WithVersion("v1")).Properties["metadata"])
	}
	metadata, _ := live["metadata"].(map[string]any)
	entries, _ := metadata["managedFields"].([]any)
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		if set, _ := entry["fieldsV1"].(map[string]any); len(set) > 0 {
			name := fmt.Sprint(entry["manager"])
			root.managers = append(root.managers, manager{name, fmt.Sprint(entry["time"]), name == ourName, set})
		}
	}
	return root
}

func (p place) field(key string) place {
	below := place{recorded: p.recorded.field(key)}
	if p.schema != nil {
		if property, ok := p.schema.Properties[key]; ok {
			below.schema = &property
		} else if p.isMap() {
			below.schema = p.schema.AdditionalProperties.Schema
		}
	}
	for _, m := range p.managers {
		if set, has := m.set["f:"+key].(map[string]any); has || len(m.set) == 0 {
			m.set = set
			below.managers = append(below.managers, m)
		}
	}
	return below
}

// items returns a function that gives the place of an item of a keyed list.
func (p place) items(keys listKeys) func(item any) place {
	var schema *spec.Schema
	if p.schema != nil && p.schema.Items != nil {
		schema = p.schema.Items.Schema
	}
	managers := map[string][]manager{}
	for _, m := range p.managers {
		for name, below := range m.set {
			if item, ok := itemNamed(name); ok {
				ofItem := m
				ofItem.set, _ = below.(map[string]any)
				managers[keys.id(item)] = append(managers[keys.id(item)], ofItem)
			}
		}
	}
	recorded := p.recorded.itemsByID()
	return func(item any) place {
		id := keys.id(item)
		return place{schema, managers[id], recorded[id]}
	}
}

// itemNamed reads a name of FieldsV1 that stands for a list item: its keys, or its value.
func itemNamed(name string) (item any, ok bool) {
	if !strings.HasPrefix(name, "k:") && !strings.HasPrefix(name, "v:") {
		return nil, false
	}
	ok = json.Unmarshal([]byte(name[2:]), &item) == nil
	return item, ok
}

func (p place) isMap() bool    { return p.schema != nil && p.schema.AdditionalProperties != nil }
func (p place) isStruct() bool { return p.schema != nil && len(p.schema.Properties) > 0 }

// listKeys gives the keys of the list at p, or nil if it is atomic.
func (p place) listKeys() listKeys {
	if p.schema != nil {
		if listType, _ := p.schema.Extensions.GetString("x-kubernetes-list-type"); listType == "set" {
			return setKeys
		}
		if keys, ok := p.schema.Extensions.GetStringSlice("x-kubernetes-list-map-keys"); ok {
			return slices.Sorted(slices.Values(keys))
		}
	}
	for _, m := range p.managers {
		for name := range m.set {
			item, ok := itemNamed(name)
			if keys, isObject := item.(map[string]any); isObject && name[0] == 'k' {
				return slices.Sorted(maps.Keys(keys))
			} else if ok {
				return setKeys
			}
		}
	}
	if p.recorded != nil {
		return p.recorded.keys
	}
	return nil
}

// foreign reports whether another manager has anything at p.
func (p place) foreign() bool {
	return slices.ContainsFunc(p.managers, func(m manager) bool { return !m.ours })
}

// witness stands in for the digest of a sensitive field. The server takes a
// field from its manager when another changes it, so the field is as we left it
// for as long as we still manage it. Where we do not, because it had our value
// already, any write by its manager counts as a change.
func (p place) witness(live map[string]any) string {
	ours := 0
	var others []string
	for _, m := range p.managers {
		if m.ours {
			ours = max(ours, count[map[string]any](m.set))
		} else {
			others = append(others, m.name+" "+m.time)
		}
	}
	slices.Sort(others)
	var revision any
	metadata, _ := live["metadata"].(map[string]any)
	switch generation := metadata["generation"]; {
	case ours == 0 && generation == nil:
		revision = metadata["resourceVersion"]
	case len(p.managers) == 0:
		revision = generation
	}
	return digest([]any{ours, others, revision})
}

// listKeys names the fields that identify the items of a list.
type listKeys []string

// setKeys are those of a set, whose items are their own keys.
var setKeys = listKeys{"."}

func (k listKeys) isSet() bool { return slices.Equal(k, setKeys) }

func (k listKeys) of(item any) []any {
	if k.isSet() {
		return []any{item}
	}
	if wrapped, ok := item.(ignored); ok {
		item = wrapped.value
	}
	if wrapped, ok := item.(secret); ok {
		return []any{wrapped}
	}
	object, _ := item.(map[string]any)
	values := make([]any, len(k))
	for i, key := range k {
		values[i] = object[key]
	}
	return values
}

// id identifies an item. Ports are the only built-in items with a key that has a default.
func (k listKeys) id(item any) string {
	values, _ := plain(k.of(item)).([]any)
	if i := slices.Index(k, "protocol"); i >= 0 && i < len(values) && values[i] == nil {
		values[i] = "TCP"
	}
	return digest(values)
}

// usableFor returns k if it tells the declared items apart by fields that are not secret.
func (k listKeys) usableFor(items []any) listKeys {
	seen := map[string]bool{}
	for _, item := range items {
		if k == nil || count[secret](k.of(item)) > 0 || seen[k.id(item)] {
			return nil
		}
		seen[k.id(item)] = true
	}
	return k
}

// index gives the position of the first live item of each id.
func (k listKeys) index(live []any) map[string]int {
	positions := make(map[string]int, len(live))
	for i, item := range slices.Backward(live) {
		positions[k.id(item)] = i
	}
	return positions
}

// match gives the position in live of each declared item, or -1. A key that an
// item leaves to its default matches any value, if no item is a closer match.
func (k listKeys) match(declared, live []any) []int {
	positions, taken := k.index(live), map[int]bool{}
	matches := make([]int, len(declared))
	for i, item := range declared {
		matches[i] = -1
		if position, found := positions[k.id(item)]; found {
			matches[i], taken[position] = position, true
		}
	}
	for i, item := range declared {
		keys := k.of(item)
		if matches[i] >= 0 || !slices.ContainsFunc(keys, func(key any) bool { return key == nil }) {
			continue
		}
		for position, candidate := range live {
			if !taken[position] && slices.EqualFunc(keys, k.of(candidate), func(a, b any) bool { return a == nil || digest(plain(a)) == digest(b) }) {
				matches[i], taken[position] = position, true
				break
			}
		}
	}
	return matches
}
