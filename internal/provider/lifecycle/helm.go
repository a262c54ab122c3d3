package lifecycle

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// MovedFromHelm returns the state of a helm_release that has been moved to an instance.
// It has nothing in a cluster yet, and no identity that an update could contradict.
func MovedFromHelm(release policy.Release) *State {
	placeholder := artifact.Owner{APIVersion: "helm.sh/", Kind: "Release", Namespace: release.Namespace, Name: release.Name}
	return &State{ID: placeholder.ID(), Phase: artifact.PhaseIncomplete, Record: Record{Version: RecordVersion}, Private: Private{HelmRelease: release.ID()}}
}
