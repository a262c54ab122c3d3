package teardown

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// The garbage collector takes a revision within moments, so only a census of our own can catch one.
func TestMarksThatARevisionInheritedDoNotKeepANamespace(t *testing.T) {
	t.Parallel()
	r := newRun(nil, Request{})
	r.doomed.Store("workload", true)
	for controller, want := range map[bool]standing{true: leaving, false: staying} {
		revision := cluster.Object{"apiVersion": "apps/v1", "kind": "ControllerRevision", "metadata": map[string]any{
			"name": "store-1", "uid": "revision", "annotations": map[string]any{artifact.OwnerAnnotation: "kro.run/Store/default/store"},
			"ownerReferences": []any{map[string]any{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "store", "uid": "workload", "controller": controller}},
		}}
		if occupants := r.judgeAll(t.Context(), []cluster.Object{revision}); len(occupants[want]) != 1 {
			t.Errorf("with controller = %v, the verdicts are %v", controller, occupants)
		}
	}
}
