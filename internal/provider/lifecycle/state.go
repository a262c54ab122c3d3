// Package lifecycle decides what a resource does at each step that Terraform
// takes it through. It is pure: its inputs are the state, the configuration
// and what the cluster said, and it is the same for every resource.
package lifecycle

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The format versions of what state holds.
const (
	RecordVersion  = 1
	PrivateVersion = 1
)

// State is what every resource remembers.
type State struct {
	ID      string
	Phase   artifact.Phase
	Objects preview.Stored
	Details preview.Details
	Record  Record
	Private Private
	// Protected is the argument prevent_deletion.
	Protected []string
}

// Record ties a resource to its objects. It stays the same from one apply to the next.
type Record struct {
	Version int
	// Token identifies the create that made the objects.
	Token string
	// Cluster identifies the cluster. It is empty if the resource has nothing in one.
	Cluster string
	Form
	// Resumable means that the create failed, and that no apply has succeeded since.
	Resumable bool
}

// Form is the part of an identity that the composition decides.
type Form struct {
	Group  string        `json:"group,omitempty"`
	Kind   string        `json:"kind,omitempty"`
	Scope  policy.Scope  `json:"scope,omitempty"`
	Target policy.Target `json:"target,omitempty"`
}

// Identity is what cannot change without a replacement. A part is empty if it
// is not known, or if the resource has none.
type Identity struct {
	Form
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// ID is empty unless all the parts are known.
	ID string `json:"id,omitempty"`
}

// Differs reports whether the two are known not to be the same. The target does not count: it changes in place.
func (i Identity) Differs(other Identity) bool {
	return differ(i.Group, other.Group) || differ(i.Kind, other.Kind) || differ(i.Scope, other.Scope) ||
		differ(i.Namespace, other.Namespace) || differ(i.Name, other.Name)
}

func differ[T ~string](a, b T) bool { return a != "" && b != "" && a != b }

// Private is the private state, which users do not see.
type Private struct {
	Version int `json:"version"`
	// Digest is that of the artifact plan that was last applied to the end.
	Digest string `json:"digest,omitempty"`
	// Imported holds from an import until the first apply that succeeds.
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
	err := canon.UnmarshalVersioned(data, "resource's private state", PrivateVersion, &private)
	return private, diag.From(err, diag.InvalidDocument)
}

// Encode is the inverse of DecodePrivate.
func (p Private) Encode() ([]byte, error) {
	p.Version = PrivateVersion
	return canon.Marshal(p)
}

// Check refuses a state that this release did not write.
func (s *State) Check() diag.List {
	if s.Record.Version > RecordVersion {
		return diag.List{diag.Errorf(diag.UnsupportedVersion, "the record of %s has format version %d, and this release reads up to version %d",
			s.ID, s.Record.Version, RecordVersion).Fix("Upgrade the provider. Nothing was changed.")}
	}
	if _, err := artifact.ParseOwner(s.ID); err != nil || s.Record.Version != RecordVersion {
		return diag.List{diag.Errorf(diag.InvalidDocument, "the state of %q has no valid id and record", s.ID).
			Fix("Remove the resource from the state, and import it. Nothing was changed.")}
	}
	return nil
}

// Owner returns the instance or composition that the objects belong to.
func (s *State) Owner() artifact.Owner {
	owner, _ := artifact.ParseOwner(s.ID) // Check has seen to it
	return owner
}

// InCluster reports whether the resource may have anything in a cluster.
func (s *State) InCluster() bool { return s != nil && s.Record.Cluster != "" }

// Snapshot returns the objects as the last apply and refresh left them. A nil state has none.
func (s *State) Snapshot() changes.Snapshot {
	if s == nil {
		return changes.Snapshot{}
	}
	snapshot := s.Objects.Snapshot(s.Details, s.Owner().Namespace, changes.Snapshot{})
	snapshot.Incomplete, snapshot.AllUnknown = s.Phase == artifact.PhaseIncomplete, false
	return snapshot
}

// Identity returns the identity that the resource has.
func (s *State) Identity() Identity {
	if s.Private.HelmRelease != "" && !s.InCluster() {
		return Identity{}
	}
	owner := s.Owner()
	identity := Identity{Form: s.Record.Form, Namespace: owner.Namespace, Name: owner.Name, ID: s.ID}
	if owner.IsDefinition() {
		identity.Name = owner.Composition
	}
	return identity
}
