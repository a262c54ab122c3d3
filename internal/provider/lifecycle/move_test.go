package lifecycle

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
)

func TestStateAfterAMoveOrARestore(t *testing.T) {
	failed := Outcome{Phase: artifact.PhaseIncomplete, Cluster: "here", Token: "first"}
	restored, restoredButASingleton := failed, failed
	restored.Restored = true
	restoredButASingleton.Restored, restoredButASingleton.Done = true, []string{"config"}
	edited := configured(func(w *Wanted) { w.Digest, w.Objects = "d2", preview.Stored{"config": {JSON: drifted}} })
	empty := func(s *State) { s.Objects = preview.Stored{} }
	gone := func(s *State) *State {
		state, _ := Refreshed(s, Observation{})
		return state
	}

	for name, test := range map[string]struct{ got, want *State }{
		"a failed move is planned again": {Updated(applied(), configured(onKRO), failed), applied(incomplete)},
		"a complete restore":             {Updated(applied(), edited, restored), applied()},
		"a restore that left a singleton updated": {Updated(applied(), edited, restoredButASingleton), applied(incomplete, func(s *State) {
			s.Objects["config"] = preview.Text{JSON: drifted}
		})},
		"a composition whose last instance deleted the RGD": {gone(applied(ofComposition, empty)), applied(ofComposition, empty, clusterless)},
		"a composition whose prerequisites are gone":        {gone(applied(ofComposition)), nil},
		"an instance without objects that is gone":          {gone(applied(empty)), nil},
	} {
		if diff := cmp.Diff(test.want, test.got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
