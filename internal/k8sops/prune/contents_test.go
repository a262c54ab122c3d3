package prune

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// The garbage collector takes a revision within moments, so only an inspection of our own can catch one.
func TestAnnotationsThatARevisionInheritedDoNotKeepANamespace(t *testing.T) {
	t.Parallel()
	d := newDeletion(nil, Request{})
	d.remover.deleted.Store("workload", true)
	for controller, want := range map[bool]weight{true: leaving, false: staying} {
		revision := cluster.Object{"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": map[string]any{
			"name": "store-1", "uid": "revision", "annotations": map[string]any{ownership.InstanceAnnotation: "kro.run/Store/default/store"},
			"ownerReferences": []any{map[string]any{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "store", "uid": "workload", "controller": controller}},
		}}
		if contents := d.settler.namespaces.judgeAll(t.Context(), []cluster.Object{revision}); len(contents[want]) != 1 {
			t.Errorf("with controller = %v, the verdicts are %v", controller, contents)
		}
	}
}
