package move

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/kro"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// handOver makes KRO the field manager of the objects. They stay ours until KRO's
// first apply, which puts its labels in the place of our annotations.
func (m *Move) handOver(ctx context.Context, journal Journal) error {
	err := m.patchEach(cluster.Because(ctx, "it is handed to KRO"), journal, m.movable(), func(entry artifact.Entry, live cluster.Object) (cluster.Object, error) {
		// One that is retained or shared has left the plan, as Check has found, and the prune releases it.
		verdict, err := ownership.Classify(live, m.claim(entry))
		if !verdict.MayDelete() {
			return live, err
		}
		return fields.HandOver(live, entry.Written, kro.FieldManager), nil
	})
	if err != nil || m.Instance == nil || m.Graph.Node(artifact.InstanceID).Desired.Get("metadata", "annotations", reconcileAnnotation) != nil {
		return err
	}
	// An unfinished move to direct may have suspended it.
	return m.setReconcile(cluster.Because(ctx, "KRO is to run it again"), journal, nil)
}

// NeedsKRO reports whether the apply has to wait for KRO, because the instance has objects
// that the plan does not name. Only then does it show which of them are still wanted, or are now read.
func (m *Move) NeedsKRO() bool {
	return m.ToKRO() && slices.ContainsFunc(m.movable(), func(entry artifact.Entry) bool {
		_, declared := m.Tracker.Declared(entry.Ref)
		return !declared && (m.mayBecomeChild(entry) || m.mayBeRead(entry))
	})
}

// mayBecomeChild reports whether KRO's graph has an object, or has its node and only the cluster can name that node's objects.
func (m *Move) mayBecomeChild(entry artifact.Entry) bool {
	if planned, declared := m.Tracker.Declared(entry.Ref); declared {
		return planned.Role == artifact.RoleGraphChild
	}
	mayBeRenamed := m.Graph.Node(entry.Node) == nil
	return slices.ContainsFunc(m.Unnamed, func(id string) bool {
		n := m.Graph.Node(id)
		return (id == entry.Node || mayBeRenamed) && n.Role == artifact.RoleGraphChild && n.Identity.GroupKind() == entry.GroupKind()
	})
}

// mayBeRead reports whether an external reference, which only the cluster can resolve, may name an object.
func (m *Move) mayBeRead(entry artifact.Entry) bool {
	return slices.ContainsFunc(m.Unnamed, func(id string) bool {
		n := m.Graph.Node(id)
		return n.Operation == artifact.Read && n.Selector() == nil && n.Identity.GroupKind() == entry.GroupKind()
	})
}
