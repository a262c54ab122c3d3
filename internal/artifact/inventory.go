package artifact

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// InventoryVersion is the format version of an inventory. Version 2 adds Readiness, Sensitive and Run.
const InventoryVersion = 2

// Phase says how far the last apply got.
type Phase string

// The phases.
const (
	// PhaseReady means that everything was written, and became ready.
	PhaseReady Phase = "ready"
	// PhaseApplied means that everything was written, and nobody waited for it.
	PhaseApplied Phase = "applied"
	// PhaseIncomplete means that an apply is running, or failed, or was killed.
	PhaseIncomplete Phase = "incomplete"
)

// Inventory is what an owner has in the cluster. It is written ahead of the
// objects, so that nothing is ever made that it does not name. It keeps no
// history and nothing tainted.
type Inventory struct {
	Version int           `json:"version"`
	Owner   Owner         `json:"owner"`
	Target  policy.Target `json:"target"`
	// Moving means that a change of the target has begun, and no apply has finished since.
	// Whatever its role, an object may then be ours or KRO's child.
	Moving bool `json:"moving,omitempty"`
	// Host is the one that manages the owner.
	Host  policy.Host `json:"host"`
	Token string      `json:"token"`
	// Supersedes holds the tokens of earlier creates, while objects may still have them.
	Supersedes []string `json:"supersedes,omitempty"`
	// UID is schema.metadata.uid on the direct target, and during a move.
	UID     string  `json:"uid,omitempty"`
	Phase   Phase   `json:"phase"`
	Digests Digests `json:"digests"`
	// Graph, on kro, is the GraphDigest of an instance's plan.
	Graph string `json:"graph,omitempty"`
	// ImmutableSpec is that of the plan.
	ImmutableSpec map[string]string `json:"immutableSpec,omitempty"`
	Entries       []Entry           `json:"entries"`
	Secrets       SecretVersions    `json:"secrets,omitzero"`
	Arguments     Arguments         `json:"arguments,omitzero"`
	// Status, Bindings and Sources are enough to compute the status without the composition.
	Status   []Projection `json:"status,omitempty"`
	Bindings Bindings     `json:"bindings,omitzero"`
	// Sources is keyed by id. It lacks the resources that are inactive.
	Sources map[string]Source `json:"sources,omitempty"`
	// Readiness holds, by node, the tests that are not just the default of its kind.
	Readiness map[string]policy.Readiness `json:"readiness,omitempty"`
	// Sensitive means that some object holds a secret, or a value that is computed from one.
	Sensitive bool `json:"sensitive,omitempty"`

	// The rest is stored in annotations of the inventory's ConfigMap.

	// SharedTokens holds the tokens of other states that have created the instance with the same content.
	SharedTokens []string `json:"-"`
	Deleting     Deleting `json:"-"`
}

// Deleting says what a run has begun to delete. It is empty if none has.
type Deleting string

// What a run can delete.
const (
	// DeletingObjects is a prune.
	DeletingObjects Deleting = "objects"
	// DeletingInstance is a destroy.
	DeletingInstance Deleting = "instance"
)

// EndMove notes that the instance is on its target.
func (i *Inventory) EndMove() {
	i.Moving = false
	if i.Target == policy.KRO {
		i.UID = ""
	}
}

// IsRecovered reports whether the inventory was put together from objects, and not read as it was stored.
func (i Inventory) IsRecovered() bool { return i.Version == 0 }

// RecordsReadiness reports whether the inventory is of a version that has Readiness and Sensitive.
func (i Inventory) RecordsReadiness() bool { return i.Version != 1 }

// SecretVersions holds, by sensitive input, the versions that tell a value which
// was lost from one that is still to be pinned.
type SecretVersions struct {
	// Wanted are those of the last apply that began, and InUse of the last that finished.
	Wanted map[string]string `json:"wanted,omitempty"`
	InUse  map[string]string `json:"inUse,omitempty"`
}

// IsRotating reports whether an input that is in use is to get another value.
func (v SecretVersions) IsRotating() bool {
	for name, inUse := range v.InUse {
		if wanted, stays := v.Wanted[name]; stays && wanted != inUse {
			return true
		}
	}
	return false
}

