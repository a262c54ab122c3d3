package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Scope returns the scope of a kind of Kubernetes, KRO or Flux. For any other
// kind only a cluster can tell, and the second result is false.
func Scope(gk schema.GroupKind) (scope policy.Scope, known bool) {
	switch group := scopes[gk.Group]; {
	case slices.Contains(group.namespaced, gk.Kind):
		return policy.Namespaced, true
	case slices.Contains(group.cluster, gk.Kind):
		return policy.Cluster, true
	}
	return scope, false
}

var scopes = map[string]struct{ namespaced, cluster []string }{
	"": {
		namespaced: []string{
			"Binding", "ConfigMap", "Endpoints", "Event", "LimitRange", "PersistentVolumeClaim", "Pod", "PodTemplate",
			"ReplicationController", "ResourceQuota", "Secret", "Service", "ServiceAccount",
		},
		cluster: []string{"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	},
	"admissionregistration.k8s.io": {cluster: []string{
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	}},
	"apiextensions.k8s.io":   {cluster: []string{"CustomResourceDefinition"}},
	"apiregistration.k8s.io": {cluster: []string{"APIService"}},
	"apps":                   {namespaced: []string{"ControllerRevision", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"}},
	"authentication.k8s.io":  {cluster: []string{"SelfSubjectReview", "TokenReview"}},
	"authorization.k8s.io": {
		namespaced: []string{"LocalSubjectAccessReview"},
		cluster:    []string{"SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"},
	},
	"autoscaling": {namespaced: []string{"HorizontalPodAutoscaler"}},
	"batch":       {namespaced: []string{"CronJob", "Job"}},
	"certificates.k8s.io": {
		namespaced: []string{"PodCertificateRequest"},
		cluster:    []string{"CertificateSigningRequest", "ClusterTrustBundle"},
	},
	"coordination.k8s.io":          {namespaced: []string{"Lease", "LeaseCandidate"}},
	"discovery.k8s.io":             {namespaced: []string{"EndpointSlice"}},
	"events.k8s.io":                {namespaced: []string{"Event"}},
	"extensions":                   {namespaced: []string{"DaemonSet", "Deployment", "Ingress", "NetworkPolicy", "ReplicaSet"}},
	"flowcontrol.apiserver.k8s.io": {cluster: []string{"FlowSchema", "PriorityLevelConfiguration"}},
	"internal.apiserver.k8s.io":    {cluster: []string{"StorageVersion"}},
	"networking.k8s.io": {
		namespaced: []string{"Ingress", "NetworkPolicy"},
		cluster:    []string{"IPAddress", "IngressClass", "ServiceCIDR"},
	},
	"node.k8s.io": {cluster: []string{"RuntimeClass"}},
	"policy":      {namespaced: []string{"Eviction", "PodDisruptionBudget"}},
	"rbac.authorization.k8s.io": {
		namespaced: []string{"Role", "RoleBinding"},
		cluster:    []string{"ClusterRole", "ClusterRoleBinding"},
	},
	"resource.k8s.io": {
		namespaced: []string{"ResourceClaim", "ResourceClaimTemplate"},
		cluster:    []string{"DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"},
	},
	"scheduling.k8s.io": {namespaced: []string{"PodGroup", "Workload"}, cluster: []string{"PriorityClass"}},
	"storage.k8s.io": {
		namespaced: []string{"CSIStorageCapacity"},
		cluster:    []string{"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	},
	"storagemigration.k8s.io": {cluster: []string{"StorageVersionMigration"}},

	"kro.run":          {cluster: []string{"ResourceGraphDefinition"}},
	"internal.kro.run": {cluster: []string{"GraphRevision"}},

	"helm.toolkit.fluxcd.io":         {namespaced: []string{"HelmRelease"}},
	"image.toolkit.fluxcd.io":        {namespaced: []string{"ImagePolicy", "ImageRepository", "ImageUpdateAutomation"}},
	"kustomize.toolkit.fluxcd.io":    {namespaced: []string{"Kustomization"}},
	"notification.toolkit.fluxcd.io": {namespaced: []string{"Alert", "Provider", "Receiver"}},
	"source.extensions.fluxcd.io":    {namespaced: []string{"ArtifactGenerator"}},
	"source.toolkit.fluxcd.io": {namespaced: []string{
		"Bucket", "ExternalArtifact", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository",
	}},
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
