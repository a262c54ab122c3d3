package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

// AggregationRule is the field that has a controller compute a ClusterRole's rules.
const AggregationRule = "aggregationRule"

// IsFilledIn reports whether a controller fills in a declared field, so that its
// value in a manifest only holds the place. The field is named by its key, whether
// its value is the empty string, and whether it has an AggregationRule beside it.
func IsFilledIn(kind schema.GroupKind, key string, empty, aggregated bool) bool {
	switch key {
	case "rules":
		return aggregated && kind == schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
	case "caBundle":
		return empty && (kind.Group == "admissionregistration.k8s.io" || kind.Group == "apiregistration.k8s.io" || kind == CRD)
	case "volumeName":
		return empty && kind == PVC
	}
	return false
}
