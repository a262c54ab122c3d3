package status

import (
	"context"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
)

// Getter reads an object, or gives nil if it is not there.
type Getter func(context.Context, artifact.Ref) (cluster.Object, error)

// Getter reads each object in the cheapest way: from those in hand, the watch cache or the server.
// For a Job that has succeeded and is gone, it gives what the inventory has kept.
func (r Reader) Getter(entries []artifact.Entry, inHand map[artifact.Key]cluster.Object) Getter {
	listed := inventory.Index(entries)
	read := func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		if object, read := inHand[ref.Key()]; read {
			return object, nil
		}
		switch entry, isListed := listed[ref.Key()]; {
		case isListed && entry.WrittenByUs():
			return r.Client.GetManaged(ctx, ref)
		case isListed && entry.Role == artifact.RoleGraphChild:
			return r.Client.GetLabelled(ctx, ref, artifact.KROPartOfLabel)
		}
		return r.Client.Get(ctx, ref)
	}
	return func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		object, err := read(ctx, ref)
		if entry := listed[ref.Key()]; err == nil && entry.HasFinishedAndGone(object) {
			return entry.AsFinished(nil), nil
		}
		return object, err
	}
}

// EachOnce reads each object once, however many others are computed from it.
func EachOnce(get Getter) Getter {
	var reads sync.Map
	return func(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
		read, _ := reads.LoadOrStore(ref, sync.OnceValues(func() (cluster.Object, error) { return get(ctx, ref) }))
		return read.(func() (cluster.Object, error))() //nolint:forcetypeassert // nothing else is stored
	}
}
