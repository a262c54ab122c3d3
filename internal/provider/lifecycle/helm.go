package lifecycle

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// MovedFromHelm returns the state of a helm_release that has been moved to an instance.
// It has nothing in a cluster yet, and no identity that an update could contradict.
func MovedFromHelm(release policy.Release) *State {
	placeholder := artifact.Owner{APIVersion: "helm.sh/", Kind: "Release", Namespace: release.Namespace, Name: release.Name}
	return &State{ID: placeholder.ID(), Phase: artifact.PhaseIncomplete, Record: Record{Version: RecordVersion}, Private: Private{HelmRelease: release.ID()}}
}

// movedRelease is Private.HelmRelease as it is stored, under a key of its own.
type movedRelease struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
}

const movedReleaseVersion = 1

// EncodeHelmRelease gives nothing unless a helm_release was moved here.
func (p Private) EncodeHelmRelease() ([]byte, error) {
	if p.HelmRelease == "" {
		return nil, nil
	}
	return canon.Marshal(movedRelease{Version: movedReleaseVersion, ID: p.HelmRelease})
}

// DecodeHelmRelease is the inverse of EncodeHelmRelease.
func DecodeHelmRelease(data []byte) (string, diag.List) {
	if len(data) == 0 {
		return "", nil
	}
	var moved movedRelease
	err := canon.UnmarshalVersioned(data, "record of a moved helm_release", movedReleaseVersion, &moved)
	return moved.ID, diag.From(err, diag.InvalidDocument)
}
