package fields

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// place is one position in a live object, as the server sees it: its value, its
// schema if the kind is built in, and the managers that hold it. For a custom
// kind, managedFields also show which lists have keys and which maps are atomic.
type place struct {
	*liveObject
	live    any
	schema  *spec.Schema
	holders []holder
	// element names the place in its parent. It is zero for an item that nobody holds.
	element fieldpath.PathElement
	// inAtomic says that the place is part of a value that is held and replaced as a whole.
	inAtomic bool
	// recorded, if set, tells the keys of a custom kind's lists where there is no live object to.
	recorded *node
}

// liveObject is what all places of an object share.
type liveObject struct {
	object   map[string]any
	kind     schema.GroupKind
	builtIn  bool
	managers []*manager
}

func rootOf(live map[string]any, ourName string, predecessors ...string) place {
	gvk := artifact.RefOf(live).GroupVersionKind()
	root := place{live: live, schema: kinds.Schema(gvk)}
	root.liveObject = &liveObject{object: live, kind: gvk.GroupKind(), builtIn: root.schema != nil, managers: managersOf(live, ourName, predecessors)}
	if !root.builtIn {
		root.schema = new(spec.Schema).SetProperty("metadata", kinds.Schema(kinds.ConfigMap.WithVersion("v1")).Properties["metadata"])
	}
	for _, m := range root.managers {
		root.holders = append(root.holders, holder{manager: m, below: m.set})
	}
	return root
}

// takeLabelWriterForUs makes the manager that has written our label us, whatever its name was. Except names one that only carries it on.
func (p place) takeLabelWriterForUs(except string) {
	for _, h := range p.field("metadata").field("labels").field(ownership.ManagedLabel).holders {
		if h.name() != except {
			h.role = us
		}
	}
}

func (p place) asMap() map[string]any {
	object, _ := p.live.(map[string]any)
	return object
}

func (p place) asList() []any {
	items, _ := p.live.([]any)
	return items
}

func (p place) field(key string) place {
	below := place{
		liveObject: p.liveObject, live: p.asMap()[key], element: fieldpath.FieldNameElement(key),
		inAtomic: p.inAtomic || p.isAtomicMap(), recorded: p.recorded.field(key),
	}
	if p.schema != nil {
		if property, ok := p.schema.Properties[key]; ok {
			below.schema = &property
		} else if p.isMap() {
			below.schema = p.schema.AdditionalProperties.Schema
		}
	}
	for _, h := range p.holders {
		if h.below == nil {
			h.nominal = h.nominal || !below.inAtomic
			below.holders = append(below.holders, h)
		} else if child, holds := h.child(below.element); holds {
			below.holders = append(below.holders, child)
		}
	}
	return below
}

// items returns a function that gives the place of the item at a position of a
// keyed list, or of an absent one for -1.
func (p place) items(keys listKeys) func(position int) place {
	absent := place{liveObject: p.liveObject}
	if p.schema != nil && p.schema.Items != nil {
		absent.schema = p.schema.Items.Schema
	}
	holders, elements := map[string][]holder{}, map[string]fieldpath.PathElement{}
	for _, h := range p.holders {
		for _, element := range h.elements() {
			if item, named := itemOf(element); named != nil {
				id := keys.id(item)
				child, _ := h.child(element)
				holders[id], elements[id] = append(holders[id], child), element
			}
		}
	}
	recorded := p.recorded.itemsByID()
	return func(position int) place {
		item := absent
		if position >= 0 {
			item.live = p.asList()[position]
			id := keys.id(item.live)
			item.holders, item.element, item.recorded = holders[id], elements[id], recorded[id]
		}
		return item
	}
}

// index gives the place of an item of a list that is compared by position.
func (p place) index(i int) place {
	item := place{liveObject: p.liveObject, inAtomic: p.inAtomic || p.listKeys() == nil}
	if items := p.asList(); i < len(items) {
		item.live = items[i]
	}
	for _, h := range p.holders {
		if item.inAtomic && h.below == nil {
			item.holders = append(item.holders, h)
		}
	}
	return item
}

func (p place) isMap() bool    { return p.schema != nil && p.schema.AdditionalProperties != nil }
func (p place) isStruct() bool { return p.schema != nil && len(p.schema.Properties) > 0 }

func (p place) isAtomicMap() bool {
	if p.isMap() || p.isStruct() {
		return kinds.IsAtomicMap(p.schema)
	}
	whole := slices.ContainsFunc(p.holders, func(h holder) bool { return h.below == nil && !h.nominal })
	return whole && len(p.asMap()) > 0 && !slices.ContainsFunc(p.holders, func(h holder) bool { return h.below != nil })
}

// isAtomic reports whether the live value can only be held as a whole.
func (p place) isAtomic() bool {
	switch p.live.(type) {
	case map[string]any:
		return p.inAtomic || p.isAtomicMap()
	case []any:
		return p.inAtomic || p.listKeys() == nil
	}
	return true
}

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
	for _, h := range p.holders {
		for _, element := range h.elements() {
			if _, keys := itemOf(element); keys != nil {
				return keys
			}
		}
	}
	if p.recorded != nil {
		return p.recorded.keys
	}
	return nil
}

// fillsIn reports whether a controller fills in one of the declared fields at p.
func (p place) fillsIn(declared map[string]any, key string) bool {
	return kinds.IsFilledIn(p.kind, key, declared[key] == "", declared[kinds.AggregationRule] != nil)
}

// fillsInRecorded is fillsIn for the fields of a record.
func (p place) fillsInRecorded(last *node, key string) bool {
	field := last.field(key)
	return field != nil && kinds.IsFilledIn(p.kind, key, field.sent == emptyText, last.field(kinds.AggregationRule) != nil)
}

// heldBy reports whether a manager in one of the roles holds anything at p.
func (p place) heldBy(roles ...role) bool {
	return slices.ContainsFunc(p.holders, func(h holder) bool { return !h.nominal && slices.Contains(roles, h.role) })
}

// itselfHeldBy is like heldBy, but what is inside the value does not count.
func (p place) itselfHeldBy(roles ...role) bool {
	return slices.ContainsFunc(p.holders, func(h holder) bool { return h.member && !h.nominal && slices.Contains(roles, h.role) })
}

// foreign reports whether any manager but ours holds anything at p.
func (p place) foreign() bool { return p.heldBy(other, predecessor, controlPlane) }

// foreignManagers names the managers that make p foreign.
func (p place) foreignManagers() []string {
	var names []string
	for _, h := range p.holders {
		if !h.nominal && h.role != us {
			names = append(names, h.name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// witness stands in for the digest of a sensitive field. The server takes a
// field from its manager when another changes it, so the field is as we left it
// for as long as we still manage it. Where we do not, because it had our value
// already, any write by its manager counts as a change.
func (p place) witness() string {
	ours := 0
	var others []string
	for _, h := range p.holders {
		if h.role == us {
			ours = max(ours, h.size())
		} else {
			others = append(others, fmt.Sprint(h.name(), " ", h.entry["time"]))
		}
	}
	slices.Sort(others)
	var revision any
	metadata, _ := p.object["metadata"].(map[string]any)
	switch generation := metadata["generation"]; {
	case ours == 0 && generation == nil:
		revision = metadata["resourceVersion"]
	case len(p.holders) == 0:
		revision = generation
	}
	return digest([]any{ours, others, revision})
}
