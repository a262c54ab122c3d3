// Package prune deletes the objects that an inventory names, and nothing else.
//
// It removes only what has its token, with UID and resourceVersion
// preconditions, waits for descendants, and never strips a finalizer. Where it
// cannot prove that a deletion is safe, it does not delete.
package prune

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Request says what to delete.
type Request struct {
	Owner  artifact.Owner
	Target policy.Target
	Token  string
	// Entries are each deleted or kept as their Lifecycle says. To delete an object
	// whatever its deletion policy, as a recreate does, give it policy.Owned(). Nodes in
	// DeleteAfter that are not among the entries are not waited for.
	Entries []artifact.Entry
	// Staying are the instance's other entries, in a prune or a recreate. They lose
	// their references to owners among Entries, so that the garbage collector
	// spares them, and are not touched otherwise.
	Staying []artifact.Entry
	// Inventory is set if the instance itself is going. Its inventory is then deleted
	// last, if all else is complete and it has the token, and does not keep a
	// Namespace that the instance created.
	Inventory *inventory.Guard
	// Before, if set, is called ahead of each write and delete, and stops it by failing.
	Before func(context.Context) error
	// NamespaceDefaults are added to the built-in ones.
	NamespaceDefaults []NamespaceDefault
	// Reason says, for the log, why the objects are deleted.
	Reason string
	// Leave settles the entry of a singleton, which is no object but an instance of
	// its own. It says why the singleton stays, or nothing if it is gone.
	Leave func(context.Context, artifact.Entry) (string, error)
	// OnGone, if set, is called as each object goes, from any goroutine.
	OnGone func(artifact.Entry)
}

// Run deletes until all is done, blocked, or the context ends. One blocked entry
// holds back only those that must go after it. After a deadline it takes up to
// two more seconds to find out what remains.
func Run(ctx context.Context, client *cluster.Client, request Request) artifact.DeletionResult {
	ctx = cluster.Because(ctx, request.Reason)
	if request.Before == nil {
		request.Before = func(context.Context) error { return nil }
	}
	d := newDeletion(client, request)
	if d.survey(ctx) && d.spareStaying(ctx) {
		d.deleteInOrder(ctx)
	}
	if request.Inventory != nil {
		d.verifyGone(ctx)
	}
	d.lookAgain(ctx)
	if request.Inventory != nil && d.settled() {
		d.deleteInventory(ctx)
	}
	return d.result()
}

// deletion is one call of Run.
type deletion struct {
	Request
	client *cluster.Client
	tasks  []*task
	byKey  map[artifact.Key]*task
	// deletedUIDs holds the UIDs of what this run deletes, and of their descendants.
	deletedUIDs sync.Map
}

// task is the work on one entry. Only its own goroutine changes it.
type task struct {
	artifact.Entry
	// live is the object as last seen, or nil.
	live        cluster.Object
	descendants *descendants
	// staying is set for an entry that is not to be deleted.
	staying bool

	// When the task is over, at most one of these is set; none if it never began.
	gone    bool
	kept    *retention
	failure error
}

// retention is the decision to keep an object.
type retention struct {
	policy artifact.RetentionPolicy
	reason string
}

func (t *task) settled() bool { return t.gone || t.kept != nil }

func newDeletion(client *cluster.Client, request Request) *deletion {
	d := &deletion{Request: request, client: client, byKey: map[artifact.Key]*task{}}
	for _, entry := range request.Entries {
		if !concernsUs(entry) {
			continue
		}
		if twin := d.byKey[entry.Key()]; twin != nil {
			twin.merge(entry)
			continue
		}
		t := &task{Entry: entry}
		d.tasks, d.byKey[entry.Key()] = append(d.tasks, t), t
	}
	return d
}

