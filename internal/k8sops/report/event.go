package report

import "github.com/typekro/terraform-provider-typekro/internal/artifact"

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
	// Released means that the object stays, and is no longer the instance's.
	Released Action = "released"
)

// Event is one step of an operation.
type Event struct {
	Node string `json:"node"`
	// Ref is zero if the step is about the node as a whole.
	Ref    artifact.Ref `json:"resource,omitzero"`
	Action Action       `json:"action"`
	// Detail says what a wait is for, or why an object was released.
	Detail string `json:"detail,omitempty"`
}
