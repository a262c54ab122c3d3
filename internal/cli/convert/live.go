package convert

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// withoutDependents leaves out each object whose controller is among the objects
// too, as "kubectl get all" lists a Deployment with its ReplicaSets and Pods.
func withoutDependents(objects []*expr.Value) ([]*expr.Value, diag.List) {
	byUID := map[string]*expr.Value{}
	for _, object := range objects {
		if uid := text(object, "metadata", "uid"); uid != "" {
			byUID[uid] = object
		}
	}
	var kept []*expr.Value
	var problems diag.List
	for _, object := range objects {
		owner := byUID[controllerUID(object)]
		if owner == nil {
			kept = append(kept, object)
			continue
		}
		problems.Add(diag.Warningf(diag.NotConverted, "the %s %q is left out, because the %s %q creates it",
			text(object, "kind"), text(object, "metadata", "name"), text(owner, "kind"), text(owner, "metadata", "name")))
	}
	return kept, problems
}

func controllerUID(object *expr.Value) string {
	for _, reference := range items(object.Get("metadata", "ownerReferences")) {
		if reference.Get("controller").Equal(expr.Bool(true)) {
			return text(reference, "uid")
		}
	}
	return ""
}

// withoutAssignedFields drops what one cluster has assigned to a live object, and
// another would refuse or assign differently. Defaults stay: they hold anywhere.
func withoutAssignedFields(object *expr.Value) *expr.Value {
	if !document.IsLive(object) {
		return object
	}
	switch groupKind(object) {
	case kinds.Service:
		if text(object, "spec", "clusterIP") != corev1.ClusterIPNone {
			object = without(object, "spec", "clusterIP")
		}
		return without(without(object, "spec", "clusterIPs"), "spec", "healthCheckNodePort")
	case kinds.Namespace:
		return withoutKeys(without(object, "spec"), "labels", corev1.LabelMetadataName)
	case kinds.PVC:
		if isBoundByController(object) {
			object = without(object, "spec", "volumeName")
		}
		return withoutKeys(object, "annotations", "pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/storage-provisioner")
	case kinds.PV:
		if isBoundByController(object) {
			object = without(object, "spec", "claimRef")
		}
		object = without(without(object, "spec", "claimRef", "uid"), "spec", "claimRef", "resourceVersion")
		return withoutKeys(object, "annotations", boundByController)
	case kinds.DaemonSet:
		return withoutKeys(object, "annotations", "deprecated.daemonset.template.generation")
	case kinds.StatefulSet:
		return editItems(object, func(claim *expr.Value) *expr.Value { return without(claim, "status") }, "spec", "volumeClaimTemplates")
	case kinds.Job:
		return withoutGeneratedSelector(object)
	case kinds.Pod:
		return withoutScheduling(object)
	case kinds.Secret:
		if text(object, "type") == string(corev1.SecretTypeServiceAccountToken) {
			return withoutKeys(without(object, "data"), "annotations", corev1.ServiceAccountUIDKey)
		}
	}
	return object
}

const boundByController = "pv.kubernetes.io/bound-by-controller"

// isBoundByController reports whether the cluster, and not the author, bound a PersistentVolume and a PVC.
func isBoundByController(object *expr.Value) bool {
	return object.Get("metadata", "annotations", boundByController) != nil
}

// withoutGeneratedSelector drops the selector and the labels that the server derives from a Job's UID and name.
func withoutGeneratedSelector(job *expr.Value) *expr.Value {
	if job.Get("spec", "manualSelector").Equal(expr.Bool(true)) {
		return job
	}
	generated := []string{"batch.kubernetes.io/", "controller-uid", "job-name"}
	job = withoutKeys(without(job, "spec", "selector"), "labels", generated...)
	return job.WithPath(withoutKeys(job.Get("spec", "template"), "labels", generated...), "spec", "template")
}

// withoutScheduling drops a Pod's node, and the volume through which admission gives it a token.
func withoutScheduling(pod *expr.Value) *expr.Value {
	unlessToken := func(volume *expr.Value) *expr.Value {
		if strings.HasPrefix(text(volume, "name"), "kube-api-access-") {
			return nil
		}
		return volume
	}
	pod = editItems(without(pod, "spec", "nodeName"), unlessToken, "spec", "volumes")
	for _, containers := range []string{"containers", "initContainers"} {
		pod = editItems(pod, func(container *expr.Value) *expr.Value { return editItems(container, unlessToken, "volumeMounts") }, "spec", containers)
	}
	return pod
}

func without(object *expr.Value, keys ...string) *expr.Value {
	if object.Get(keys...) == nil {
		return object
	}
	return object.WithPath(nil, keys...)
}

// withoutKeys drops the labels or the annotations that have one of the prefixes.
func withoutKeys(object *expr.Value, field string, prefixes ...string) *expr.Value {
	entries := object.Get("metadata", field)
	if entries == nil {
		return object
	}
	return object.WithPath(document.WithoutPrefixes(entries, prefixes...), "metadata", field)
}

// editItems edits each item of a list, and drops those that become nil. A list that loses all its items goes too.
func editItems(object *expr.Value, edit func(*expr.Value) *expr.Value, keys ...string) *expr.Value {
	list := object.Get(keys...)
	edited := slices.Clone(items(list))
	if len(edited) == 0 {
		return object
	}
	for i, item := range edited {
		edited[i] = edit(item)
	}
	edited = slices.DeleteFunc(edited, func(item *expr.Value) bool { return item == nil })
	if len(edited) == 0 {
		return without(object, keys...)
	}
	return object.WithPath(expr.List(edited...).At(list.Place), keys...)
}

func items(list *expr.Value) []*expr.Value {
	if list == nil {
		return nil
	}
	return list.Items
}
