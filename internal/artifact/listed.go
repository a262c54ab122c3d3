package artifact

import "github.com/typekro/terraform-provider-typekro/internal/policy"

// Listed is an object of an inventory, with what a plan has to know of it.
type Listed struct {
	Ref
	// Node is the object's key in the preview.
	Node     string
	Deletion policy.Deletion
	// Leftover is that of the Entry.
	Leftover bool
}
