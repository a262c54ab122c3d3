package restore

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

func TestAnUpdateAdoptsAnObjectThatHasReplacedAListedOne(t *testing.T) {
	owner := artifact.Owner{APIVersion: "kro.run/v1alpha1", Kind: "App", Namespace: "default", Name: "app"}
	claim := ownership.Claim{Owner: owner, Token: "token", Recorded: true, Entry: artifact.Entry{Written: artifact.Written{UID: "written"}}}
	for uid, want := range map[string]bool{"written": false, "another": true} {
		before := cluster.Object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "app", "uid": uid}}
		if got := (Update{Claim: claim, Before: before}).Adopts(); got != want {
			t.Errorf("with the UID %q, Adopts is %v", uid, got)
		}
	}
}
