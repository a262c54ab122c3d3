package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

// AggregationRule is the field that has a controller compute a ClusterRole's rules.
const AggregationRule = "aggregationRule"

// IsFilledIn reports whether a controller fills in a field, so that its value in a manifest is only a placeholder.
// key is the field's name, empty says whether its value is "", and aggregated whether it has an AggregationRule
// beside it.
func IsFilledIn(kind schema.GroupKind, key string, empty, aggregated bool) bool {
	switch key {
	case "rules":
		return aggregated && kind == schema.GroupKind{Group: rbacGroup, Kind: "ClusterRole"}
	case "caBundle":
		return empty && (kind.Group == "admissionregistration.k8s.io" || kind.Group == "apiregistration.k8s.io" || kind == CRD)
	case "volumeName":
		return empty && kind == PVC
	}
	return false
}
