package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Caller is who asks for an operation.
type Caller struct {
	Host policy.Host
	// Token is the one that the owner's create returned, or an import found.
	// Terraform leaves it empty to create. The standalone host keeps no state,
	// and always leaves it empty: the inventory's is used.
	Token string
	// Inherited is the token of a predecessor that has left its objects to this
	// create. Going on with it, the host has the right one wherever the run ends.
	Inherited string
	// Override lets the standalone host change an owner that Terraform manages.
	Override bool
	// Known lists objects that the caller believes to be the owner's. They are
	// only read, and only if the inventory is lost: their marks then decide.
	// Objects in the owner's own namespace are found without it.
	Known []artifact.Ref
	// Imported says that the token is an import's, and no apply has succeeded since.
	// The owner may then be an RGD or an instance that bears no marks yet.
	Imported bool

	// consumer is set if the owner is a singleton, and the caller one of its
	// consumers. In an apply, terms is the digest of those on which it has joined.
	consumer bool
	terms    string
}

// ApplyOptions tune Apply. Its time limit is that of the context.
type ApplyOptions struct {
	Caller
	// Secrets holds the values of the sensitive inputs, by name.
	Secrets map[string]string
	// Wait makes the apply end only when everything is ready.
	Wait bool
	// Rollback deletes what a failed run created. A cancelled run keeps it.
	Rollback bool
	// Changing, unless nil, lists the ids of the resources that the plan showed as
	// changing. Another is never made anew, unless it reads what only an apply knows.
	Changing []string
	// RunHook runs a hook. If it is nil, only hooks that are satisfied externally pass.
	RunHook func(ctx context.Context, node string, hook policy.Hook) error
	// Progress, if set, is told of each step, one call at a time.
	Progress func(Event)
}

// Result is what an apply did. It is valid when there are errors, too.
type Result struct {
	// Token is empty if the run left nothing in the cluster that is its own.
	Token string
	// Resumed means that a create found objects of an earlier one.
	Resumed bool
	Phase   artifact.Phase
	// Status has a leaf for each projection, which is nil if its data is missing.
	Status map[string]any
	// Done lists the ids of the resources that are now as planned, whether or not they are ready.
	Done []string
}

// State is an owner as the cluster has it.
type State struct {
	// Found is false only if the server said that nothing of the owner is there.
	Found bool `json:"-"`
	// Owner is complete, even if the one asked for came from artifact.ParseOwner.
	Owner  artifact.Owner `json:"owner"`
	Target policy.Target  `json:"target"`
	Host   policy.Host    `json:"host"`
	Token  string         `json:"-"`
	// Digests are those of the last apply. They are empty if the inventory was
	// lost, or if they would cover inline Secret data.
	artifact.Digests
	// Phase is that of the last apply. It is also incomplete if the inventory was lost.
	Phase   artifact.Phase `json:"phase"`
	Objects []Object       `json:"objects"`
	// Drift is sorted by node. KRO's children have none: KRO repairs them.
	Drift []artifact.Drift `json:"drift,omitempty"`
	// Status is nil if the inventory was lost.
	Status map[string]any `json:"status"`
}

// Object is one of an owner's objects.
type Object struct {
	artifact.Ref
	Node string        `json:"node"`
	Role artifact.Role `json:"role"`
}

// Filter selects instances. An empty field selects all.
type Filter struct {
	// Kind is matched without regard to case.
	Kind, Namespace, Name string
}

// DeleteOptions tune Delete. Its time limit is that of the context.
type DeleteOptions struct {
	Caller
	// Progress, if set, is told of each step, one call at a time.
	Progress func(Event)
}

// DryRunOptions tune DryRun.
type DryRunOptions struct {
	Caller
	// Changing lists the ids of the resources whose preview differs from the last apply's.
	Changing []string
	// ReadOnly sends no dry-run writes. Objects that are not ours, and the
	// immutable fields that package kinds knows, are still found.
	ReadOnly bool
	// Replaces says that the caller's token is that of a predecessor, which is deleted
	// first. Its objects are still in the way, so only definitions are checked.
	Replaces bool
}

// DiffOptions tune Diff.
type DiffOptions struct {
	Caller
	// Secrets holds the values of the sensitive inputs, by name.
	Secrets map[string]string
}

// Change is what an apply would do to one object.
type Change struct {
	Node string       `json:"node"`
	Ref  artifact.Ref `json:"resource"`
	// Action is Created, Updated, Adopted, Recreated, Deleted or Released.
	Action Action `json:"action"`
	// Live is nil for an object to be created, and Planned for one to be pruned.
	// Both lack status, marks and the server's bookkeeping. Secrets are masked,
	// and what only the apply can tell stands as its ${...} text.
	Live    map[string]any `json:"live,omitempty"`
	Planned map[string]any `json:"planned,omitempty"`
}

// Action is what happens to an object or a node.
type Action string

// The actions.
const (
	Created   Action = "created"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Adopted   Action = "adopted"
	Recreated Action = "recreated"
	// Skipped is for an inactive node, and for an object or a hook that is left to others.
	Skipped Action = "skipped"
	Waiting Action = "waiting"
	Ready   Action = "ready"
	// Running and Ran are for hooks.
	Running Action = "running"
	Ran     Action = "ran"
	Deleted Action = "deleted"
	// Released means that the object stays, and is no longer the owner's.
	Released Action = "released"
)

// Event is one step of an operation.
type Event struct {
	Node string `json:"node"`
	// Ref is zero if the step is about the node as a whole.
	Ref    artifact.Ref `json:"resource,omitzero"`
	Action Action       `json:"action"`
	// Detail says, for Waiting, what for.
	Detail string `json:"detail,omitempty"`
}
