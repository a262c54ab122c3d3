package policy

import (
	"cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// ApplyStrategy is the way in which an object reaches the API server.
type ApplyStrategy string

// The apply strategies.
const (
	CreateOrPatch   ApplyStrategy = "create-or-patch"
	ServerSideApply ApplyStrategy = "server-side-apply"
	CreateOnly      ApplyStrategy = "create-only"
	Replace         ApplyStrategy = "replace"
)

// Values lists the apply strategies.
func (ApplyStrategy) Values() []ApplyStrategy {
	return []ApplyStrategy{CreateOrPatch, ServerSideApply, CreateOnly, Replace}
}

// PatchType is the kind of patch that CreateOrPatch sends.
type PatchType string

// The patch types.
const (
	MergePatch     PatchType = "merge"
	StrategicPatch PatchType = "strategic"
)

// Values lists the patch types.
func (PatchType) Values() []PatchType { return []PatchType{MergePatch, StrategicPatch} }

// ExistingResource says what to do about an object that exists and is not ours.
type ExistingResource string

// The answers to an existing object.
const (
	// ExistingWarn leaves it alone, uses it as it is, and warns.
	ExistingWarn ExistingResource = "warn"
	// ExistingFail stops.
	ExistingFail ExistingResource = "fail"
	// ExistingPatch takes it over, keeping the fields that we do not set.
	ExistingPatch ExistingResource = "patch"
	// ExistingReplace takes it over, and replaces its content with ours.
	ExistingReplace ExistingResource = "replace"
)

// Values lists the answers to an existing object.
func (ExistingResource) Values() []ExistingResource {
	return []ExistingResource{ExistingWarn, ExistingFail, ExistingPatch, ExistingReplace}
}

// ImmutableFieldPolicy says what to do when a field cannot be changed in place.
type ImmutableFieldPolicy string

// The answers to an immutable field.
const (
	ImmutableFail     ImmutableFieldPolicy = "fail"
	ImmutableRecreate ImmutableFieldPolicy = "recreate"
)

// Values lists the answers to an immutable field.
func (ImmutableFieldPolicy) Values() []ImmutableFieldPolicy {
	return []ImmutableFieldPolicy{ImmutableFail, ImmutableRecreate}
}

// FieldConflictPolicy says what ServerSideApply does about another manager's field.
type FieldConflictPolicy string

// The answers to a field conflict.
const (
	ConflictFail  FieldConflictPolicy = "fail"
	ConflictForce FieldConflictPolicy = "force-owned-fields"
)

// Values lists the answers to a field conflict.
func (FieldConflictPolicy) Values() []FieldConflictPolicy {
	return []FieldConflictPolicy{ConflictFail, ConflictForce}
}

// DefaultFieldManager is the name under which we write unless told otherwise.
const DefaultFieldManager = "typekro"

// Apply is an apply policy. As users give it, any field may be empty; in an
// artifact plan it is Effective.
type Apply struct {
	Strategy             ApplyStrategy        `json:"strategy"`
	PatchType            PatchType            `json:"patchType,omitempty"`
	ExistingResource     ExistingResource     `json:"existingResource,omitempty"`
	ImmutableFieldPolicy ImmutableFieldPolicy `json:"immutableFieldPolicy,omitempty"`
	FieldManager         string               `json:"fieldManager,omitempty"`
	FieldConflictPolicy  FieldConflictPolicy  `json:"fieldConflictPolicy,omitempty"`
}

// Over returns a with its empty fields taken from base.
func (a Apply) Over(base Apply) Apply {
	return Apply{
		Strategy:             cmp.Or(a.Strategy, base.Strategy),
		PatchType:            cmp.Or(a.PatchType, base.PatchType),
		ExistingResource:     cmp.Or(a.ExistingResource, base.ExistingResource),
		ImmutableFieldPolicy: cmp.Or(a.ImmutableFieldPolicy, base.ImmutableFieldPolicy),
		FieldManager:         cmp.Or(a.FieldManager, base.FieldManager),
		FieldConflictPolicy:  cmp.Or(a.FieldConflictPolicy, base.FieldConflictPolicy),
	}
}

// Effective fills in the defaults, and drops the options that the strategy does not take.
func (a Apply) Effective() Apply {
	a = a.Over(Apply{CreateOrPatch, MergePatch, ExistingFail, ImmutableFail, DefaultFieldManager, ConflictFail})
	if a.Strategy != CreateOrPatch {
		a.PatchType = ""
	}
	if a.Strategy != ServerSideApply {
		a.FieldConflictPolicy = ""
	}
	if a.Strategy == CreateOnly {
		a.ImmutableFieldPolicy = ""
	}
	return a
}

// Check reports the options of a that would have no effect once a is merged over base.
func (a Apply) Check(base Apply, place diag.Place) diag.List {
	effective := a.Over(base).Effective()
	var problems diag.List
	for _, option := range []struct {
		name        string
		given, kept bool
	}{
		{"patch_type", a.PatchType != "", effective.PatchType != ""},
		{"immutable_field_policy", a.ImmutableFieldPolicy != "", effective.ImmutableFieldPolicy != ""},
		{"field_conflict_policy", a.FieldConflictPolicy != "", effective.FieldConflictPolicy != ""},
	} {
		if option.given && !option.kept {
			problems.Add(diag.Errorf(diag.InvalidArgument, "%s has no effect with the strategy %q", option.name, effective.Strategy).
				At(place.Child(option.name)).Fix("Remove it, or choose another strategy."))
		}
	}
	return problems
}

// Adopts reports whether the policy takes over an object that exists and is not ours.
func (a Apply) Adopts() bool {
	return a.ExistingResource == ExistingPatch || a.ExistingResource == ExistingReplace
}

// PatchExisting is how a diagnostic tells the user to take over existing objects.
var PatchExisting = diag.Text{Provider: `apply = { existing_resource = "patch" }`, CLI: "--existing-resource patch"}
