// Package prune deletes the objects that an inventory names, and nothing else.
//
// It removes only what has its token, with UID and resourceVersion
// preconditions, waits for descendants, and never strips a finalizer. Where it
// cannot prove that a deletion is safe, it does not delete.
package prune

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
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
	if request.Inventory != nil && allSettled(d.tasks) {
		d.deleteInventory(ctx)
	}
	return resultOf(request, d.tasks)
}

// inventoryNamespace identifies the Namespace that holds the inventory.
func (r Request) inventoryNamespace() artifact.Key {
	if r.Inventory == nil {
		return r.Owner.InventoryRef().NamespaceKey()
	}
	return r.Inventory.Ref().NamespaceKey()
}

// deletion is one call of Run. It takes the tasks through its steps.
type deletion struct {
	Request
	instance instance
	tasks    []*task
	byKey    taskIndex
	remover  *remover
	settler  settler
}

func newDeletion(client *cluster.Client, request Request) *deletion {
	d := &deletion{Request: request, instance: instance{client: client, owner: request.Owner, token: request.Token, before: request.Before}}
	d.tasks, d.byKey = tasksOf(request.Entries)
	d.remover = &remover{instance: d.instance}
	namespaces := namespaceCheck{instance: d.instance, defaults: request.NamespaceDefaults, byKey: d.byKey, wasDeleted: d.remover.wasDeleted}
	if request.Inventory != nil {
		namespaces.ownRecords = []artifact.Key{request.Inventory.Ref().Key(), request.Owner.SecretsRef().Key()}
	}
	d.settler = settler{instance: d.instance, remover: d.remover, namespaces: namespaces, byKey: d.byKey, staying: request.Staying, leave: request.Leave}
	return d
}

// survey reads every object, and frees those that may stay from owners that
// will go. It reports whether it is safe to delete anything.
func (d *deletion) survey(ctx context.Context) bool {
	detacher := detacher{d.instance, d.byKey}
	parallel.Each(d.tasks, func(t *task) {
		t.failure = d.instance.read(ctx, t)
		switch {
		case t.failure != nil:
		case ownership.IsWithKRO(t.live, t.Entry, d.Owner):
			t.Role = artifact.RoleGraphChild
			t.failure = d.remover.trace(ctx, t) // once KRO has deleted it, its descendants cannot be found
		case detacher.mayOutliveOwner(t):
			t.failure = d.instance.untilCurrent(ctx, t, detacher.detach)
		}
	})
	return !slices.ContainsFunc(d.tasks, func(t *task) bool { return t.failure != nil && detacher.mayOutliveOwner(t) })
}

// spareStaying frees the entries that stay from owners that will go, and reports whether it could.
func (d *deletion) spareStaying(ctx context.Context) bool {
	staying, _ := tasksOf(d.Staying)
	staying = slices.DeleteFunc(staying, func(t *task) bool { return len(d.tasks) == 0 || t.WrittenByKRO() || d.byKey[t.Key()] != nil })
	parallel.Each(staying, func(t *task) {
		t.staying, t.failure = true, d.instance.read(ctx, t)
		if t.failure == nil {
			t.failure = d.instance.untilCurrent(ctx, t, detacher{d.instance, d.byKey}.detach)
		}
	})
	failed := slices.DeleteFunc(staying, func(t *task) bool { return t.failure == nil })
	d.tasks = append(d.tasks, failed...)
	return len(failed) == 0
}

func (d *deletion) deleteInOrder(ctx context.Context) {
	parallel.Each(stagesOf(d.tasks, d.inventoryNamespace()), func(s *stage) {
		defer close(s.over)
		for _, earlier := range s.after {
			<-earlier.over
			if !earlier.settled {
				return
			}
		}
		parallel.Each(s.tasks, func(t *task) {
			if t.failure == nil {
				t.failure = d.instance.untilCurrent(ctx, t, d.settler.settle)
			}
			if t.gone && d.OnGone != nil {
				d.OnGone(t.Entry)
			}
		})
		s.settled = allSettled(s.tasks)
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
	ctx, cancel := cluster.Afterwards(ctx, reportingTime)
	defer cancel()
	parallel.Each(d.tasks, func(t *task) {
		if t.settled() || t.live == nil {
			return
		}
		if t.Role == artifact.RoleGraphChild {
			_ = d.instance.read(ctx, t)
		}
		if t.descendants != nil {
			_ = d.remover.trace(ctx, t)
		}
	})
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
