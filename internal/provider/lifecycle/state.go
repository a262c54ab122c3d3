// Package lifecycle decides what a resource does at each step that Terraform
// takes it through. It is pure: its inputs are the state, the configuration
// and what the cluster said, and it is the same for every resource.
package lifecycle

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// RecordVersion is the format version of Record.
const RecordVersion = 1

// State is the part of Terraform's state that every resource has.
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

// Form is the type of an instance and its target: the part of an identity that the composition decides.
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

// Check refuses a state that is invalid, or of a newer format.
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
	owner, _ := artifact.ParseOwner(s.ID) // Check has validated it.
	return owner
}

// InCluster reports whether the resource may have anything in a cluster.
func (s *State) InCluster() bool { return s != nil && s.Record.Cluster != "" }

// LacksDetails reports whether the first release made the last apply, and so stored no Details.
func (s *State) LacksDetails() bool {
	return s != nil && len(s.Objects) > 0 && s.Details.Names == preview.Text{}
}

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
