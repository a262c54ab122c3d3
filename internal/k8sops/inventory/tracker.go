package inventory

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

// Entries holds entries by their objects' identities.
type Entries map[artifact.Key]artifact.Entry

// Index returns a list of entries by identity.
func Index(list []artifact.Entry) Entries {
	entries := make(Entries, len(list))
	for _, entry := range list {
		entries[entry.Key()] = entry
	}
	return entries
}

// Sorted lists the entries in the order in which they are stored.
func (e Entries) Sorted() []artifact.Entry {
	return slices.SortedFunc(maps.Values(e), func(a, b artifact.Entry) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.APIVersion, b.APIVersion))
	})
}

// Tracker follows an apply's objects, and so knows what its inventory has to
// say. It makes no request, and is safe for concurrent use.
type Tracker struct {
	mu sync.Mutex
	// earlier holds the entries from before the run.
	earlier Entries
	// intended holds what the run may write, and written what it did or may have.
	intended, written Entries
	// declared holds the node that is sure to have each object.
	declared map[artifact.Key]string
	// created lists, in order, what did not exist before the run.
	created []artifact.Key
	isNew   map[artifact.Key]bool
	// dropped holds what is gone, or is not the instance's after all.
	dropped map[artifact.Key]bool
	// revision counts the changes to intended that have to be stored before a write.
	revision int
}

// NewTracker starts from the entries that the instance had before the run.
func NewTracker(earlier []artifact.Entry) *Tracker {
	return &Tracker{
		earlier: Index(earlier), intended: Entries{}, written: Entries{},
		declared: map[artifact.Key]string{}, isNew: map[artifact.Key]bool{}, dropped: map[artifact.Key]bool{},
	}
}

// Earlier gives an object's entry from before the run.
func (t *Tracker) Earlier(ref artifact.Ref) (artifact.Entry, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry, listed := t.earlier[ref.Key()]
	return entry, listed
}

// Declared gives the entry of an object that the plan is sure to have.
func (t *Tracker) Declared(ref artifact.Ref) (artifact.Entry, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, declared := t.declared[ref.Key()]; !declared {
		return artifact.Entry{}, false
	}
	return t.intended[ref.Key()], true
}

// AddEarlier adds or corrects entries from before the run.
func (t *Tracker) AddEarlier(entries []artifact.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.Copy(t.earlier, Index(entries))
}

// WithLastWrite completes an entry with what earlier runs recorded of their writes.
func (t *Tracker) WithLastWrite(entry artifact.Entry) artifact.Entry {
	if earlier, _ := t.Earlier(entry.Ref); entry.WrittenByUs() {
		entry.Adopted, entry.Written = earlier.Adopted, earlier.Written
	} else {
		entry.AppliedKeys = earlier.AppliedKeys
	}
	return entry
}

// Intend notes an object that the run may write, or is certain to. It gives
// the node that was the first to be certain of it.
func (t *Tracker) Intend(entry artifact.Entry, certain bool) string {
	entry = t.WithLastWrite(entry)
	t.mu.Lock()
	defer t.mu.Unlock()
	key := entry.Key()
	if node, declared := t.declared[key]; declared {
		return node
	}
	former, known := t.intended[key]
	if certain {
		t.declared[key] = entry.Node
	} else if _, listed := t.earlier[key]; known || listed {
		return entry.Node // a node that may turn out inactive must not change a deletion policy
	}
	if known {
		entry.Written.Fields = former.Written.Fields
	}
	if !known || former.Node != entry.Node {
		t.revision++
	}
	t.intended[key] = entry
	return entry.Node
}

// IntendFields adds to an intended entry the fields that its write is to set.
func (t *Tracker) IntendFields(ref artifact.Ref, declared fields.Declared) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry, intended := t.intended[ref.Key()]
	if record := declared.RecordIntent(entry.Written.Fields); intended && record != entry.Written.Fields {
		entry.Written.Fields = record
		t.intended[ref.Key()] = entry
		t.revision++
	}
}

// Record notes an object as written.
func (t *Tracker) Record(entry artifact.Entry, created bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.written[entry.Key()] = entry
	delete(t.dropped, entry.Key())
	if created && !t.isNew[entry.Key()] {
		t.created, t.isNew[entry.Key()] = append(t.created, entry.Key()), true
	}
}

