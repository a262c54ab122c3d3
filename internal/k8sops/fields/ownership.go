package fields

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// WithOwnership returns merged with the changes to managedFields that a
// server-side apply would make, and a patch does not. We let go of the fields that
// left the definition and stay for another manager, or they would outlive its hold
// too. We share those that another applier has with our value, or they would go when it lets go.
func (d Declared) WithOwnership(live, merged map[string]any, basis Basis) map[string]any {
	changes := ownershipChanges{comparison: basis.compare(d, live), released: fieldpath.NewSet(), shared: fieldpath.NewSet()}
	if changes.last.isUnwritten() {
		return merged
	}
	changes.search(changes.cursor)
	for _, at := range changes.obstacles(true) {
		changes.released.Insert(at.managedPath())
	}
	if changes.released.Empty() && changes.shared.Empty() {
		return merged
	}
	for _, m := range changes.managers {
		if m.role == us {
			m.set = m.set.RecursiveDifference(changes.released).Union(changes.shared)
		}
	}
	return withManagers(merged, slices.DeleteFunc(changes.managers, func(m *manager) bool { return m.set.Empty() }))
}

type ownershipChanges struct {
	comparison
	released, shared *fieldpath.Set
}

func (o ownershipChanges) search(at *cursor) {
	_, isIgnored := at.declared.(ignored)
	switch {
	case isIgnored, !at.foreign():
		return
	case at.declared == nil:
		stays := at.itselfHeldBy(o.staying()...) || (at.keys == nil && at.heldBy(o.staying()...))
		if at.isDropped() && stays && at.heldBy(us) {
			o.released.Insert(at.managedPath())
		}
		return
	case o.shares(at):
		o.shared.Insert(at.managedPath())
	}
	if !at.isAtomic() {
		for _, child := range at.children() {
			o.search(child)
		}
	}
}

// shares reports whether a value or an item is as we declare it, and only another applier holds it.
func (o ownershipChanges) shares(at *cursor) bool {
	if o.Origin != Created || o.Cooperative || o.record.Version != recordVersion || at.live == nil || at.itselfHeldBy(us) {
		return false
	}
	applied := slices.ContainsFunc(at.holders, func(h holder) bool {
		// An applier holds a map itself, beside its parts, only where it has no schema.
		ownable := at.keys != nil || at.isAtomic() || (h.below != nil && !at.builtIn)
		return h.role == other && h.member && !h.nominal && h.entry["operation"] == "Apply" && ownable
	})
	return applied && (!at.isAtomic() || matches(at.declared, at.live))
}
