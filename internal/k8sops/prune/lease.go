package prune

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
)

// A controller makes a Lease to elect its leader, and never deletes it. One that
// nobody holds any longer is no reason to keep a Namespace.
var leaseKind = schema.GroupKind{Group: coordinationv1.GroupName, Kind: "Lease"}

const (
	// longestTerm is the longest that a Lease is watched. A longer one is a lock, and no heartbeat.
	longestTerm = 2 * time.Minute
	// clockSkew is how far the holder's clock may be behind ours.
	clockSkew = time.Minute
)

// heldLeases returns those of the Leases that somebody still holds.
func heldLeases(ctx context.Context, client *cluster.Client, leases []content) ([]content, error) {
	holds := make([]bool, len(leases))
	errs := parallel.All(ctx, leases, func(ctx context.Context, i int, lease content) (err error) {
		holds[i], err = isHeld(ctx, client, artifact.RefOf(lease.object))
		return err
	})
	var held []content
	for i, lease := range leases {
		if errs[i] != nil {
			return nil, &waiting{objects: []cluster.Object{lease.object}, cause: errs[i]}
		}
		if holds[i] {
			held = append(held, lease)
		}
	}
	return held, nil
}

// isHeld does as a rival for the Lease would: it watches for one term, and sees whether the holder renews.
func isHeld(ctx context.Context, client *cluster.Client, ref artifact.Ref) (bool, error) {
	first, err := client.Get(ctx, ref)
	if err != nil {
		return false, err
	}
	term, held := remainingTerm(first)
	if !held || term > longestTerm {
		return held, nil
	}
	select {
	case <-time.After(term):
	case <-ctx.Done():
		return false, ctx.Err()
	}
	last, err := client.Get(ctx, ref)
	_, held = remainingTerm(last)
	return held && cluster.ResourceVersion(last) != cluster.ResourceVersion(first), err
}

// remainingTerm says whether a Lease may have a holder, and how long that can go without renewing.
func remainingTerm(object cluster.Object) (time.Duration, bool) {
	const forever = longestTerm + 1
	var lease coordinationv1.Lease
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object, &lease) != nil {
		return forever, true
	}
	switch spec := lease.Spec; {
	case spec.HolderIdentity == nil || *spec.HolderIdentity == "":
		return 0, false
	case spec.RenewTime == nil || spec.LeaseDurationSeconds == nil:
		return forever, true
	default:
		term := time.Duration(*spec.LeaseDurationSeconds) * time.Second
		return term, time.Since(spec.RenewTime.Time) < term+clockSkew
	}
}
