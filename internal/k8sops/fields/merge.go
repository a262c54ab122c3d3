package fields

import (
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Basis is what a merge goes by, besides the declared and the live object.
type Basis struct {
	// Last is zero for an object that we have not written yet.
	Last artifact.Written
	// Cooperative leaves a field as it is unless its declared value has changed.
	Cooperative bool
	// AssumeLive takes a placeholder to stand for the live value, if there is one.
	AssumeLive bool
}

// Merge returns what live has to become: with the declared fields, without those
// that left the definition, and otherwise as it is. A field that is as the server
// returned it for the same declared value is not touched, so that what the
// server and admission made of it stays.
func (d Declared) Merge(live map[string]any, basis Basis) map[string]any {
	return merger{Basis: basis}.root(d, live)
}

// Alone returns just the declared fields, for a write that sends a whole object.
// It takes from live only what the definition leaves to others.
func (d Declared) Alone(live map[string]any, basis Basis) map[string]any {
	return merger{Basis: basis, alone: true}.root(d, live)
}

type merger struct {
	Basis
	// alone leaves out whatever is not declared.
	alone bool
	// unrecorded is set inside a sensitive value, whose keys are not kept. What
	// no other manager has is then taken for ours.
	unrecorded bool
	// withdrawsOwn removes what is not declared, and only our manager has.
	withdrawsOwn bool
}

func (m merger) root(d Declared, live map[string]any) map[string]any {
	merged, _ := m.value(d.tree, live, parse(m.Last.Fields), rootOf(live, m.Last.Manager)).(map[string]any)
	return merged
}

// value gives nil for a field that is to be absent.
func (m merger) value(declared, live any, last *node, at place) any {
	m.unrecorded = m.unrecorded || (last != nil && last.form == sensitiveForm)
	switch declared := declared.(type) {
	case ignored:
		return live
	case secret:
		return m.value(declared.value, live, last, at)
	case map[string]any:
		if whole := last != nil && last.form == leafForm; !whole || !m.settled(declared, live, last, at) {
			return m.object(declared, live, last, at)
		}
	case []any:
		if keys := at.listKeys().usableFor(declared); keys != nil {
			return m.keyedList(declared, live, last, at, keys)
		}
		if !m.settled(declared, live, last, at) {
			return m.atomicList(declared, live)
		}
	default:
		assumed := m.AssumeLive && live != nil && expr.IsPlaceholder(declared)
		if !assumed && !m.settled(declared, live, last, at) {
			return declared
		}
	}
	return live
}

// settled reports whether a value is best left as it is.
func (m merger) settled(declared, live any, last *node, at place) bool {
	if m.alone && !m.Cooperative {
		return false
	}
	return last.declares(declared) && (m.Cooperative || last.holds(live, at))
}

func (m merger) object(declared map[string]any, live any, last *node, at place) any {
	current, exists := live.(map[string]any)
	merged := map[string]any{}
	for key, field := range current {
		if _, isDeclared := declared[key]; !isDeclared && !m.alone {
			put(merged, key, m.undeclared(field, last.field(key), at.field(key)))
		}
	}
	for key, field := range declared {
		if initial, ok := field.(ignored); ok && !exists && (last == nil || last.isAnnounced()) {
			put(merged, key, plain(initial)) // its parent is being created
		} else {
			put(merged, key, m.value(field, current[key], last.field(key), at.field(key)))
		}
	}
	if member := formerMember(current, merged); declared[member] == nil && at.isStruct() {
		delete(merged, member)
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

// formerMember names the member of a union whose type changes, as rollingUpdate
// is when a strategy becomes Recreate. Its defaults would make the union invalid.
func formerMember(before, after map[string]any) string {
	was, _ := before["type"].(string)
	if is, ok := after["type"].(string); !ok || was == "" || is == was {
		return ""
	}
	return strings.ToLower(was[:1]) + was[1:]
}

// undeclared gives what stays of a live value that the definition does not have.
func (m merger) undeclared(live any, last *node, at place) any {
	switch {
	case last != nil:
		return withdraw(live, last, at)
	case m.disowns(at):
		return nil
	}
	return live
}

// disowns reports whether something undeclared that has no record was ours.
func (m merger) disowns(at place) bool {
	ours := slices.ContainsFunc(at.managers, func(m manager) bool { return m.ours })
	return !at.foreign() && (m.unrecorded || (m.withdrawsOwn && ours))
}

// withdraw takes out of a live value what we had set, and the defaults that came with it.
func withdraw(live any, last *node, at place) any {
	if last.isIgnored() || (last.got == absent && (last.sent == emptyMap || last.sent == emptyList)) {
		return live
	}
	if last.form != objectForm && last.isOthers(at) {
		return live
	}
	switch live := live.(type) {
	case map[string]any:
		if rest := withdrawFields(live, last, at); len(rest) > 0 {
			return rest
		}
	case []any:
		recorded := last.itemsByID()
		rest := slices.DeleteFunc(slices.Clone(live), func(item any) bool { return last.keys == nil || recorded[last.keys.id(item)] != nil })
		if len(rest) > 0 {
			return rest
		}
	}
	return nil
}

func withdrawFields(live map[string]any, last *node, at place) map[string]any {
	if at.isStruct() && !last.isAnnounced() {
		// Who wrote the same fields before we adopted the object also has their defaults.
		at.managers = slices.DeleteFunc(slices.Clone(at.managers), func(m manager) bool {
			return len(m.set) == 0 || slices.ContainsFunc(slices.Collect(maps.Keys(last.fields)), func(key string) bool { return m.set["f:"+key] != nil })
		})
	}
	rest := map[string]any{}
	for key, field := range live {
		if ours := last.field(key); ours != nil {
			put(rest, key, withdraw(field, ours, at.field(key)))
		} else if at.field(key).foreign() || (at.isMap() && last.form == objectForm) {
			rest[key] = field
		}
	}
	return rest
}

// atomicList is written as a whole.
func (m merger) atomicList(declared []any, live any) any {
	current, _ := live.([]any)
	m.alone = true
	merged := make([]any, len(declared))
	for i, item := range declared {
		if i < len(current) {
			merged[i] = m.value(item, current[i], nil, place{})
		}
		if merged[i] == nil {
			merged[i] = plain(item)
		}
	}
	return merged
}

func (m merger) keyedList(declared []any, live any, last *node, at place, keys listKeys) any {
	current, _ := live.([]any)
	matches, recorded, placeOf := keys.match(declared, current), last.itemsByID(), at.items(keys)
	if last != nil && last.form != sensitiveForm && last.keys == nil && last.sent != emptyList && !last.isIgnored() {
		m.unrecorded = true // it was written as an atomic list
	}
	ours, ids := make([]any, len(declared)), make([]string, len(declared))
	for i, position := range matches {
		if position >= 0 {
			item := current[position]
			ids[i] = keys.id(item)
			ours[i] = m.value(declared[i], item, recorded[ids[i]], placeOf(item))
		} else if !m.leftOut(declared[i], last) {
			ours[i] = plain(declared[i])
		}
	}
	merged := ours
	if !m.alone {
		merged = slices.Clone(current)
		for position, item := range current {
			if was := recorded[keys.id(item)]; (was != nil && !was.isIgnored() && !was.isOthers(placeOf(item))) || m.disowns(placeOf(item)) {
				merged[position] = nil
			}
		}
		sameOrder := last != nil && slices.EqualFunc(last.items, ids, func(item *node, id string) bool { return item.id == id })
		merged = interleave(merged, ours, matches, sameOrder && !slices.Contains(matches, -1))
	}
	if merged = slices.DeleteFunc(merged, func(item any) bool { return item == nil }); live == nil && len(merged) == 0 && !m.alone {
		return nil
	}
	return append([]any{}, merged...)
}

// leftOut reports whether a declared item that is not there should stay away:
// admission dropped it, or someone removed it and that is their right.
func (m merger) leftOut(declared any, last *node) bool {
	return last != nil && slices.ContainsFunc(last.items, func(item *node) bool {
		return item.declares(declared) && (m.Cooperative || item.isIgnored() || (item.id == "" && !m.alone))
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

// Applied returns what a server-side applier would make of live, given d. Of
// the metadata it only adds, as an applier has labels of its own there.
func (d Declared) Applied(applier string, live map[string]any) map[string]any {
	merged := live
	if !d.AppliedBy(applier, live) {
		merged = merger{Basis: Basis{Last: artifact.Written{Manager: applier}}, withdrawsOwn: true}.root(d, live)
	}
	metadata := merger{}.value(d.tree["metadata"], live["metadata"], nil, rootOf(live, applier).field("metadata"))
	return expr.Keys("metadata").Set(merged, metadata)
}
