// Package plan turns a Definition into a checked Composition, and that, with
// an Instance, into a desired-state Plan. The plan stays symbolic and names no
// target: the compilers give it one.
package plan

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The limits of a composition.
const (
	MaxNodes   = 10_000
	MaxEdges   = 500_000
	MaxNesting = 16
)

// DefaultAPIVersion is the group and version of a composition that names none.
const DefaultAPIVersion = "kro.run/v1alpha1"

// Definition is a composition as its author wrote it, whatever the front end.
// Its expressions are parsed, and its keys have the right types; what they
// mean together is for Capture to check. Any leaf of a Value may be unknown.
type Definition struct {
	Name, Kind string
	// APIVersion is a group and a version.
	APIVersion string
	Scope      policy.Scope
	// Revision is empty if the author gave none.
	Revision string
	Target   policy.Target

	// Schema and Types are SimpleSchema, and hold no expressions.
	Schema, Types *expr.Value
	Status        *expr.Value
	StatusModes   []StatusMode
	Entries       []Entry
	Inputs        []Input
	Aspects       []aspect.Aspect
	// AspectOptions holds, by an aspect's index, its options as an entry with no body.
	AspectOptions map[int]Entry
	// Prerequisites are literal objects, in the order in which they are applied.
	Prerequisites []*expr.Value
	// CRDs are read for their schemas, and never applied.
	CRDs []*expr.Value

	// SecretLines are the source lines that no diagnostic may quote.
	SecretLines []string

	AllowInlineSecrets bool
	KRO                KROOptions
	// Apply is the policy for the composition's shared objects.
	Apply policy.Apply

	// Publish says that the composition is stored in the cluster, for others to use.
	Publish bool
	// Arguments is the tree that all this was read from, merged over its starting point.
	// It is kept only for publishing, and so also in what a published definition nests.
	Arguments *expr.Value

	// Places says where each top-level argument was written, by its name.
	Places map[string]diag.Place
	// Partial means that something other than a leaf is unknown, or that a part
	// had an error and was left out. Capture then checks what is there, takes a
	// name that it does not know for one of the missing parts, and gives no Composition.
	Partial bool
}

// KROOptions are the settings that only the kro target reads.
type KROOptions struct {
	HoistNamespaces      bool `json:"hoistNamespaces"`
	AllowBreakingChanges bool `json:"allowBreakingChanges"`
	// GeneratedCRD is policy.Retain or policy.DeleteWhenUnused.
	GeneratedCRD policy.Deletion `json:"generatedCRD"`
	// Metadata holds the labels and annotations of the RGD itself, or is nil.
	Metadata *expr.Value `json:"metadata,omitempty"`
	// Presentation holds the fields of the RGD's spec.schema that only shape the
	// generated CRD (metadata, shortNames, categories, additionalPrinterColumns), or is nil.
	Presentation *expr.Value `json:"presentation,omitempty"`
	// ExternalDigest is set if the composition was read from an RGD that another tool
	// keeps in the cluster. It is that RGD's artifact.ExternalGraphDigest.
	ExternalDigest string `json:"externalDigest,omitempty"`
}

// DefaultKROOptions returns the settings of a composition that gives none.
func DefaultKROOptions() KROOptions {
	return KROOptions{HoistNamespaces: true, GeneratedCRD: policy.Retain}
}

// Entry is one entry of resources. Exactly one of Template, ExternalRef,
// Manifests, Chart, Nested and Hook is set.
type Entry struct {
	ID    string
	Place diag.Place

	Template *expr.Value
	// ExternalRef has apiVersion, kind and metadata.
	ExternalRef *expr.Value
	// Manifests are literal objects. The slice is not nil even if the text held none.
	Manifests []*expr.Value
	Chart     *Chart
	Nested    *Nested
	Hook      *policy.Hook

	IncludeWhen, ReadyWhen, FailedWhen []*expr.Value
	Rerun                              policy.Rerun
	ForEach                            []expr.Iterator
	Slot                               string
	ResourceScope                      policy.Scope
	// Readiness is the name of a strategy, or empty for the kind's own.
	Readiness                      Name
	IgnoreFields                   []expr.Path
	After, AfterReady, DeleteAfter []Name
	OwnedBy                        Name
	Lifecycle                      LifecycleOptions
}

