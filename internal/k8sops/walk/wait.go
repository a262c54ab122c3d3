package walk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
)

// Judge says why an object is not yet as it should be, or gives "" if it is.
type Judge func(cluster.Object) (reason string, err error)

// Watch waits until an object passes. If the one in hand does, no request is made.
func (w *Walker) Watch(ctx context.Context, n *Node, ref artifact.Ref, inHand cluster.Object, judge Judge) (cluster.Object, error) {
	last, reason := inHand, ""
	check := func(object cluster.Object) (done bool, err error) {
		now := "it does not exist"
		last = object
		if object != nil {
			w.Recovery.see(object)
			now, err = judge(object)
		}
		if now != "" && now != reason && err == nil {
			w.Reporter.Emit(report.Event{Node: n.ID, Ref: ref, Action: report.Waiting, Detail: now})
		}
		reason = now
		return now == "", err
	}
	if inHand != nil {
		if done, err := check(inHand); done || err != nil {
			return last, err
		}
	}
	err := w.follow(ctx, n, ref, check)
	if !cluster.IsInterruption(err) {
		return last, err
	}
	reason = cmp.Or(reason, "it has not been seen")
	if fault, ok := errors.AsType[*cluster.Error](err); ok && fault.Reason != cluster.Interrupted {
		reason += ", when it was last seen; then: " + fault.Error()
	}
	return last, &WaitError{Node: n.ID, Message: fmt.Sprintf("%s is not ready: %s", ref, reason), Object: last, Cause: err}
}

func (w *Walker) follow(ctx context.Context, n *Node, ref artifact.Ref, check func(cluster.Object) (bool, error)) error {
	if n.Follow != nil {
		return n.Follow(ctx, ref, check)
	}
	return w.Client.Await(ctx, ref, check)
}

// Await waits until all objects of a published node have reached a level.
func (w *Walker) Await(ctx context.Context, n *Node, level Level) error {
	if n.reach(Present) >= level || (level == Usable && !n.Readiness.HasConditions()) {
		return nil
	}
	err := w.awaitEach(ctx, n, n.Judge(level))
	if err == nil {
		n.reach(level)
	}
	return err
}

func (w *Walker) awaitEach(ctx context.Context, n *Node, judge Judge) error {
	return errors.Join(parallel.All(ctx, n.Objects(), func(ctx context.Context, i int, inHand cluster.Object) error {
		object, err := w.watchPastOldFailure(ctx, n, inHand, judge)
		if object != nil && n.selection == nil {
			n.Update(i, object)
		}
		return err
	})...)
}

func (w *Walker) awaitNeeds(ctx context.Context, n *Node) error {
	return errors.Join(parallel.All(ctx, slices.Collect(maps.Keys(n.needs)), func(ctx context.Context, _ int, producer *Node) error {
		if err := producer.awaitPublished(ctx); err != nil {
			return err
		}
		if n.ReadsStatusOf(producer) && producer.selection == nil {
			if err := w.awaitEach(ctx, producer, judgeGeneration); err != nil {
				return err
			}
		}
		return w.Await(ctx, producer, n.needs[producer])
	})...)
}

// Retry repeats an attempt for as long as it fails for a reason that passes. A dry run makes one attempt.
func (w *Walker) Retry(ctx context.Context, n *Node, ref artifact.Ref, attempt func() error) error {
	if w.Mode == DryRun {
		return attempt()
	}
	var namespaceComing, reported bool
	retriable := func(err error) bool {
		return IsPassing(err) || namespaceComing && cluster.Is(err, cluster.NamespaceMissing)
	}
	err := retry.While(ctx, retry.Forever, retriable, func() error {
		namespaceComing = w.Graph.isNamespaceComing(n)
		err := attempt()
		if retriable(err) && !reported {
			reported = true
			w.Reporter.Emit(report.Event{Node: n.ID, Ref: ref, Action: report.Waiting, Detail: err.Error()})
		}
		return err
	})
	if !retriable(err) {
		return err
	}
	failure := &WaitError{Node: n.ID, Message: err.Error(), Cause: ctx.Err()}
	if errors.Is(err, write.ErrTerminating) {
		failure.Message = ref.String() + " cannot be created: " + failure.Message
	} else if cluster.Is(err, cluster.KindNotServed) {
		failure.Code, failure.Remedy = diag.KindMissing, (&cluster.Error{Reason: cluster.KindNotServed}).Remedy()
	}
	return failure
}

// IsPassing reports whether the cluster may well get over an error by itself.
func IsPassing(err error) bool {
	return errors.Is(err, write.ErrTerminating) || cluster.Is(err, cluster.KindNotServed, cluster.WebhookNotReady) || cluster.LacksDefaultAccount(err)
}
