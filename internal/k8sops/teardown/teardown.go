// Package teardown deletes the objects that an inventory names, and nothing else.
//
// It removes only what bears its token, with UID and resourceVersion
// preconditions, waits for descendants, and never strips a finalizer. Where it
// cannot prove that a deletion is safe, it does not delete.
package teardown

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Request says what to delete.
type Request struct {
	Owner  artifact.Owner
	Target policy.Target
	Token  string
	// Entries are each dealt with as their Lifecycle says. To delete an object
	// whatever its contract, as a recreate does, give it policy.Owned(). Nodes in
	// DeleteAfter that are not among the entries are not waited for.
	Entries []artifact.Entry
	// Staying are the owner's other entries, in a prune or a recreate. They lose
	// their references to owners among Entries, so that the garbage collector
	// spares them, and are not touched otherwise.
	Staying []artifact.Entry
	// DeleteInventory says that the owner itself is going. Its inventory is then
	// deleted last, if all else is complete and it bears the token, and does not
	// keep a Namespace that the owner made. Otherwise the inventory is not touched.
	DeleteInventory bool
	// Leave settles the entry of a singleton, which is no object but an owner of
	// its own. It says why the singleton stays, or nothing if it is gone.
	Leave func(context.Context, artifact.Entry) (string, error)
	// OnGone, if set, is called as each object goes, from any goroutine.
	OnGone func(artifact.Entry)
}

// Run deletes until all is done, blocked, or the context ends. One blocked entry
// holds back only those that must go after it. After a deadline it takes up to
// two more seconds to find out what remains.
func Run(ctx context.Context, client *cluster.Client, request Request) artifact.DeletionResult {
	r := newRun(client, request)
	if r.survey(ctx) && r.spareStaying(ctx) {
		r.deleteInOrder(ctx)
	}
	r.lookAgain(ctx)
	if request.DeleteInventory && r.settled() {
		r.deleteInventory(ctx)
	}
	return r.result()
}

// run is one deletion.
type run struct {
	Request
	client *cluster.Client
	tasks  []*task
	byKey  map[artifact.Key]*task
	// doomed holds the UIDs of what this run deletes, and of their descendants.
	doomed sync.Map
}

// task is the work on one entry. Only its own goroutine changes it.
type task struct {
	artifact.Entry
	// live is the object as last seen, or nil.
	live   cluster.Object
	family *family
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

func newRun(client *cluster.Client, request Request) *run {
	r := &run{Request: request, client: client, byKey: map[artifact.Key]*task{}}
	for _, entry := range request.Entries {
		if !concernsUs(entry) {
			continue
		}
		if twin := r.byKey[entry.Key()]; twin != nil {
			twin.merge(entry)
			continue
		}
		t := &task{Entry: entry}
		r.tasks, r.byKey[entry.Key()] = append(r.tasks, t), t
	}
	return r
}

// merge takes in a second entry for the same object. The more careful contract wins.
func (t *task) merge(entry artifact.Entry) {
	t.Adopted = t.Adopted || entry.Adopted
	if t.Lifecycle.Deletion == policy.Delete || entry.Lifecycle.Deletion == policy.Retain {
		t.Lifecycle = entry.Lifecycle
	}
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

func (r *run) deleteInOrder(ctx context.Context) {
	each(r.stages(), func(s *stage) {
		defer close(s.over)
		for _, earlier := range s.after {
			if <-earlier.over; !earlier.settled {
				return
			}
		}
		each(s.tasks, func(t *task) {
			if t.failure == nil {
				t.failure = r.untilCurrent(ctx, t, r.settle)
			}
			if t.gone && r.OnGone != nil {
				r.OnGone(t.Entry)
			}
		})
		s.settled = allSettled(s.tasks)
	})
}

const (
	maxConflicts = 30
	webhookPause = 500 * time.Millisecond
)

// untilCurrent runs a step that writes with preconditions. After a conflict the
// step starts over from the object as it is now, token check included.
func (r *run) untilCurrent(ctx context.Context, t *task, step func(context.Context, *task) error) error {
	for conflicts := 0; ; {
		err := step(ctx, t)
		switch {
		case cluster.Is(err, cluster.Conflict, cluster.NotFound) && conflicts < maxConflicts:
			conflicts++
		case cluster.Is(err, cluster.WebhookNotReady):
			select {
			case <-time.After(webhookPause):
			case <-ctx.Done():
				return err
			}
		default:
			return err
		}
		live, readErr := r.client.Get(ctx, t.Ref)
		if cluster.IsInterruption(readErr) && cluster.Is(err, cluster.WebhookNotReady) {
			return err
		} else if readErr != nil {
			return readErr
		}
		t.live = live
	}
}

// reportingTime is how long past the deadline we may look at what remains.
const reportingTime = 2 * time.Second

// lookAgain brings what will be reported up to date. What it cannot read is
// reported as it was last seen.
func (r *run) lookAgain(ctx context.Context) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportingTime)
	defer cancel()
	each(r.tasks, func(t *task) {
		if t.settled() || t.live == nil {
			return
		}
		if t.Role == artifact.RoleGraphChild {
			_ = r.read(ctx, t)
		}
		if t.family != nil {
			_ = t.family.refresh(ctx, r)
		}
	})
}

func (r *run) settled() bool { return allSettled(r.tasks) }

func allSettled(tasks []*task) bool {
	for _, t := range tasks {
		if !t.settled() {
			return false
		}
	}
	return true
}

func (r *run) deleteInventory(ctx context.Context) {
	// The inventory went with its Namespace, and so may have our rights there.
	if home := r.byKey[artifact.Key{Kind: kinds.Namespace.Kind, Name: r.Owner.HomeNamespace()}]; home != nil && home.gone {
		return
	}
	gone, err := ledger.New(r.client).Delete(ctx, r.Owner, r.Token)
	// If its name is someone else's, the owner never had an inventory.
	if err != nil && !diag.From(err, diag.CleanupError).Has(diag.InventoryTaken) {
		r.tasks = append(r.tasks, &task{Entry: artifact.Entry{Ref: r.Owner.InventoryRef()}, failure: err})
	}
	for _, t := range r.tasks {
		// A newer create would have taken over the inventory first.
		if gone && t.kept != nil && t.kept.policy == artifact.RetainedSuperseded {
			t.kept = &retention{artifact.RetainedNotOurs, "it bears the token of another create of " + r.Owner.String()}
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
