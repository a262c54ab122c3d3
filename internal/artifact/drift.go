package artifact

import "github.com/typekro/terraform-provider-typekro/internal/expr"

// Drift is how one live object differs from what we last wrote.
type Drift struct {
	// Node is the object's key in the preview.
	Node string `json:"node"`
	Ref  Ref    `json:"resource"`
	// Missing means that the object is gone, or is no longer ours.
	Missing bool         `json:"missing,omitempty"`
	Fields  []FieldDrift `json:"fields,omitempty"`
}

// FieldDrift is one field that we set and someone else changed.
type FieldDrift struct {
	// Path is made of keys and indices, and addresses the object as we wrote it.
	Path expr.Path `json:"path"`
	// Live is the field's value now. It is nil if the field is absent or sensitive.
	Live      any  `json:"live,omitempty"`
	Absent    bool `json:"absent,omitempty"`
	Sensitive bool `json:"sensitive,omitempty"`
}
