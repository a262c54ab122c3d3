package changes_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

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

	ordinary, unrecorded, both := withHook("a"), withHook("a"), withHook("a")
	ordinary.Objects[0].Node, ordinary.Policies, unrecorded.Policies = "job", nil, nil
	both.Objects = append(ordinary.Objects[:1:1], both.Objects...)
	for name, tc := range map[string]struct {
		before, after changes.Snapshot
		want          []string
	}{
		"an ordinary object becomes a hook":  {ordinary, withHook("a"), []string{"delete Job migrate", "may create Job migrate"}},
		"a failed apply has stored the hook": {unrecorded, withHook("a"), nil},
		"an ordinary object has its name":    {both, both, nil},
	} {
		if diff := cmp.Diff(tc.want, lines(changes.Compare(tc.before, tc.after)), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
