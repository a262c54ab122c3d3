package fields

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// This file has the rule for a value that is not declared: we remove only what we alone hold.

// undeclared gives what stays of a live value that the definition does not have.
func (m merger) undeclared(last *node, at place) any {
	switch {
	case m.mode == replacing:
		return controlPlanePart(at)
	case m.mode == applying:
		return nil
	case !m.wasOurs(last, at):
		return at.live
	case at.inAtomic:
		return nil // this is a change to a value that we declare
	}
	return m.remainder(last, at)
}

// wasOurs reports whether an earlier definition had the value.
func (m merger) wasOurs(last *node, at place) bool {
	switch {
	case last != nil:
		return !last.isIgnored() && !last.setNothing()
	case m.opaque:
		return !at.foreign()
	}
	isOurKey := at.element.FieldName != nil && artifact.IsOurKey(*at.element.FieldName)
	return m.recordLost && at.heldBy(us) && !isOurKey
}

// isHeldByOther reports whether a value that we wrote has to stay for another
// manager. A predecessor no longer owns a value that we have taken over.
func (b Basis) isHeldByOther(last *node, at place) bool {
	return at.heldBy(b.staying()...) || (at.heldBy(predecessor) && !b.Exclusive && !last.isAsWritten(at))
}

// isAsWritten is like holds. Of a secret, whose witness changes with its holders, it assumes so.
func (n *node) isAsWritten(at place) bool { return n.holds(at) || (n.isSecret() && !n.isUnwritten()) }

// remainder takes out of a live value what we had set, and the defaults that came with it.
func (m merger) remainder(last *node, at place) any {
	m.opaque = m.opaque || (last != nil && (last.form == sensitiveForm || last.form == leafForm))
	switch {
	case at.isAtomic() && m.isHeldByOther(last, at):
		return at.live
	case at.isAtomic() && (m.Origin == Created || !at.isMap()):
		return nil
	case at.asMap() != nil:
		return m.remainingFields(last, at)
	}
	keys := at.listKeys()
	m.opaque = m.opaque || last.isRecordedWhole()
	recorded, placeOf := last.itemsByID(), at.items(keys)
	var rest []any
	for position, item := range at.asList() {
		if item = m.undeclaredItem(recorded[keys.id(item)], placeOf(position), keys); item != nil {
			rest = append(rest, item)
		}
	}
	if len(rest) == 0 {
		return nil
	}
	return rest
}

func (m merger) remainingFields(last *node, at place) any {
	rest := map[string]any{}
	for key := range at.asMap() {
		// The undeclared fields of a structure are its defaults, unless someone holds them.
		if field := at.field(key); last.field(key) != nil || field.foreign() || at.isMap() {
			put(rest, key, m.undeclared(last.field(key), field))
		}
	}
	if len(rest) == 0 && !at.itselfHeldBy(m.staying()...) {
		return nil
	}
	return rest
}

// undeclaredItem gives what stays of an item of a keyed list. As in a server-side
// apply, an item goes with all that is in it, unless another holds the item itself.
func (m merger) undeclaredItem(last *node, at place, keys listKeys) any {
	if !m.wasOurs(last, at) {
		return at.live
	}
	inherited := at.itselfHeldBy(predecessor) && (last.isUnwritten() || onlyAddedTo(last, at, keys))
	switch {
	case !at.itselfHeldBy(m.staying()...) && !inherited && (last != nil || m.opaque || at.itselfHeldBy(us)):
		return nil
	case at.isAtomic():
		return at.live
	}
	m.opaque = m.opaque || last.isSecret()
	item := map[string]any{}
	for key, field := range at.asMap() {
		if !slices.Contains(keys, key) {
			field = m.undeclared(last.field(key), at.field(key))
		}
		put(item, key, field)
	}
	return item
}

// onlyAddedTo reports whether we declared only parts inside an item, such as a
// container's env, while a predecessor holds the item's own values, such as its image.
func onlyAddedTo(last *node, at place, keys listKeys) bool {
	isOwnValue := func(key string) bool {
		field := at.field(key)
		return !slices.Contains(keys, key) && field.asMap() == nil && field.asList() == nil
	}
	recorded := slices.Collect(maps.Keys(last.fields))
	return slices.ContainsFunc(recorded, func(key string) bool { return !slices.Contains(keys, key) }) &&
		!slices.ContainsFunc(recorded, isOwnValue) &&
		slices.ContainsFunc(slices.Collect(maps.Keys(at.asMap())), func(key string) bool { return isOwnValue(key) && at.field(key).heldBy(predecessor) })
}

// controlPlanePart gives what the control plane holds of a value.
func controlPlanePart(at place) any {
	switch {
	case at.inAtomic, !at.heldBy(controlPlane):
		return nil
	case at.isAtomic(), at.asMap() == nil:
		return at.live
	}
	part := map[string]any{}
	for key := range at.asMap() {
		put(part, key, controlPlanePart(at.field(key)))
	}
	return part
}
