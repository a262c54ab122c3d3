package changes_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestTheChangeOfAChartsHookDependsOnItsRun(t *testing.T) {
	withHook := func(image string) changes.Snapshot {
		job := changes.Object{
			Node: "migrate", Ref: artifact.Ref{APIVersion: "batch/v1", Kind: "Job", Name: "migrate"},
			Manifest: map[string]any{"spec": map[string]any{"template": map[string]any{"image": image}}},
		}
		return changes.Snapshot{Objects: []changes.Object{job}, Policies: map[string]changes.Policy{"migrate": {HookEvents: []policy.HookEvent{policy.PreUpgrade}}}}
	}
	for want, set := range map[string]changes.Set{
		"may create Job migrate": changes.Compare(changes.Snapshot{}, withHook("a")),
		"may update Job migrate": changes.Compare(withHook("a"), withHook("b")),
		"may delete Job migrate": changes.Compare(withHook("a"), changes.Snapshot{}),
	} {
		if diff := cmp.Diff([]string{want}, lines(set)); diff != "" {
			t.Error(diff)
		}
	}

	ordinary := withHook("a")
	ordinary.Policies = nil
	got := lines(changes.Compare(ordinary, withHook("a")))
	if diff := cmp.Diff([]string{"delete Job migrate", "may create Job migrate"}, got); diff != "" {
		t.Errorf("an ordinary object that becomes a hook: %s", diff)
	}
}
