package kube

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// FieldManager owns the fields that a [Client] writes.
const FieldManager = "someone-else"

// Apply creates or updates one object from YAML, by a forced server-side apply.
func (k *Client) Apply(manifest string) *Object {
	k.t.Helper()
	object := &unstructured.Unstructured{}
	k.check(yaml.Unmarshal([]byte(manifest), object))
	client := k
	if namespace := object.GetNamespace(); namespace != "" {
		client = k.In(namespace)
	}
	applied, err := client.Resource(object.GroupVersionKind().GroupKind().String()).
		Apply(k.ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: FieldManager, Force: true})
	k.check(err)
	return &Object{applied, k.t}
}

// Patch changes an object by a merge patch in YAML, such as "spec: {replicas: 3}".
func (k *Client) Patch(kind, name, patch string, subresource ...string) *Object {
	k.t.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	k.check(err)
	patched, err := k.Resource(kind).Patch(k.ctx, name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: FieldManager}, subresource...)
	k.check(err)
	return &Object{patched, k.t}
}

// SetStatus merges fields in YAML, such as "ready: true", into an object's status.
func (k *Client) SetStatus(kind, name, fields string) *Object {
	k.t.Helper()
	status, err := yaml.YAMLToJSON([]byte(fields))
	k.check(err)
	return k.Patch(kind, name, fmt.Sprintf(`{"status": %s}`, status), "status")
}

// Delete asks for an object's deletion, and does not wait for it.
func (k *Client) Delete(kind, name string) {
	k.t.Helper()
	k.check(k.Resource(kind).Delete(k.ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}

// ReleasePods waits for a Pod to match the label selector, and lets all that do
// go on as if their image were an ordinary one.
func (k *Client) ReleasePods(selector string) {
	k.t.Helper()
	var pods []*Object
	Eventually(k.t, func() error {
		pods = k.List("Pod", selector)
		if len(pods) == 0 {
			return fmt.Errorf("no Pod matches %q", selector)
		}
		return nil
	})
	for _, pod := range pods {
		k.Patch("Pod", pod.GetName(), fmt.Sprintf("metadata: {annotations: {%s: now}}", cluster.ReleaseAnnotation))
	}
}

// applyForTest applies a cluster-wide object that is deleted when the test ends, unless the test did that.
func (k *Client) applyForTest(manifest string) {
	k.t.Helper()
	object := k.Apply(manifest)
	k.t.Cleanup(func() {
		if k.Find(object.GetKind(), object.GetName()) != nil {
			k.Delete(object.GetKind(), object.GetName())
		}
	})
}
