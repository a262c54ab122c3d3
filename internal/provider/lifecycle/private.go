package lifecycle

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// privateVersion is the format version of Private.
const privateVersion = 1

// Private is the private state, which users do not see.
type Private struct {
	Version int `json:"version"`
	// Digest is that of the artifact plan of the last apply that finished.
	Digest string `json:"digest,omitempty"`
	// Imported is true from an import until the first apply that succeeds.
	Imported bool `json:"imported,omitempty"`
	// HelmRelease is the NAMESPACE/NAME of a helm_release that was moved here, until the first apply that succeeds.
	HelmRelease string `json:"-"`
	// Successor is what the configuration describes. Only a plan holds it: it
	// is how Delete tells a replacement from a destroy.
	Successor *Identity `json:"successor,omitempty"`
	// LastConnection is stored under a key of its own, with its own version.
	LastConnection LastConnection `json:"-"`
}

// DecodePrivate reads private state, of which there may be none.
func DecodePrivate(data []byte) (Private, diag.List) {
	var private Private
	if len(data) == 0 {
		return private, nil
	}
	err := canon.UnmarshalVersioned(data, "resource's private state", privateVersion, &private)
	return private, diag.From(err, diag.InvalidDocument)
}

// Encode is the inverse of DecodePrivate.
func (p Private) Encode() ([]byte, error) {
	p.Version = privateVersion
	return canon.Marshal(p)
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
