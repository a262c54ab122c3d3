package inventory

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// Journal keeps the stored inventory ahead of an apply, so that nothing is ever
// written that it does not name. It is safe for concurrent use.
type Journal struct {
	Guard   *Guard
	Tracker *Tracker
	// Header gives the inventory without its entries.
	Header func() artifact.Inventory
	// CreateNamespace, if set, writes the Namespace that is to hold the inventory.
	CreateNamespace func() error

	mu sync.Mutex
	// stored is the state of the last write ahead, or nil before the first.
	stored *journalState
	// checked counts the created objects after which the inventory was seen to be the run's.
	checked atomic.Int64
}

type journalState struct {
	revision int
	deleting artifact.Deleting
}

// BeforeWrite comes before every write of an object. It fails if the run has been overtaken.
func (j *Journal) BeforeWrite(ctx context.Context) error {
	return j.before(ctx, "", j.Guard.CheckCached)
}

// BeforeDelete is BeforeWrite for a request that deletes, or makes KRO delete. It also records that.
func (j *Journal) BeforeDelete(ctx context.Context) error {
	return j.before(ctx, artifact.DeletingObjects, j.Guard.Check)
}

// BeforeUndo is BeforeDelete for a run that has failed, perhaps because it cannot write the inventory.
func (j *Journal) BeforeUndo(ctx context.Context) error {
	if err := j.BeforeDelete(ctx); err == nil || IsChanged(err) {
		return err
	}
	return j.Guard.Check(ctx)
}

// SaveEarlier stores the inventory without what the run intends, for the steps that come ahead of its writes.
func (j *Journal) SaveEarlier(ctx context.Context) error {
	inventory := j.Header()
	inventory.Entries, inventory.Deleting = j.Tracker.Entries(), artifact.DeletingObjects
	return j.Guard.Save(cluster.Because(ctx, "recording that the target is about to change"), inventory)
}

// Check fails if the run has been overtaken. It writes nothing.
func (j *Journal) Check(ctx context.Context) error { return j.Guard.CheckCached(ctx) }

// AfterCreate finds out whether the run was overtaken while a create was in flight.
func (j *Journal) AfterCreate(ctx context.Context) error {
	if _, created := j.Tracker.progress(); j.checked.Load() >= int64(created) {
		return nil
	}
	return j.BeforeWrite(ctx)
}

// Unchecked lists what the run may have created after it was overtaken.
func (j *Journal) Unchecked() []artifact.Entry { return j.Tracker.Created()[j.checked.Load():] }

func (j *Journal) before(ctx context.Context, deleting artifact.Deleting, check func(context.Context) error) error {
	_, created := j.Tracker.progress()
	wrote, err := j.writeAhead(ctx, deleting)
	if err == nil && !wrote {
		err = check(ctx)
	}
	if err == nil && int64(created) > j.checked.Load() {
		j.checked.Store(int64(created))
	}
	return err
}

// writeAhead reports whether the inventory was written meanwhile, by this call or another.
func (j *Journal) writeAhead(ctx context.Context, deleting artifact.Deleting) (bool, error) {
	writes := j.Guard.writes.Load()
	j.mu.Lock()
	defer j.mu.Unlock()
	revision, _ := j.Tracker.progress()
	if j.stored != nil {
		deleting = cmp.Or(deleting, j.stored.deleting) // another node's delete may be in flight
	}
	if state := (journalState{revision, deleting}); j.stored == nil || *j.stored != state {
		err := j.save(ctx, deleting)
		if cluster.Is(err, cluster.NamespaceMissing) && j.CreateNamespace != nil {
			err = j.CreateNamespace()
			if err == nil {
				err = j.save(ctx, deleting)
			}
		}
		if err != nil {
			return false, err
		}
		j.stored = &state
	}
	return j.Guard.writes.Load() != writes, nil
}

func (j *Journal) save(ctx context.Context, deleting artifact.Deleting) error {
	inventory := j.Header()
	inventory.Entries, inventory.Deleting = j.Tracker.Intended(), deleting
	return j.Guard.Save(cluster.Because(ctx, "recording what the run is about to change"), inventory)
}