// Entry is one object of an inventory.
type Entry struct {
	Ref
	// Node is the id of the resource that the object comes from.
	Node      string           `json:"node"`
	Role      Role             `json:"role"`
	Lifecycle policy.Lifecycle `json:"lifecycle"`
	// Adopted means that the object was there before the owner took it over.
	Adopted bool `json:"adopted,omitempty"`
	// OfChart means that the object is a chart's, so that Helm's annotations on it count.
	OfChart bool `json:"ofChart,omitempty"`
	// Leftover means that the last apply no longer had the object, and kept it because its plan did not name it.
	Leftover bool `json:"leftover,omitempty"`
	// DeleteAfter names the nodes whose objects must be gone before this one is deleted.
	DeleteAfter []string `json:"deleteAfter,omitempty"`
	// Written has only Fields, which then names those intended, until the object has been written.
	Written Written `json:"written,omitzero"`
	// AppliedKeys, of a Secret that KRO writes, has a digest of each key that an
	// apply saw come from its stringData. It is nil until an apply gets that far.
	AppliedKeys []string `json:"appliedKeys,omitzero"`
}

// WrittenByKRO reports whether the object is KRO's to write, and ours only to watch.
func (e Entry) WrittenByKRO() bool { return e.Role == RoleGraphChild || e.Role == RoleGeneratedCRD }

// IsSingleton reports whether the entry stands for a singleton, which is an instance and not an object.
func (e Entry) IsSingleton() bool { return e.Role == RoleSingletonOwner }

// WrittenByUs reports whether the entry is an object that has our ownership annotations.
func (e Entry) WrittenByUs() bool { return !e.WrittenByKRO() && !e.IsSingleton() }

// WithRole gives the entries that have a role.
func WithRole(entries []Entry, role Role) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool { return entry.Role != role })
}

// Written describes the last write of an object.
type Written struct {
	UID      string               `json:"uid"`
	Strategy policy.ApplyStrategy `json:"strategy"`
	Manager  string               `json:"manager"`
	// Fields is the tree of the fields that were set, with short digests of what
	// was sent and what the server made of it. A sensitive field has neither.
	Fields string `json:"fields"`
	// Secrets lists other people's Secrets from which sensitive fields were computed.
	Secrets []Revision `json:"secrets,omitempty"`
	// Readings lists what other fields were computed from, in other people's objects.
	Readings []Reading `json:"readings,omitempty"`
	// Definition is the digest of the spec that this write asked for, if the object is shared.
	Definition string `json:"definition,omitempty"`
	Run        JobRun `json:"run,omitzero"`
}

// JobRun describes the last run of a Job with rerun.
type JobRun struct {
	// Content is the digest of the Job, without its sensitive and ignored fields.
	Content string `json:"content"`
	// Status is the Job's status as JSON, once an apply has seen it succeed.
	Status string `json:"status,omitempty"`
}

// Succeeded reports whether an apply has seen the Job succeed.
func (r JobRun) Succeeded() bool { return r.Status != "" }

// HasFinishedAndGone reports whether the entry is of a Job that has succeeded, and whose object is gone or going.
func (e Entry) HasFinishedAndGone(live map[string]any) bool {
	_, terminating := expr.Keys("metadata", "deletionTimestamp").Get(live)
	return e.Written.Run.Succeeded() && (live == nil || terminating)
}

// AsFinished gives a stand-in for a Job that has succeeded and is gone: its
// definition, if that is at hand, with the identity and the status that it had.
func (e Entry) AsFinished(definition map[string]any) map[string]any {
	var status map[string]any
	_ = json.Unmarshal([]byte(e.Written.Run.Status), &status) // A damaged status is missing data.
	job := expr.Keys("status").Set(definition, status)
	job["apiVersion"], job["kind"] = e.APIVersion, e.Kind
	for key, value := range map[string]string{"name": e.Name, "namespace": e.Namespace, "uid": e.Written.UID} {
		job = expr.Keys("metadata", key).Set(job, value)
	}
	return job
}

// Reading is a value in another object, as it was when a field was computed from it.
type Reading struct {
	Ref
	Path   expr.Path `json:"path"`
	Digest string    `json:"digest"`
	// Field is the one that was computed.
	Field expr.Path `json:"field"`
}

// Revision is an object at one time.
type Revision struct {
	Ref
	ResourceVersion string `json:"resourceVersion"`
}

// Source says which objects an id stands for in the status.
type Source struct {
	Collection bool  `json:"collection,omitempty"`
	Refs       []Ref `json:"refs,omitempty"`
	// Singleton says that the one Ref is a singleton, whose status is in its own inventory.
	Singleton bool `json:"singleton,omitempty"`
	// Selector, if set, selects the objects by label. Refs then holds one Ref
	// without a name, for their kind and namespace.
	Selector *string `json:"selector,omitempty"`
}
