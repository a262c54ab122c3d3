package inventory

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// Guard is one run's hold on an inventory. There is no lock, so a killed run holds
// nobody up: a run takes the inventory by writing it, and has been overtaken once
// the inventory is not as it last wrote it. A Guard is safe for concurrent use.
type Guard struct {
	store Store
	owner artifact.Owner
	// These count the reads of each kind that found the inventory to be the run's, and the run's writes of it.
	cachedChecks, serverChecks, writes atomic.Int64

	mu     sync.Mutex
	stored *Stored
	// inDoubt is what a failed write may have stored all the same.
	inDoubt *artifact.Inventory
	// deleting says that the run deletes the instance. Another may finish that first.
	deleting bool
}

// NewToken returns a token of 80 random bits.
func NewToken() string { return rand.Text()[:16] }

// Guard starts from the inventory as the run has read it, which is nil if there was none.
func (s Store) Guard(owner artifact.Owner, stored *Stored) *Guard {
	return &Guard{store: s, owner: owner, stored: stored}
}

// Stored is the inventory as the run last read or wrote it, or nil.
func (g *Guard) Stored() *Stored {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.stored
}

// Ref returns the ConfigMap that holds the inventory, or would.
func (g *Guard) Ref() artifact.Ref {
	if stored := g.Stored(); stored != nil {
		return stored.Ref()
	}
	return g.store.Ref(g.owner)
}

// Save writes the inventory, unless the run has been overtaken.
func (g *Guard) Save(ctx context.Context, inventory artifact.Inventory) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.resolveDoubt(ctx); err != nil {
		return err
	}
	var stored *Stored
	var err error
	if g.stored == nil {
		stored, err = g.store.Create(ctx, inventory, nil)
	} else {
		stored, err = g.store.Update(ctx, g.stored, inventory)
	}
	if cluster.MayHaveApplied(err) {
		g.inDoubt = &inventory
	}
	if err == nil && stored != g.stored {
		g.stored = stored
		g.writes.Add(1)
	}
	return err
}

// BeginDeletion takes the inventory for the deletion of its instance, which stops any apply under way.
func (g *Guard) BeginDeletion(ctx context.Context) error {
	g.deleting = true
	if g.stored == nil {
		return nil
	}
	inventory := g.stored.Inventory
	inventory.Deleting = artifact.DeletingInstance
	err := g.Save(cluster.Because(ctx, "recording that the instance is being deleted"), inventory)
	if cluster.Is(err, cluster.Forbidden, cluster.AdmissionRefused, cluster.Invalid, cluster.WebhookNotReady) {
		return nil // a user who may delete need not be able to update
	}
	return err
}

// CheckCached fails if the run has been overtaken. It goes by the watch cache where there is one.
func (g *Guard) CheckCached(ctx context.Context) error {
	return g.check(ctx, g.store.client.GetManaged, &g.cachedChecks)
}

// Check is like CheckCached, but asks the server.
func (g *Guard) Check(ctx context.Context) error {
	return g.check(ctx, g.store.client.Get, &g.serverChecks)
}

func (g *Guard) check(ctx context.Context, get getter, passed *atomic.Int64) error {
	before := passed.Load()
	g.mu.Lock()
	defer g.mu.Unlock()
	if passed.Load() != before {
		return nil // concurrent callers share one request
	}
	if err := g.resolveDoubt(ctx); err != nil {
		return err
	}
	current, err := g.store.read(ctx, get, g.owner, g.stored)
	switch {
	case err != nil:
		return err
	case !current.sameAs(g.stored) && (current != nil || g.stored != nil && !g.deleting):
		return changed(g.owner)
	}
	passed.Add(1)
	return nil
}

// Delete removes the inventory if it has the token, and reports whether there is none now.
func (g *Guard) Delete(ctx context.Context, token string) (gone bool, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := g.resolveDoubt(ctx); err != nil || g.stored == nil || g.stored.Token != token {
		return err == nil && g.stored == nil, err
	}
	err = g.store.Delete(ctx, g.stored)
	return err == nil, err
}

func (g *Guard) resolveDoubt(ctx context.Context) error {
	if g.inDoubt == nil {
		return nil
	}
	attempted, err := encode(*g.inDoubt, nil)
	if err != nil {
		return err
	}
	current, err := g.store.Reread(ctx, g.owner)
	if err != nil {
		return err
	}
	if attempted.sameAs(current) {
		g.stored = current
	}
	g.inDoubt = nil
	return nil
}