// Forget goes back to an object's earlier entry, as its write has been undone.
func (t *Tracker) Forget(ref artifact.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.written, ref.Key())
}

// RecordInDoubt notes a failed write that may have gone through. The entry keeps its intended fields.
func (t *Tracker) RecordInDoubt(entry artifact.Entry, created bool) {
	t.mu.Lock()
	entry.Written.Fields = t.intended[entry.Key()].Written.Fields
	t.mu.Unlock()
	t.Record(entry, created)
}

// RecordSuccess notes the last status of a written Job that has succeeded, to be stored with the next write.
func (t *Tracker) RecordSuccess(ref artifact.Ref, status map[string]any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry, written := t.written[ref.Key()]; written && !entry.Written.Run.Succeeded() {
		text, _ := json.Marshal(status) // It was decoded from JSON.
		entry.Written.Run.Status = string(text)
		t.written[ref.Key()] = entry
		t.revision++
	}
}

// RecordChildren notes what KRO is to write, once it has been asked to.
func (t *Tracker) RecordChildren() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, entry := range t.intended {
		if entry.Role == artifact.RoleGraphChild {
			t.written[key] = entry
		}
	}
}

// MarkAdopted notes that intended objects were there before the instance, for a retry to know.
func (t *Tracker) MarkAdopted(refs []artifact.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, ref := range refs {
		if entry, intended := t.intended[ref.Key()]; intended {
			entry.Adopted = true
			t.intended[ref.Key()] = entry
		}
	}
}

// MarkLeftover notes that an object from before the run has left the plan, and stays all the same.
func (t *Tracker) MarkLeftover(ref artifact.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry, listed := t.earlier[ref.Key()]; listed {
		entry.Leftover = true
		t.earlier[ref.Key()] = entry
	}
}

// Drop takes an object out of the inventory.
func (t *Tracker) Drop(ref artifact.Ref) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropped[ref.Key()] = true
}

// IsDropped reports whether the run has taken an object out of the inventory.
func (t *Tracker) IsDropped(ref artifact.Ref) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dropped[ref.Key()]
}

// IsNew reports whether the run has created an object.
func (t *Tracker) IsNew(ref artifact.Ref) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.isNew[ref.Key()]
}

// Created lists the entries that the run has created, in that order.
func (t *Tracker) Created() []artifact.Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	entries := make([]artifact.Entry, len(t.created))
	for i, key := range t.created {
		entries[i] = t.written[key]
	}
	return entries
}

// Partition gives the entries that the plan declares, and those that have left it.
func (t *Tracker) Partition() (declared, stale []artifact.Entry) {
	entries := t.Entries()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, entry := range entries {
		if _, isDeclared := t.declared[entry.Key()]; isDeclared {
			declared = append(declared, entry)
		} else {
			stale = append(stale, entry)
		}
	}
	return declared, stale
}

// Entries lists what the instance has now.
func (t *Tracker) Entries() []artifact.Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	entries := maps.Clone(t.earlier)
	for key, entry := range entries {
		// The wish to keep an object counts even if the run fails before its turn.
		entry.Lifecycle.Deletion = entry.Lifecycle.Deletion.OrRetain(t.intended[key].Lifecycle.Deletion)
		entries[key] = entry
	}
	return t.withOutcomes(entries)
}

// Intended is Entries with all that the run may yet write.
func (t *Tracker) Intended() []artifact.Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	entries := maps.Clone(t.earlier)
	maps.Copy(entries, t.intended)
	return t.withOutcomes(entries)
}

func (t *Tracker) withOutcomes(entries Entries) []artifact.Entry {
	maps.Copy(entries, t.written)
	maps.DeleteFunc(entries, func(key artifact.Key, _ artifact.Entry) bool { return t.dropped[key] })
	return entries.Sorted()
}

func (t *Tracker) progress() (revision, created int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.revision, len(t.created)
}

// WasListed reports whether the inventory had an object before the run.
func (t *Tracker) WasListed(ref artifact.Ref) bool {
	_, listed := t.Earlier(ref)
	return listed
}
