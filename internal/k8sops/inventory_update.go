package k8sops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

type entries map[artifact.Key]artifact.Entry

func entriesOf(list []artifact.Entry) entries {
	byKey := make(entries, len(list))
	for _, entry := range list {
		byKey[entry.Key()] = entry
	}
	return byKey
}

func (e entries) sorted() []artifact.Entry {
	return slices.SortedFunc(maps.Values(e), func(a, b artifact.Entry) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.APIVersion, b.APIVersion))
	})
}

// book is the inventory during an apply. It is written before the first object
// is, again before any object that could not be foreseen, and at the end.
type book struct {
	ledger ledger.Ledger
	// earlier holds the entries from before the run, and does not change during the walk.
	earlier entries

	// saving orders the writes, and guards stored and inDoubt.
	saving sync.Mutex
	stored *ledger.Stored
	// inDoubt says that a write failed, and may still have gone through.
	inDoubt bool

	mu sync.Mutex
	// header is the inventory without its entries.
	header artifact.Inventory
	// expected holds what the run may write, and settled what it did or may have.
	expected, settled entries
	// claims holds the node that is sure to have each object.
	claims map[artifact.Key]string
	// created holds what did not exist before the run.
	created map[artifact.Key]bool
	// dropped holds what is gone, or is not the owner's after all.
	dropped map[artifact.Key]bool
	// behind says that the stored inventory lacks an expected entry or field, or does not say that a run is under way.
	behind bool
}

func newBook(l ledger.Ledger, stored *ledger.Stored, header artifact.Inventory, earlier []artifact.Entry) *book {
	return &book{
		ledger: l, stored: stored, header: header, earlier: entriesOf(earlier), behind: true,
		expected: entries{}, settled: entries{},
		claims: map[artifact.Key]string{}, created: map[artifact.Key]bool{}, dropped: map[artifact.Key]bool{},
	}
}

// expect notes an entry, and gives the node that first was sure to have its object.
func (b *book) expect(entry artifact.Entry, certain bool) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	key := entry.Key()
	if claimant, claimed := b.claims[key]; claimed {
		return claimant
	}
	former, known := b.expected[key]
	if certain {
		b.claims[key] = entry.Node
	} else if _, listed := b.earlier[key]; known || listed {
		return entry.Node // a node that may turn out inactive does not change a contract
	}
	if known {
		entry.Written.Fields = former.Written.Fields
	}
	b.expected[key], b.behind = entry, b.behind || !known || former.Node != entry.Node
	return entry.Node
}

// announce adds to an expected entry's record the fields that its write is to set.
func (b *book) announce(ref artifact.Ref, declared fields.Declared) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if entry, expected := b.expected[ref.Key()]; expected {
		record := declared.Announce(entry.Written.Fields)
		b.behind = b.behind || record != entry.Written.Fields
		entry.Written.Fields = record
		b.expected[ref.Key()] = entry
	}
}

// settleUnsure keeps what was announced of a write that may have gone through.
func (b *book) settleUnsure(entry artifact.Entry, created bool) {
	b.mu.Lock()
	entry.Written.Fields = b.expected[entry.Key()].Written.Fields
	b.mu.Unlock()
	b.settle(entry, created)
}

func (b *book) settle(entry artifact.Entry, created bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settled[entry.Key()] = entry
	if created {
		b.created[entry.Key()] = true
	}
}

func (b *book) drop(ref artifact.Ref) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dropped[ref.Key()] = true
}

// setSource says which objects an id stands for. It is nil for an inactive node.
func (b *book) setSource(id string, source *artifact.Source) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if delete(b.header.Sources, id); source != nil {
		b.header.Sources[id] = *source
	}
}

// settleChildren records what KRO is expected to make, now that it has been asked to.
func (b *book) settleChildren() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, entry := range b.expected {
		if entry.Role == artifact.RoleGraphChild {
			b.settled[key] = entry
		}
	}
}

// partition gives the entries that the plan has, and those that have left it.
func (b *book) partition() (current, stale []artifact.Entry) {
	for _, entry := range b.inventory(false).Entries {
		if _, claimed := b.claims[entry.Key()]; claimed {
			current = append(current, entry)
		} else {
			stale = append(stale, entry)
		}
	}
	return current, stale
}

// inventory gives what there is to store, with or without what is only expected.
func (b *book) inventory(ahead bool) artifact.Inventory {
	b.mu.Lock()
	defer b.mu.Unlock()
	listed := maps.Clone(b.earlier)
	for key, expected := range b.expected {
		if entry, known := listed[key]; ahead {
			listed[key] = expected
		} else if known && expected.Lifecycle.Deletion == policy.Retain {
			// The wish to keep an object counts even if the run fails before its turn.
			entry.Lifecycle.Deletion = policy.Retain
			listed[key] = entry
		}
	}
	maps.Copy(listed, b.settled)
	maps.DeleteFunc(listed, func(key artifact.Key, _ artifact.Entry) bool { return b.dropped[key] })
	inventory := b.header
	inventory.Entries, inventory.Sources = listed.sorted(), sourcesOfStatus(inventory)
	return inventory
}

// writeAhead sees to it that the stored inventory names every expected object.
// If its namespace is missing it calls makeHome, which says whether to try again.
func (b *book) writeAhead(ctx context.Context, makeHome func(cause error) error) error {
	b.saving.Lock()
	defer b.saving.Unlock()
	if !b.markBehind(false) {
		return nil
	}
	err := b.save(ctx, b.inventory(true))
	if err != nil {
		if err = makeHome(err); err == nil {
			err = b.save(ctx, b.inventory(true))
		}
	}
	if err != nil {
		b.markBehind(true)
	}
	return err
}

func (b *book) markBehind(behind bool) (was bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	was, b.behind = b.behind, behind
	return was
}

func (b *book) save(ctx context.Context, inventory artifact.Inventory) error {
	var stored *ledger.Stored
	var err error
	if b.stored == nil {
		stored, err = b.ledger.Create(ctx, inventory)
	} else {
		stored, err = b.ledger.Update(ctx, b.stored, inventory)
	}
	if err == nil {
		b.stored = stored
	}
	b.inDoubt = b.inDoubt || cluster.MayHaveApplied(err)
	return err
}