func (e Entry) isSingleton() bool { return e.Nested != nil && e.Nested.Singleton != "" }

// Name is a word that refers to something, with the place where it was written.
type Name struct {
	Text  string
	Place diag.Place
}

// Nested is a composition used within another.
type Nested struct {
	Definition *Definition
	// Spec is an object that may hold expressions, one expression, or nil.
	Spec *expr.Value
	// Singleton is the key under which the whole cluster shares one instance, or empty.
	Singleton string
}

// LifecycleOptions is lifecycle as it was written. Any field may be empty.
type LifecycleOptions struct {
	Creation       policy.Creation
	Management     policy.Management
	Deletion       policy.Deletion
	UnusedEvidence policy.Evidence
	SharedScope    string
}

// InputKind tells the declared inputs apart.
type InputKind string

// The kinds of input.
const (
	OrdinaryInput  InputKind = "ordinary"
	SensitiveInput InputKind = "sensitive"
	ArtifactInput  InputKind = "artifact"
)

// Values lists the kinds of input.
func (InputKind) Values() []InputKind {
	return []InputKind{OrdinaryInput, SensitiveInput, ArtifactInput}
}

// Input is a declared input.
type Input struct {
	Name string    `json:"name"`
	Kind InputKind `json:"kind"`
	// Value is that of an ordinary input. It is never scanned for expressions.
	Value *expr.Value `json:"value,omitempty"`
	// Binding and Version are those of a sensitive input, once it is planned.
	Binding string `json:"binding,omitempty"`
	Version string `json:"version,omitempty"`
	// Requirement is that of an artifact input.
	Requirement *ArtifactRequirement `json:"requirement,omitempty"`
	Place       diag.Place           `json:"-"`
}

// ArtifactRequirement describes something that is built elsewhere, and whose
// outputs are bound after planning.
type ArtifactRequirement struct {
	Kind    string   `json:"kind,omitempty"`
	Outputs []string `json:"outputs"`
	// Descriptor is any literal that tells this requirement from others.
	Descriptor *expr.Value `json:"descriptor,omitempty"`
}

// ProjectionMode says who computes a status field.
type ProjectionMode string

// The projection modes.
const (
	AutoMode       ProjectionMode = "auto"
	NativeMode     ProjectionMode = "native"
	ClientOnlyMode ProjectionMode = "client-only"
	// RelayMode is reserved. Every compiler refuses it.
	RelayMode ProjectionMode = "relay"
)

// Values lists the projection modes.
func (ProjectionMode) Values() []ProjectionMode {
	return []ProjectionMode{AutoMode, NativeMode, ClientOnlyMode, RelayMode}
}

// StatusMode sets the mode of the status fields at or below a path.
type StatusMode struct {
	Path  expr.Path
	Mode  ProjectionMode
	Place diag.Place
}

// Instance is one use of a composition. Its values hold no expressions, and
// any of them, or any leaf, may be unknown, absent or null.
type Instance struct {
	// Name is required. Namespace is "default" if it is absent.
	Name, Namespace     *expr.Value
	Labels, Annotations *expr.Value
	Spec                *expr.Value
	// SecretVersions is an object from the name of a sensitive input to its version.
	SecretVersions *expr.Value
	// Artifacts is an object from the name of an artifact input to its outputs.
	Artifacts *expr.Value
	// ChartSecretsVersion is a text. A new one replaces the values that charts have generated.
	ChartSecretsVersion *expr.Value

	Apply policy.Apply
	// ApplyOverrides is by resource id.
	ApplyOverrides map[string]policy.Apply
	// ApplyUnknown means that Apply or ApplyOverrides is not known yet.
	ApplyUnknown bool
}

// ApplyFor returns the effective apply policy of the resource with an id.
func (in Instance) ApplyFor(id string) policy.Apply {
	return in.ApplyOverrides[id].Over(in.Apply).Effective()
}
