package prune

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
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

func TestAChildOfKROsKeepsANamespaceWhateverItsNameOrKind(t *testing.T) {
	t.Parallel()
	for kind, apiVersion := range map[string]string{"ServiceAccount": "v1", "Lease": "coordination.k8s.io/v1"} {
		child := cluster.Object{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": "default", "labels": map[string]any{
			"applyset.kubernetes.io/part-of": "set", artifact.KROInstanceNameLabel: "other", artifact.KROInstanceKindLabel: "App",
		}}}
		if contents := newDeletion(nil, Request{}).settler.namespaces.judgeAll(t.Context(), []cluster.Object{child}); len(contents[staying]) != 1 {
			t.Errorf("the verdicts on a %s are %v", kind, contents)
		}
	}
}
