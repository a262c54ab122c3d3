package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// dataKinds are the kinds whose deletion loses data that no configuration can restore, the most serious first.
var dataKinds = []schema.GroupKind{
	PVC, PV, Namespace, CRD,
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshotContent"},
	StatefulSet, Secret,
}

// HoldsData reports whether deleting an object of the kind is known to lose data.
func HoldsData(gk schema.GroupKind) bool { return slices.Contains(dataKinds, gk) }

// DataRank orders kinds by what a deletion can lose, lowest first: the kinds that
// hold data, then custom kinds, which may stand for a database, then the rest.
func DataRank(gk schema.GroupKind) int {
	if rank := slices.Index(dataKinds, gk); rank >= 0 {
		return rank
	}
	if _, builtIn := Scope(gk); !builtIn {
		return len(dataKinds)
	}
	return len(dataKinds) + 1
}

// IsNeverRecreated reports whether an apply refuses to replace an object of the kind, as data or other objects would go with it.
func IsNeverRecreated(gk schema.GroupKind) bool {
	return slices.Contains([]schema.GroupKind{PVC, PV, Namespace, CRD, RGD}, gk)
}

// IsDisposableHook reports whether a Helm hook of this kind is deleted with its chart. Jobs, Pods and their RBAC
// objects are. Other hooks stay, as in Helm, because charts use hooks for objects that must outlive the release.
func IsDisposableHook(gk schema.GroupKind) bool {
	return gk.Group == rbacGroup || slices.Contains([]schema.GroupKind{Job, Pod, {Kind: "ServiceAccount"}}, gk)
}
