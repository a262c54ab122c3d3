package walk

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// Recovery gives a failure from before the run time to clear, as the run may be what cures it.
type Recovery struct {
	// Timeout is that time, unless the object sets a longer one.
	Timeout time.Duration
	// Existed reports whether an object that KRO writes is older than the run.
	Existed func(artifact.Ref) bool

	// firstSeen holds a sighting by UID. The reply to our own write is one: it still has the old status.
	firstSeen sync.Map
}

type sighting struct {
	object cluster.Object
	at     time.Time
}

// see notes an object, and gives the run's first sighting of it.
func (r *Recovery) see(object cluster.Object) sighting {
	stored, _ := r.firstSeen.LoadOrStore(cluster.UID(object), sighting{object, time.Now()})
	first, _ := stored.(sighting)
	return first
}

// deadline reports whether an object's failure does not count yet, and from when it does.
func (r *Recovery) deadline(n *Node, object cluster.Object) (time.Time, bool) {
	if cluster.UID(object) == "" || n.Operation == artifact.Observe && !r.Existed(artifact.RefOf(object)) {
		return time.Time{}, false
	}
	first := r.see(object)
	mayRecover, within := n.tests().MayRecover(artifact.WithoutOurKeys(object))
	deadline := first.at.Add(max(r.Timeout, within))
	return deadline, mayRecover && readiness.SameFailure(first.object, object) && time.Now().Before(deadline)
}

// watchPastOldFailure is the node's Watch, but it ends at a failure from before the run only once that has had its time.
func (w *Walker) watchPastOldFailure(ctx context.Context, n *Node, inHand cluster.Object, judge Judge) (cluster.Object, error) {
	watch, ref := w.Watch, artifact.RefOf(inHand)
	if n.Watch != nil {
		watch = n.Watch
	}
	for {
		object, failure := watch(ctx, n, ref, inHand, judge)
		if failure == nil || object == nil || cluster.IsInterruption(failure) {
			return object, failure
		}
		deadline, isOld := w.Recovery.deadline(n, object)
		if !isOld {
			return object, failure
		}
		changed, err := w.awaitNews(ctx, n, object, deadline)
		switch {
		case errors.Is(err, context.DeadlineExceeded):
			return object, failure
		case err != nil:
			return changed, err
		}
		inHand = changed
	}
}

// awaitNews waits until a failed object shows something else.
func (w *Walker) awaitNews(ctx context.Context, n *Node, failed cluster.Object, deadline time.Time) (cluster.Object, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return w.Watch(ctx, n, artifact.RefOf(failed), failed, func(object cluster.Object) (string, error) {
		if n.checkFailure(object) != nil && readiness.SameFailure(failed, object) {
			return "it failed before this run, and may yet recover", nil
		}
		return "", nil
	})
}