// merge takes in a second entry for the same object. The more careful deletion policy wins.
func (t *task) merge(entry artifact.Entry) {
	t.Adopted = t.Adopted || entry.Adopted
	if t.Lifecycle.Deletion == policy.Delete {
		t.Lifecycle = entry.Lifecycle
	}
	t.Lifecycle.Deletion = t.Lifecycle.Deletion.OrRetain(entry.Lifecycle.Deletion)
}

func concernsUs(entry artifact.Entry) bool {
	switch entry.Role {
	case artifact.RoleExternal, artifact.RoleHook:
		return false
	case artifact.RoleGraphChild, artifact.RoleGeneratedCRD:
		return true
	default:
		return entry.Lifecycle.Management != policy.ReferenceOnly
	}
}

func (d *deletion) deleteInOrder(ctx context.Context) {
	each(d.stages(), func(s *stage) {
		defer close(s.over)
		for _, earlier := range s.after {
			if <-earlier.over; !earlier.settled {
				return
			}
		}
		each(s.tasks, func(t *task) {
			if t.failure == nil {
				t.failure = d.untilCurrent(ctx, t, d.settle)
			}
			if t.gone && d.OnGone != nil {
				d.OnGone(t.Entry)
			}
		})
		s.settled = allSettled(s.tasks)
	})
}

// untilCurrent runs a step that writes with preconditions. It is repeated while a webhook is down.
// After a conflict it starts over from the object as it is now, ownership check included.
func (d *deletion) untilCurrent(ctx context.Context, t *task, step func(context.Context, *task) error) error {
	isWebhookDown := func(err error) bool { return cluster.Is(err, cluster.WebhookNotReady) }
	reread := func() (cluster.Object, error) { return d.client.Get(ctx, t.Ref) }
	return retry.While(ctx, retry.Forever, isWebhookDown, func() error {
		return retry.OnConflict(ctx, t.live, reread, func(live cluster.Object) error {
			t.live = live
			return step(ctx, t)
		})
	})
}

// reportingTime is how long past the deadline we may look at what remains.
const reportingTime = 2 * time.Second

// lookAgain brings what will be reported up to date. What it cannot read is
// reported as it was last seen.
func (d *deletion) lookAgain(ctx context.Context) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportingTime)
	defer cancel()
	each(d.tasks, func(t *task) {
		if t.settled() || t.live == nil {
			return
		}
		if t.Role == artifact.RoleGraphChild {
			_ = d.read(ctx, t)
		}
		if t.descendants != nil {
			_ = t.descendants.refresh(ctx, d)
		}
	})
}

func (d *deletion) settled() bool { return allSettled(d.tasks) }

func allSettled(tasks []*task) bool {
	for _, t := range tasks {
		if !t.settled() {
			return false
		}
	}
	return true
}

// inventoryNamespace identifies the Namespace that holds the inventory.
func (d *deletion) inventoryNamespace() artifact.Key {
	if d.Inventory == nil {
		return d.Owner.InventoryRef().NamespaceKey()
	}
	return d.Inventory.Ref().NamespaceKey()
}

func (d *deletion) deleteInventory(ctx context.Context) {
	// The inventory went with its Namespace, and so may have our permissions there.
	if namespace := d.byKey[d.inventoryNamespace()]; namespace != nil && namespace.gone {
		return
	}
	gone, err := d.Inventory.Delete(ctx, d.Token)
	if err != nil {
		d.tasks = append(d.tasks, &task{Entry: artifact.Entry{Ref: d.Inventory.Ref()}, failure: err})
	}
	for _, t := range d.tasks {
		// A newer create would have taken over the inventory first.
		if gone && t.kept != nil && t.kept.policy == artifact.RetainedSuperseded {
			t.kept = &retention{artifact.RetainedNotOurs, "it has the token of another create of " + d.Owner.String()}
		}
	}
}

// each calls do for all items at once. The client bounds the requests in flight.
func each[T any](items []T, do func(T)) {
	var running sync.WaitGroup
	for _, item := range items {
		running.Go(func() { do(item) })
	}
	running.Wait()
}
