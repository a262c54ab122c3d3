package fields

import (
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Merge returns what live has to become: with the declared fields, without those
// that left the definition and that only we hold, and otherwise as it is. A field
// that is as the server returned it for the same declared value is not touched,
// so that what the server and admission made of it stays.
func (d Declared) Merge(live map[string]any, basis Basis) map[string]any {
	return d.merge(live, basis, merging)
}

// Alone returns just the declared fields, for a server-side apply. It takes from
// live only what the definition leaves to others.
func (d Declared) Alone(live map[string]any, basis Basis) map[string]any {
	return d.merge(live, basis, applying)
}

// Replacement is like Alone, and also keeps the status and what the control plane holds.
func (d Declared) Replacement(live map[string]any, basis Basis) map[string]any {
	object := d.merge(live, basis, replacing)
	for _, path := range d.ignore {
		for _, field := range path.Find(live) {
			if !slices.ContainsFunc(field.Path, func(step expr.Step) bool { return step.Kind != expr.KeyStep }) {
				object = field.Path.Set(object, field.Value) // its parent may not be declared
			}
		}
	}
	put(object, "status", live["status"]) // a kind without that subresource would lose it
	return object
}

// Applied returns what a server-side applier would make of live, given d. Of
// the metadata it only adds, as an applier has labels of its own there.
func (d Declared) Applied(applier string, live map[string]any) map[string]any {
	merged := live
	if !d.AppliedBy(applier, live) {
		merged = d.Merge(live, Basis{Last: artifact.Written{Manager: applier}, SoleWriter: true})
	}
	metadata := merger{}.value(d.tree["metadata"], nil, rootOf(live, applier).field("metadata"))
	return expr.Keys("metadata").Set(merged, metadata)
}

// mergeMode says what becomes of the fields that are not declared.
type mergeMode int

const (
	merging mergeMode = iota
	applying
	replacing
)

type merger struct {
	Basis
	mode mergeMode
	// recordLost takes what our manager holds for what we had declared.
	recordLost bool
	// opaque is set inside a value whose parts have no record, such as a
	// sensitive one. What no other manager holds is then taken for ours.
	opaque bool
	// reordered has the records of the lists whose order is to be put back.
	reordered []*node
}

func (d Declared) merge(live map[string]any, basis Basis, mode mergeMode) map[string]any {
	c := basis.compare(d, live)
	// An atomic value that left the definition goes or stays as a whole.
	extras := slices.DeleteFunc(c.drifted(d.ignore), func(extra *cursor) bool { return extra.inAtomic && extra.parent.declared == nil })
	c.live = without(live, append(extras, c.obstacles(false)...))
	m := merger{Basis: basis, mode: mode, recordLost: c.recordLost()}
	for _, list := range c.reordered() {
		m.reordered = append(m.reordered, list.last)
	}
	merged, _ := m.value(d.tree, c.last, c.place).(map[string]any)
	return merged
}

// value gives nil for a field that is to be absent.
func (m merger) value(declared any, last *node, at place) any {
	m.opaque = m.opaque || (last != nil && last.form == sensitiveForm)
	if _, isIgnored := declared.(ignored); isIgnored || m.isTunedByOther(declared, last, at) {
		return at.live
	}
	switch declared := declared.(type) {
	case secret:
		return m.value(declared.value, last, at)
	case map[string]any:
		if whole := last != nil && last.form == leafForm; !whole || !m.settled(declared, last, at) {
			return m.object(declared, last, at)
		}
	case []any:
		if keys := at.listKeys().usableFor(declared); keys != nil {
			return m.keyedList(declared, last, at, keys)
		}
		if !m.settled(declared, last, at) {
			return m.atomicList(declared, at)
		}
	default:
		assumed := m.AssumeLive && at.live != nil && expr.IsPlaceholder(declared)
		if !assumed && !m.settled(declared, last, at) {
			return declared
		}
	}
	return at.live
}

// isTunedByOther reports whether another manager has set a cooperative field, and nothing
// tells whether its declared value has changed too: its record is lost, or it is sensitive.
func (m merger) isTunedByOther(declared any, last *node, at place) bool {
	switch {
	case !m.Cooperative || at.live == nil:
		return false
	case last.isSecret() && !last.isUnwritten():
		return !m.SecretsChanged && at.heldBy(other) && !matches(declared, at.live)
	}
	return m.recordLost && at.isAtomic() && at.foreign()
}

// settled reports whether a value is best left as it is.
func (m merger) settled(declared any, last *node, at place) bool {
	if m.mode != merging && !m.Cooperative {
		return false
	}
	return last.declares(declared) && (m.Cooperative || last.holds(at))
}

func (m merger) object(declared map[string]any, last *node, at place) any {
	current, exists := at.live.(map[string]any)
	merged := map[string]any{}
	// Declaring an atomic map replaces what another had in it, unless the object was theirs.
	if replaces := last.isUnwritten() && m.Origin == Created && !m.Cooperative && at.isAtomicMap() && at.heldBy(other) && !at.heldBy(us); !replaces {
		for key := range current {
			if _, isDeclared := declared[key]; !isDeclared {
				put(merged, key, m.undeclared(last.field(key), at.field(key)))
			}
		}
	}
	for key, field := range declared {
		initial, isIgnored := field.(ignored)
		switch {
		case isIgnored && !exists && last.isUnwritten():
			put(merged, key, plain(initial)) // its parent is being created
		case current[key] != nil && at.fillsIn(declared, key) && (last.field(key).isUnwritten() || last.field(key).declares(field)):
			merged[key] = current[key]
		default:
			put(merged, key, m.value(field, last.field(key), at.field(key)))
		}
	}
	if at.isStruct() {
		for _, key := range outdatedFields(current, merged) {
			if declared[key] == nil {
				delete(merged, key)
			}
		}
	}
	if !exists && len(merged) == 0 && len(declared) > 0 {
		return nil
	}
	return merged
}

func put(object map[string]any, key string, value any) {
	if value != nil {
		object[key] = value
	}
}

// outdatedFields names the fields of a built-in structure that must go as others change.
func outdatedFields(before, after map[string]any) []string {
	var outdated []string
	// The defaults of a union's former member make it invalid, as rollingUpdate does with the type Recreate.
	was, _ := before["type"].(string)
	if is, ok := after["type"].(string); ok && was != "" && is != was {
		outdated = append(outdated, strings.ToLower(was[:1])+was[1:])
	}
	// The server copies each of these to the other, and so would undo the change.
	for field, alias := range aliases {
		if was, ok := before[field].(string); ok && before[alias] == was && after[field] != was {
			outdated = append(outdated, alias)
		}
	}
	return outdated
}

var aliases = map[string]string{"serviceAccountName": "serviceAccount", "serviceAccount": "serviceAccountName"}

// atomicList is written as a whole.
func (m merger) atomicList(declared []any, at place) any {
	m.mode = applying
	merged := make([]any, len(declared))
	for i, item := range declared {
		if i < len(at.asList()) {
			merged[i] = m.value(item, nil, at.index(i))
		}
		if merged[i] == nil {
			merged[i] = plain(item)
		}
	}
	return merged
}

func (m merger) keyedList(declared []any, last *node, at place, keys listKeys) any {
	current := at.asList()
	matches, recorded, placeOf := keys.match(declared, current), last.itemsByID(), at.items(keys)
	m.opaque = m.opaque || last.isRecordedWhole()
	ours, ids := make([]any, len(declared)), make([]string, len(declared))
	for i, position := range matches {
		if position >= 0 {
			ids[i] = keys.id(current[position])
			ours[i] = m.value(declared[i], recorded[ids[i]], placeOf(position))
		} else if !m.leftOut(declared[i], last) {
			ours[i] = plain(declared[i])
		}
	}
	merged := ours
	if m.mode == merging {
		others := make([]any, len(current))
		for position, item := range current {
			// A second item with the keys of one of ours would override it.
			if id := keys.id(item); !slices.Contains(ids, id) {
				others[position] = m.undeclaredItem(recorded[id], placeOf(position), keys)
			}
		}
		sameOrder := last != nil && !slices.Contains(m.reordered, last) && slices.EqualFunc(last.items, ids, func(item *node, id string) bool { return item.id == id })
		merged = interleave(others, ours, matches, sameOrder && !slices.Contains(matches, -1))
	}
	if merged = slices.DeleteFunc(merged, func(item any) bool { return item == nil }); at.live == nil && len(merged) == 0 && m.mode == merging {
		return nil
	}
	return append([]any{}, merged...)
}

// isRecordedWhole reports whether a list was recorded without the keys of its items.
func (n *node) isRecordedWhole() bool {
	return n != nil && n.keys == nil && n.sent != emptyList && !n.isIgnored()
}

// leftOut reports whether a declared item that is not there should stay away:
// admission dropped it, or someone removed it and that is their right.
func (m merger) leftOut(declared any, last *node) bool {
	return last != nil && slices.ContainsFunc(last.items, func(item *node) bool {
		return item.declares(declared) && (m.Cooperative || item.isIgnored() || (item.id == "" && m.mode == merging))
	})
}

// interleave puts our items where ours were, among those of others. Unless
// inPlace, they come in their declared order.
func interleave(others, ours []any, matches []int, inPlace bool) []any {
	var merged []any
	next := 0
	for position, item := range others {
		switch i := slices.Index(matches, position); {
		case i < 0:
			merged = append(merged, item)
		case inPlace:
			merged, next = append(merged, ours[i]), len(ours)
		default:
			for placed := false; !placed; next++ {
				merged, placed = append(merged, ours[next]), matches[next] >= 0
			}
		}
	}
	return append(merged, ours[next:]...)
}
