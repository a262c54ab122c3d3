package kinds

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// update is a live object and what it is to become, both canonical.
type update struct{ live, desired map[string]any }

// immutableField is a field that an update may not change.
type immutableField struct {
	// path is dotted keys.
	path string
	// mutable lists dotted paths inside the field that may change all the same.
	// A path applies to each item of a list on its way.
	mutable []string
	// whole compares the entire value. It is for a field without defaults, where a removed key is a change.
	whole bool
	// injected allows extra items in the live lists, which admission controllers add.
	injected bool
}

func immutable(paths ...string) []immutableField {
	fields := make([]immutableField, len(paths))
	for i, path := range paths {
		fields[i].path = path
	}
	return fields
}

var selector = immutableField{path: "spec.selector", whole: true}

// alwaysImmutable holds the fields that no supported server lets change.
var alwaysImmutable = map[schema.GroupKind][]immutableField{
	Deployment: {selector},
	DaemonSet:  {selector},
	ReplicaSet: {selector},
	StatefulSet: append(immutable("spec.serviceName", "spec.podManagementPolicy"), selector,
		immutableField{path: "spec.volumeClaimTemplates", mutable: []string{"apiVersion", "kind", "status"}}),
	Job: immutable("spec.selector", "spec.completionMode", "spec.podFailurePolicy", "spec.successPolicy",
		"spec.backoffLimitPerIndex", "spec.managedBy"),
	Secret: immutable("type"),
	PVC:    immutable("spec.accessModes", "spec.selector", "spec.volumeMode", "spec.dataSource", "spec.dataSourceRef"),
	PV: append(immutable("spec.volumeMode", "spec.hostPath", "spec.local", "spec.nfs"),
		immutableField{path: "spec.csi", mutable: []string{"controllerExpandSecretRef"}}),
	CRD: immutable("spec.scope"),
	RGD: immutable("spec.schema.group", "spec.schema.apiVersion", "spec.schema.kind", "spec.schema.scope"),

	{Group: rbacGroup, Kind: "RoleBinding"}:              immutable("roleRef"),
	{Group: rbacGroup, Kind: "ClusterRoleBinding"}:       immutable("roleRef"),
	{Group: storageGroup, Kind: "StorageClass"}:          immutable("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
	{Group: storageGroup, Kind: "CSIDriver"}:             immutable("spec.attachRequired", "spec.volumeLifecycleModes"),
	{Group: storageGroup, Kind: "VolumeAttributesClass"}: immutable("driverName", "parameters"),
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}:  immutable("value", "preemptionPolicy"),
	{Group: "node.k8s.io", Kind: "RuntimeClass"}:         immutable("handler"),
	{Group: "networking.k8s.io", Kind: "IngressClass"}:   immutable("spec.controller"),
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}:   immutable("addressType"),
}

// conditionallyImmutable holds the rules that depend on the object's state.
var conditionallyImmutable = map[schema.GroupKind]func(update) []immutableField{
	ConfigMap: immutableDataFields,
	Secret:    immutableDataFields,
	Service:   serviceFields,
	PVC:       func(u update) []immutableField { return u.onceSet("spec.storageClassName", "spec.volumeName") },
	Job:       jobFields,
	Pod:       podFields,
}

func (u update) immutableFields(gk schema.GroupKind) []immutableField {
	if rule, ok := conditionallyImmutable[gk]; ok {
		return slices.Concat(alwaysImmutable[gk], rule(u))
	}
	return alwaysImmutable[gk]
}

// onceSet returns those of the fields that the live object has.
func (u update) onceSet(paths ...string) []immutableField {
	return slices.DeleteFunc(immutable(paths...), func(f immutableField) bool { return lookup(u.live, f.path) == nil })
}

func immutableDataFields(u update) []immutableField {
	if u.live["immutable"] != true {
		return nil
	}
	return immutable("immutable", "data", "binaryData")
}

func serviceFields(u update) []immutableField {
	switch lookup(u.desired, "spec.type") {
	case "ExternalName":
		return nil
	case "LoadBalancer":
		if lookup(u.live, "spec.type") == "LoadBalancer" {
			return append(u.onceSet("spec.clusterIP", "spec.healthCheckNodePort"), immutable("spec.loadBalancerClass")...)
		}
	}
	return u.onceSet("spec.clusterIP")
}

func jobFields(u update) []immutableField {
	template := immutableField{path: "spec.template", injected: true}
	if lookup(u.live, "spec.suspend") == true {
		template.mutable = []string{
			"metadata", "spec.affinity.nodeAffinity", "spec.nodeSelector", "spec.tolerations", "spec.schedulingGates",
			"spec.containers.resources", "spec.initContainers.resources",
		}
	}
	if lookup(u.live, "spec.completionMode") == "Indexed" {
		return []immutableField{template}
	}
	return append(immutable("spec.completions"), template)
}

// podFields returns each field of a Pod's spec, except the few that may change.
func podFields(u update) []immutableField {
	mutable := []string{"activeDeadlineSeconds", "terminationGracePeriodSeconds", "tolerations", "schedulingGates"}
	if lookup(u.live, "spec.schedulingGates") != nil {
		mutable = append(mutable, "nodeSelector", "affinity")
	}
	desired, _ := u.desired["spec"].(map[string]any)
	var fields []immutableField
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		field := immutableField{path: "spec." + name, injected: true}
		if name == "containers" || name == "initContainers" {
			field.mutable = []string{"image"}
		}
		if !slices.Contains(mutable, name) {
			fields = append(fields, field)
		}
	}
	return fields
}

// kindsWithCompleteRules are the kinds for which immutableFields lists all that the API server keeps immutable.
var kindsWithCompleteRules = []schema.GroupKind{
	ConfigMap, Secret, Service, Deployment, DaemonSet, ReplicaSet, StatefulSet, Job, CronJob, NetworkPolicy,
	{Kind: "ServiceAccount"}, {Kind: "LimitRange"},
	{Group: rbacGroup, Kind: "Role"}, {Group: rbacGroup, Kind: "ClusterRole"},
	{Group: rbacGroup, Kind: "RoleBinding"}, {Group: rbacGroup, Kind: "ClusterRoleBinding"},
	{Group: "networking.k8s.io", Kind: "Ingress"}, {Group: "policy", Kind: "PodDisruptionBudget"},
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"},
}

// assignedToServices are the fields of a Service that are immutable once the API server has assigned them. A
// manifest does not show whether it has.
var assignedToServices = immutable("spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.healthCheckNodePort", "spec.loadBalancerClass")
