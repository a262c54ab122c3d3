package fields

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Mismatch is a field that a write left as it was, although the definition has it otherwise.
type Mismatch struct {
	Path  expr.Path
	Cause Cause
	// Managers names the other managers that hold the field.
	Managers []string

	at *cursor
}

// Cause says why a field is not as declared.
type Cause int

// The causes.
const (
	// HeldByOther is a field that left the definition, and stays for another manager.
	HeldByOther Cause = iota
	// Tuned is a cooperative field that another manager has changed. It is sensitive or its
	// record is lost, so nothing tells whether its declared value has changed too.
	Tuned
	// Defaulted is a field that left the definition, and whose default is the value that it had.
	Defaulted
	// Assigned is a field that left the definition, and that the server or admission gives to new objects too.
	Assigned
	// NotRemoved is a field that left the definition, and that the server or admission put back.
	NotRemoved
	// NotChanged is a field with a new declared value, of which the server stored the old one.
	NotChanged
	// Overridden is a field that the server did not store as sent, and is not known to have ever stored so.
	Overridden
)

// Check compares the server's reply to a write with the object before it. A value
// that the server rewrote is no mismatch: only one that did not change at all.
func (d Declared) Check(before, reply map[string]any, basis Basis) []Mismatch {
	found := basis.compare(d, reply).mismatches()
	if len(found) == 0 {
		return nil
	}
	earlier := map[string]string{}
	for _, mismatch := range basis.compare(d, before).mismatches() {
		earlier[mismatch.at.id()] = digest(mismatch.at.live)
	}
	return slices.DeleteFunc(found, func(m Mismatch) bool { return earlier[m.at.id()] != digest(m.at.live) })
}

// Explain finds the cause of a NotRemoved mismatch in what the server would create
// from the definition. It stays NotRemoved if a new object would not have the field.
func (d Declared) Explain(m Mismatch, created map[string]any, manager string) Cause {
	at := Basis{Last: artifact.Written{Manager: manager}}.compare(d, created).find(m.at.names())
	if at == nil {
		return NotRemoved
	}
	switch headless := at.kind == kinds.Service && m.at.live == corev1.ClusterIPNone; {
	case at.live == nil, at.declared != nil && matches(at.declared, at.live), headless && at.live != m.at.live:
		return NotRemoved
	case at.heldBy(us):
		return Defaulted
	}
	return Assigned
}

func (c comparison) mismatches() []Mismatch {
	finder := mismatchFinder{comparison: c}
	finder.search(c.cursor)
	return finder.found
}

type mismatchFinder struct {
	comparison
	found []Mismatch
}

func (f *mismatchFinder) add(at *cursor, cause Cause) {
	f.found = append(f.found, Mismatch{Path: at.path(), Cause: cause, Managers: at.foreignManagers(), at: at})
}

func (f *mismatchFinder) search(at *cursor) {
	if at.declared == nil {
		f.searchDropped(at)
		return
	}
	_, isIgnored := at.declared.(ignored)
	if isIgnored || (at.last.declares(at.declared) && (f.Cooperative || at.last.holds(at.place))) {
		return
	}
	if children := at.children(); len(children) > 0 {
		fields, _ := at.declared.(map[string]any)
		for _, child := range children {
			if !at.fillsIn(fields, child.name) {
				f.search(child)
			}
		}
		return
	}
	if expr.IsConcrete(plain(at.declared)) && !matches(at.declared, at.live) && digest(plain(at.declared)) != digest(at.live) {
		f.add(at, f.causeOf(at))
	}
}

func (f *mismatchFinder) causeOf(at *cursor) Cause {
	items, isList := at.declared.([]any)
	switch {
	case merger{Basis: f.Basis, recordLost: f.recordLost()}.isTunedByOther(at.declared, at.last, at.place):
		return Tuned
	case at.live == nil, !at.last.holds(at.place), at.last.hasSecret(), at.last.has(func(n *node) bool { return n.sent != n.got }):
		return Overridden
	case at.declared == "", at.declared == int64(0) && at.builtIn, isList && len(items) < len(at.asList()):
		return NotRemoved // an empty value asks for the default
	}
	return NotChanged
}

func (f *mismatchFinder) searchDropped(at *cursor) {
	if !at.isDropped() || at.isKey {
		return
	}
	intact, children := at.last.isAsWritten(at.place), at.children()
	asOne := at.isAtomic() || len(children) == 0 || (intact && (at.keys != nil || at.heldBy(f.staying()...)))
	switch {
	case !asOne:
		for _, child := range children {
			f.searchDropped(child)
		}
	case !at.inAtomic && f.isHeldByOther(at.last, at.place):
		f.add(at, HeldByOther)
	case !intact, isEmpty(at.live):
	case !at.inAtomic && at.heldBy(us, predecessor):
		// The server sets defaults before it notes who holds what, and runs admission after.
		f.add(at, Defaulted)
	default:
		f.add(at, NotRemoved)
	}
}
