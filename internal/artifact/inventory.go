package artifact

import (
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// InventoryVersion is the format version of an inventory.
const InventoryVersion = 1

// Inventory is what an owner has in the cluster. It is written ahead of the
// objects, so that nothing is ever made that it does not name. It keeps no
// history and nothing tainted.
type Inventory struct {
	Version int           `json:"version"`
	Owner   Owner         `json:"owner"`
	Target  policy.Target `json:"target"`
	// Host is the one that manages the owner.
	Host  policy.Host `json:"host"`
	Token string      `json:"token"`
	// UID is schema.metadata.uid on the direct target.
	UID     string  `json:"uid,omitempty"`
	Digests Digests `json:"digests"`
	Entries []Entry `json:"entries"`
	// Status and Bindings are enough to compute the status without the composition.
	Status   []Projection `json:"status,omitempty"`
	Bindings Bindings     `json:"bindings,omitzero"`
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
	// DeleteAfter names the nodes whose objects must be gone before this one is deleted.
	DeleteAfter []string `json:"deleteAfter,omitempty"`
}
