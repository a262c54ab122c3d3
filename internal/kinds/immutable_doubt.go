package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// fullyRuled are the kinds for which fixedFields lists all that the API server keeps immutable.
var fullyRuled = []schema.GroupKind{
	ConfigMap, Secret, Service, Deployment, DaemonSet, ReplicaSet, StatefulSet, Job, CronJob, NetworkPolicy,
	{Kind: "ServiceAccount"}, {Kind: "LimitRange"},
	{Group: rbacGroup, Kind: "Role"}, {Group: rbacGroup, Kind: "ClusterRole"},
	{Group: rbacGroup, Kind: "RoleBinding"}, {Group: rbacGroup, Kind: "ClusterRoleBinding"},
	{Group: "networking.k8s.io", Kind: "Ingress"}, {Group: "policy", Kind: "PodDisruptionBudget"},
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"},
}

// assignedToServices are fixed once the API server has assigned them, which a manifest does not show.
var assignedToServices = fixed("spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.healthCheckNodePort", "spec.loadBalancerClass")

// MayBeImmutable reports whether the API server may refuse a change at the path,
// going by the object's manifest alone. Where ImmutableChanges errs towards
// silence, this errs towards doubt: of a custom kind, only the metadata is sure to be mutable.
func MayBeImmutable(gk schema.GroupKind, manifest map[string]any, path expr.Path) bool {
	if path.HasPrefix(expr.Keys("metadata")) || path.HasPrefix(expr.Keys("apiVersion")) {
		return false
	}
	if !slices.Contains(fullyRuled, gk) {
		return true
	}
	fields := update{live: manifest, desired: manifest}.fixedFields(gk)
	switch {
	case gk == Service:
		fields = slices.Concat(fields, assignedToServices)
	case gk == Secret && manifest["immutable"] == true:
		fields = slices.Concat(fields, fixed("stringData"))
	}
	return slices.ContainsFunc(fields, func(field fixedField) bool {
		return path.Overlaps(expr.Keys(strings.Split(field.path, ".")...))
	})
}
