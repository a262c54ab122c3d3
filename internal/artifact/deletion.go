package artifact

import (
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// DeletionVersion is the format version of a deletion result.
const DeletionVersion = 1

// DeletionStatus says how far a deletion got.
type DeletionStatus string

// The outcomes of a deletion.
const (
	// DeletionComplete: everything is gone, or was kept on purpose.
	DeletionComplete DeletionStatus = "complete"
	// DeletionProgressing: the time ran out, and waiting longer may be all it takes.
	DeletionProgressing DeletionStatus = "progressing"
	// DeletionBlocked: someone has to act before a retry can finish.
	DeletionBlocked DeletionStatus = "blocked"
)

// DeletionResult is what a deletion did and what is left. It is always safe to retry.
type DeletionResult struct {
	Version int            `json:"version"`
	Status  DeletionStatus `json:"status"`
	Owner   Owner          `json:"owner"`
	Target  policy.Target  `json:"target,omitempty"`
	// Deleted holds the entries that are gone, whoever removed them.
	Deleted  []Ref       `json:"deleted"`
	Retained []Retention `json:"retained"`
	// Remaining holds the entries that are not done with, and their descendants.
	Remaining []Remnant `json:"remaining"`
	Blockers  []Blocker `json:"blockers"`
}

// Remnant is an object that should be gone and is not.
type Remnant struct {
	Ref
	// Node is empty for an object that is not an entry.
	Node              string         `json:"node,omitempty"`
	UID               string         `json:"uid,omitempty"`
	DeletionTimestamp string         `json:"deletionTimestamp,omitempty"`
	Finalizers        []string       `json:"finalizers,omitempty"`
	Owners            []RemnantOwner `json:"owners,omitempty"`
}

// RemnantOwner is an owner reference of a Remnant.
type RemnantOwner struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Controller bool   `json:"controller,omitempty"`
}

// String names the object, with its owners and finalizers.
func (r Remnant) String() string {
	var notes []string
	for _, owner := range r.Owners {
		notes = append(notes, fmt.Sprintf("owned by %s %s", owner.Kind, owner.Name))
	}
	if len(r.Finalizers) > 0 {
		notes = append(notes, "finalizers: "+strings.Join(r.Finalizers, ", "))
	}
	if len(notes) == 0 {
		return r.Ref.String()
	}
	return fmt.Sprintf("%s (%s)", r.Ref, strings.Join(notes, "; "))
}

// RetentionPolicy says why an object was kept.
type RetentionPolicy string

// The grounds for keeping an object.
const (
	// RetainedByPolicy: its deletion policy is retain.
	RetainedByPolicy RetentionPolicy = "retain"
	// RetainedInUse: it has other holders, or an owner that exists.
	RetainedInUse RetentionPolicy = "shared-instance"
	// RetainedGeneratedCRD: KRO made the CRD, and nobody asked for its deletion.
	RetainedGeneratedCRD RetentionPolicy = "generated-crd"
	// RetainedSuperseded: a newer create of the same instance has taken it over.
	RetainedSuperseded RetentionPolicy = "superseded"
	// RetainedNotOurs: it does not have the deletion's token.
	RetainedNotOurs RetentionPolicy = "not-ours"
	// RetainedAdopted: it is a Namespace that was there before the instance.
	RetainedAdopted RetentionPolicy = "adopted-resource"
	// RetainedOccupied: it is a Namespace that holds something to keep.
	RetainedOccupied RetentionPolicy = "occupied-namespace"
	// RetainedKindInUse: it is a CRD, and objects of its kind remain.
	RetainedKindInUse RetentionPolicy = "crd-in-use"
	// RetainedKindNotServed: its kind is not served, and nothing shows whether it is still stored.
	RetainedKindNotServed RetentionPolicy = "kind-not-served"
)

// Retention is an entry that was kept on purpose.
type Retention struct {
	Resource Ref             `json:"resource"`
	Node     string          `json:"node,omitempty"`
	Policy   RetentionPolicy `json:"policy"`
	Reason   string          `json:"reason"`
}

// Blocker is one cause of an unfinished deletion.
type Blocker struct {
	Code     diag.Code `json:"code"`
	Resource Ref       `json:"resource"`
	Node     string    `json:"node,omitempty"`
	Message  string    `json:"message"`
	// Retryable means that a retry may succeed with nothing done in between.
	Retryable     bool   `json:"retryable"`
	RetryGuidance string `json:"retryGuidance"`
}

// Unfinished returns those of the entries that are neither gone nor kept on
// purpose, and so have to stay in the inventory.
func (r DeletionResult) Unfinished(entries []Entry) []Entry {
	remaining := map[Key]bool{}
	for _, remnant := range r.Remaining {
		remaining[remnant.Key()] = true
	}
	var unfinished []Entry
	for _, entry := range entries {
		if remaining[entry.Key()] {
			unfinished = append(unfinished, entry)
		}
	}
	return unfinished
}

// maxReported is how many blockers become diagnostics of their own.
const maxReported = 10

// Diagnostics has an error for each blocker, a warning for each object that was
// kept although its deletion policy says delete, and a note for the others kept.
func (r DeletionResult) Diagnostics() diag.List {
	var list diag.List
	for _, kept := range r.Retained {
		list.Add(kept.diagnostic())
	}
	explained := map[Key]bool{}
	for _, blocker := range r.Blockers[:min(len(r.Blockers), maxReported)] {
		explained[blocker.Resource.Key()] = true
		list.Add(diag.Errorf(blocker.Code, "%s", blocker.Message).On(blocker.Node, "").Fix("%s", blocker.RetryGuidance))
	}
	var others []Remnant
	for _, remnant := range r.Remaining {
		if !explained[remnant.Key()] {
			others = append(others, remnant)
		}
	}
	if len(others) > 0 {
		list.Add(diag.Errorf(diag.ResourceRemains, "the deletion of %s is %s; also still there: %s", r.Owner, r.Status, Enumerate(others)).
			Fix("Run it again to continue from where it stopped."))
	}
	return list
}

func (k Retention) diagnostic() diag.Diagnostic {
	switch k.Policy {
	case RetainedByPolicy, RetainedInUse, RetainedGeneratedCRD, RetainedSuperseded:
		return diag.Infof(diag.ObjectRetained, "%s was kept: %s", k.Resource, k.Reason).On(k.Node, "")
	default:
		return diag.Warningf(diag.ObjectRetained, "%s was kept: %s", k.Resource, k.Reason).On(k.Node, "").
			Fix("It is no longer managed from here. If nothing needs it, delete it with kubectl.")
	}
}

// Enumerate names the first few of some objects for a message, and counts the rest.
func Enumerate[T fmt.Stringer](objects []T) string {
	var names []string
	for _, object := range objects[:min(len(objects), maxReported)] {
		names = append(names, object.String())
	}
	if rest := len(objects) - len(names); rest > 0 {
		names = append(names, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(names, ", ")
}
