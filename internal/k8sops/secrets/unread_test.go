package secrets

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

func TestAnUnreadInputKeepsWhatIsStored(t *testing.T) {
	type texts = map[string]string
	for name, test := range map[string]struct {
		stored       pinned
		given        texts
		wantData     map[string]any
		wantVersions texts
	}{
		"never given":             {wantData: map[string]any{}, wantVersions: texts{}},
		"given":                   {given: texts{"p": "new"}, wantData: map[string]any{"p": "new"}, wantVersions: texts{"p": "2"}},
		"pinned":                  {stored: pinned{values: texts{"p": "old"}, versions: texts{"p": "2"}}, wantData: map[string]any{"p": "old"}, wantVersions: texts{"p": "2"}},
		"rotated without a value": {stored: pinned{values: texts{"p": "old"}, versions: texts{"p": "1"}}, wantData: map[string]any{"p": "old"}, wantVersions: texts{"p": "1"}},
		// The version stays, so that the loss is reported once something reads the input.
		"lost": {stored: pinned{versions: texts{"p": "2"}}, given: texts{"p": "new"}, wantData: map[string]any{}, wantVersions: texts{"p": "2"}},
	} {
		binding := artifact.SecretBinding{Name: "p", Version: "2", Unread: true}
		pins := Pins{Values: texts{}, Versions: artifact.SecretVersions{Wanted: texts{}}, bindings: []artifact.SecretBinding{binding}}
		pins.choose(binding, test.stored, test.given)
		if err := pins.Require(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if diff := cmp.Diff(test.wantData, pins.Fill(cluster.Object{})["stringData"]) + cmp.Diff(test.wantVersions, pins.Versions.Wanted); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
