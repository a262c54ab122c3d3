package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// dataKinds are the kinds whose deletion loses what no configuration can bring back, the gravest first.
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

// IsBuiltIn reports whether name is that of a built-in kind, as in Deployment or Deployment.apps.
func IsBuiltIn(name string) bool {
	for gvk := range goTypes() {
		if name == gvk.Kind || name == gvk.GroupKind().String() {
			return true
		}
	}
	return false
}

// IsDisposableHook reports whether what a chart's hook of the kind leaves is deleted with it: Jobs
// and Pods, and their permissions. All else stays, as in Helm: a chart makes a hook of what is to outlive it.
func IsDisposableHook(gk schema.GroupKind) bool {
	return gk.Group == "rbac.authorization.k8s.io" || slices.Contains([]schema.GroupKind{{Group: "batch", Kind: "Job"}, {Kind: "Pod"}, {Kind: "ServiceAccount"}}, gk)
}
