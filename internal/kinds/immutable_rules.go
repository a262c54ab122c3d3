package kinds

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// update is a live object and what it is to become, both canonical.
type update struct{ live, desired map[string]any }

// fixedField is a field that an update may not change.
type fixedField struct {
	// path is dotted keys.
	path string
	// mutable lists dotted paths inside the field that may change all the same.
	// They pass through lists.
	mutable []string
	// whole is for a field that has no defaults, so that leaving out a key is a change.
	whole bool
	// injected is for a field to whose lists admission adds items.
	injected bool
}

func fixed(paths ...string) []fixedField {
	fields := make([]fixedField, len(paths))
	for i, path := range paths {
		fields[i].path = path
	}
	return fields
}

var selector = fixedField{path: "spec.selector", whole: true}

const (
	rbacGroup    = "rbac.authorization.k8s.io"
	storageGroup = "storage.k8s.io"
)

// alwaysFixed holds the fields that no supported server lets change.
var alwaysFixed = map[schema.GroupKind][]fixedField{
	Deployment: {selector},
	DaemonSet:  {selector},
	ReplicaSet: {selector},
	StatefulSet: append(fixed("spec.serviceName", "spec.podManagementPolicy"), selector,
		fixedField{path: "spec.volumeClaimTemplates", mutable: []string{"apiVersion", "kind", "status"}}),
	Job: fixed("spec.selector", "spec.completionMode", "spec.podFailurePolicy", "spec.successPolicy",
		"spec.backoffLimitPerIndex", "spec.managedBy"),
	Secret: fixed("type"),
	PVC:    fixed("spec.accessModes", "spec.selector", "spec.volumeMode", "spec.dataSource", "spec.dataSourceRef"),
	PV: append(fixed("spec.volumeMode", "spec.hostPath", "spec.local", "spec.nfs"),
		fixedField{path: "spec.csi", mutable: []string{"controllerExpandSecretRef"}}),
	CRD: fixed("spec.scope"),
	RGD: fixed("spec.schema.group", "spec.schema.apiVersion", "spec.schema.kind", "spec.schema.scope"),

	{Group: rbacGroup, Kind: "RoleBinding"}:              fixed("roleRef"),
	{Group: rbacGroup, Kind: "ClusterRoleBinding"}:       fixed("roleRef"),
	{Group: storageGroup, Kind: "StorageClass"}:          fixed("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
	{Group: storageGroup, Kind: "CSIDriver"}:             fixed("spec.attachRequired", "spec.volumeLifecycleModes"),
	{Group: storageGroup, Kind: "VolumeAttributesClass"}: fixed("driverName", "parameters"),
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}:  fixed("value", "preemptionPolicy"),
	{Group: "node.k8s.io", Kind: "RuntimeClass"}:         fixed("handler"),
	{Group: "networking.k8s.io", Kind: "IngressClass"}:   fixed("spec.controller"),
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}:   fixed("addressType"),
}

// sometimesFixed holds the rules that depend on the object's state.
var sometimesFixed = map[schema.GroupKind]func(update) []fixedField{
	ConfigMap: sealedFields,
	Secret:    sealedFields,
	Service:   serviceFields,
	PVC:       func(u update) []fixedField { return u.onceSet("spec.storageClassName", "spec.volumeName") },
	Job:       jobFields,
	Pod:       podFields,
}

func (u update) fixedFields(gk schema.GroupKind) []fixedField {
	if rule, ok := sometimesFixed[gk]; ok {
		return slices.Concat(alwaysFixed[gk], rule(u))
	}
	return alwaysFixed[gk]
}

// onceSet returns those of the fields that the live object has.
func (u update) onceSet(paths ...string) []fixedField {
	return slices.DeleteFunc(fixed(paths...), func(f fixedField) bool { return lookup(u.live, f.path) == nil })
}

func sealedFields(u update) []fixedField {
	if u.live["immutable"] != true {
		return nil
	}
	return fixed("immutable", "data", "binaryData")
}

func serviceFields(u update) []fixedField {
	switch lookup(u.desired, "spec.type") {
	case "ExternalName":
		return nil
	case "LoadBalancer":
		if lookup(u.live, "spec.type") == "LoadBalancer" {
			return append(u.onceSet("spec.clusterIP", "spec.healthCheckNodePort"), fixed("spec.loadBalancerClass")...)
		}
	}
	return u.onceSet("spec.clusterIP")
}

func jobFields(u update) []fixedField {
	template := fixedField{path: "spec.template", injected: true}
	if lookup(u.live, "spec.suspend") == true {
		template.mutable = []string{
			"metadata", "spec.affinity.nodeAffinity", "spec.nodeSelector", "spec.tolerations", "spec.schedulingGates",
			"spec.containers.resources", "spec.initContainers.resources",
		}
	}
	if lookup(u.live, "spec.completionMode") == "Indexed" {
		return []fixedField{template}
	}
	return append(fixed("spec.completions"), template)
}

// podFields fixes each field of the spec, but for the few that may change.
func podFields(u update) []fixedField {
	mutable := []string{"activeDeadlineSeconds", "terminationGracePeriodSeconds", "tolerations", "schedulingGates"}
	if lookup(u.live, "spec.schedulingGates") != nil {
		mutable = append(mutable, "nodeSelector", "affinity")
	}
	desired, _ := u.desired["spec"].(map[string]any)
	var fields []fixedField
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		field := fixedField{path: "spec." + name, injected: true}
		if name == "containers" || name == "initContainers" {
			field.mutable = []string{"image"}
		}
		if !slices.Contains(mutable, name) {
			fields = append(fields, field)
		}
	}
	return fields
}
