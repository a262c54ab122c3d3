package changes

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Snapshot is the objects of an instance or a composition, as the last apply
// left them or as a configuration describes them. The zero Snapshot has none.
type Snapshot struct {
	// Namespace is that of the objects that name none.
	Namespace string
	Objects   []Object
	// Target is that of a configuration, if it is known.
	Target policy.Target
	// UnknownNodes lists the nodes whose objects cannot even be named until the
	// apply. AllUnknown means that not even the nodes are known.
	UnknownNodes []string
	AllUnknown   bool

	// Policies holds, by node, those that are not the default.
	Policies        map[string]Policy
	PoliciesUnknown bool
	// Computed holds, by node, where the values come from that a preview cannot show.
	Computed        map[string]Computed
	ComputedUnknown bool
	// Entries lists the nodes of each entry that is not simply the node of its own id.
	Entries map[string][]string

	// Incomplete means that an apply did not finish, so the cluster may differ from the objects.
	Incomplete bool
}

// Object is one object of a snapshot. A name that only the cluster can give is its ${...} expression.
type Object struct {
	artifact.Ref
	Node string
	// Manifest is nil if the object's fields are not known.
	Manifest map[string]any
	// Outlined means that Manifest is a summary, with keys of its own.
	Outlined bool
	// Unplanned means that the inventory lists the object, and no applied preview accounts for it.
	Unplanned bool
}

// Policy is what decides the action on a node's objects, besides their fields.
type Policy struct {
	// Deletion is empty for delete.
	Deletion policy.Deletion `json:"deletion,omitempty"`
	Existing Existing        `json:"existing,omitempty"`
	// Recreate allows a replacement when an immutable field changes.
	Recreate bool `json:"recreate,omitempty"`
	// Rerun means that a change of any field is a replacement.
	Rerun bool `json:"rerun,omitempty"`
	// HookEvents is set for a hook of a chart, whose object is written only when it runs.
	HookEvents []policy.HookEvent `json:"hookEvents,omitempty"`
	// CreateOnly means that the objects are never updated.
	CreateOnly   bool        `json:"createOnly,omitempty"`
	IgnoreFields []expr.Path `json:"ignoreFields,omitempty"`
}

// WithDeletion returns p with a deletion policy.
func (p Policy) WithDeletion(deletion policy.Deletion) Policy {
	p.Deletion = deletion
	if deletion == policy.Delete {
		p.Deletion = ""
	}
	return p
}

// IsDefault reports whether p is the policy of a node that sets none.
func (p Policy) IsDefault() bool {
	return p.Deletion == "" && p.Existing == "" && !p.Recreate && !p.Rerun && !p.CreateOnly && len(p.IgnoreFields) == 0 && len(p.HookEvents) == 0
}

func (p Policy) adopts() bool { return p.Existing == AdoptExisting || p.Existing == RequireExisting }

// Existing says what is done about an unmanaged object that has the name. Empty means that the apply fails.
type Existing string

// The answers to an existing object.
const (
	AdoptExisting   Existing = "adopt"
	RequireExisting Existing = "require"
	UseExisting     Existing = "use"
)

// Computed describes what a node takes from secrets and from live objects.
type Computed struct {
	// Fields is keyed by path.
	Fields map[string]Source `json:"fields,omitempty"`
	// Existence is set if live data decides which objects the node has.
	Existence *Source `json:"existence,omitempty"`
	// External identifies the one object that the node only reads, as ExternalID does.
	External string `json:"external,omitempty"`
}

// Source is what one value is computed from.
type Source struct {
	// Reads lists fields of the other nodes. The first key of each is the node.
	Reads []expr.Path `json:"reads,omitempty"`
	// Digest covers the part of the configuration that the preview does not show.
	// Of a sensitive input it covers the version, never the value.
	Digest string `json:"digest,omitempty"`
	// Configuration stands in for the Digest of a Secret's literal data. It covers the whole configuration.
	Configuration string `json:"configuration,omitempty"`
}

// UnknownDigest is the Digest of a Source that reads a value which is not known yet.
const UnknownDigest = "unknown"

// ExternalID identifies an object that is only read. namespace is the snapshot's.
func ExternalID(ref artifact.Ref, namespace string) string {
	key := keyOf(ref, namespace)
	return ref.GroupKind().String() + "/" + key.Namespace + "/" + key.Name
}
