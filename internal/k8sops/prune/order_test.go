package prune

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// plannedOrder gives the nodes in an order in which their stages can run, or as
// many of them as can.
func plannedOrder(entries []artifact.Entry) []string {
	tasks, _ := tasksOf(entries)
	stages := stagesOf(tasks, artifact.Ref{Namespace: "n0"}.NamespaceKey())
	var order []string
	for {
		next := slices.IndexFunc(stages, func(s *stage) bool {
			return !s.settled && !slices.ContainsFunc(s.after, func(earlier *stage) bool { return !earlier.settled })
		})
		if next < 0 {
			return order
		}
		stages[next].settled = true
		order = append(order, stages[next].node)
	}
}

func TestNoEdgesCanDeadlockOrUndoTheNeededOrder(t *testing.T) {
	t.Parallel()
	types := []artifact.Ref{
		{APIVersion: "v1", Kind: "Namespace"},
		{APIVersion: "v1", Kind: "ConfigMap", Namespace: "n0"},
		{APIVersion: "kro.run/v1alpha1", Kind: "App", Namespace: "n1"},
		{APIVersion: "kro.run/v1alpha1", Kind: "ResourceGraphDefinition"},
		{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
	}
	roles := []artifact.Role{artifact.RoleApplication, artifact.RoleInstance, artifact.RoleGraphChild, artifact.RolePinnedSecrets}
	rapid.Check(t, func(t *rapid.T) {
		nodes := make([]string, rapid.IntRange(1, 8).Draw(t, "count"))
		for i := range nodes {
			nodes[i] = fmt.Sprint("n", i)
		}
		var entries []artifact.Entry
		for _, node := range nodes {
			entry := artifact.Entry{
				Ref: rapid.SampledFrom(types).Draw(t, "type"), Node: node, Role: rapid.SampledFrom(roles).Draw(t, "role"),
				DeleteAfter: rapid.SliceOfN(rapid.SampledFrom(nodes), 0, 3).Draw(t, "after"),
			}
			entry.Name = node
			entries = append(entries, entry)
		}
		order := plannedOrder(entries)
		if len(order) != len(nodes) {
			t.Fatalf("only %v can run", order)
		}
		if namespace := entries[0]; namespace.Kind == "Namespace" && namespace.Role == artifact.RoleApplication && order[len(order)-1] != namespace.Node {
			t.Fatalf("the inventory namespace is not last in %v", order)
		}
	})
}

func TestEdgesOutsideALoopAreKept(t *testing.T) {
	t.Parallel()
	entry := func(node string, after ...string) artifact.Entry {
		return artifact.Entry{Ref: artifact.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: node}, Node: node, DeleteAfter: after}
	}
	order := plannedOrder([]artifact.Entry{entry("last", "a", "b"), entry("a", "b", "first"), entry("b", "a", "first"), entry("first")})
	if want := []string{"first", "a", "b", "last"}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}
