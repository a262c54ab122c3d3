package plan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Composition is a Definition that has been checked, flattened and ordered.
// It is never modified, and is safe for concurrent use.
type Composition struct {
	Identity CompositionIdentity
	Graph
	// Inputs are in the order of their names, those of nested compositions too.
	Inputs []Input
	// Capabilities are those that any instance may need.
	Capabilities []policy.Capability
	// Entries lists the nodes of each entry that is not simply the node of its own id.
	Entries map[string][]string
	// Digest covers the graph and the inputs. It is empty while a leaf is unknown.
	Digest string

	CompilerOptions
	// Places says where each top-level argument was written.
	Places map[string]diag.Place

	// definition is kept if there are charts, as it is captured again for each instance.
	definition *Definition
	schema     *specschema.Schema
	// nestedSpecs are checked for each instance, as no API server will see them.
	nestedSpecs []nestedSpec
	// notes are the warnings and information of the capture, as the JSON documents hold them.
	notes diag.List
	// customSchemas has a key for each custom kind in use. The schema is nil unless crds has it.
	customSchemas KindSchemas
}

// CompilerOptions are the settings that only a compiler reads. They are no part
// of a plan's JSON or of its digests.
type CompilerOptions struct {
	Target policy.Target
	KRO    KROOptions
	// Apply is the policy for the composition's shared objects.
	Apply policy.Apply
}

// Graph is the part of a plan that every instance of a composition shares.
type Graph struct {
	Schemas Schemas        `json:"schemas"`
	Status  StatusContract `json:"status"`
	// Nodes are in an order in which they can be written.
	Nodes []Node        `json:"nodes"`
	Edges []policy.Edge `json:"edges"`
	// Outputs holds the status, by its top-level keys.
	Outputs                    map[string]*expr.Value      `json:"outputs"`
	Aspects                    []aspect.ManifestEntry      `json:"aspects"`
	RepresentationRequirements []RepresentationRequirement `json:"representationRequirements"`
	Provenance                 Provenance                  `json:"provenance"`
}

// Stability says whether a composition's identity can be relied on.
type Stability string

// The stabilities.
const (
	Stable          Stability = "stable"
	PreviewUnstable Stability = "preview-unstable"
)

// Values lists the stabilities.
func (Stability) Values() []Stability { return []Stability{Stable, PreviewUnstable} }

// CompositionIdentity says who declared a plan.
type CompositionIdentity struct {
	Name       string       `json:"name"`
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Scope      policy.Scope `json:"scope"`
	Stability  Stability    `json:"stability"`
	// Revision is that of a stable composition.
	Revision Revision `json:"revision,omitzero"`
	// DiagnosticSourceDigest tells unstable compositions apart. It is never a revision.
	DiagnosticSourceDigest string `json:"diagnosticSourceDigest,omitempty"`
}

func identityOf(d *Definition) CompositionIdentity {
	identity := CompositionIdentity{Name: d.Name, APIVersion: d.APIVersion, Kind: d.Kind, Scope: d.Scope, Stability: PreviewUnstable}
	if d.Revision != "" {
		identity.Stability, identity.Revision = Stable, Revision{Kind: "version", Value: d.Revision}
	}
	return identity
}

// Revision is the author's label for a composition.
type Revision struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

// GroupVersionKind returns the type of the composition's instances.
func (i CompositionIdentity) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(i.APIVersion, i.Kind)
}

// RequireRevision refuses a composition that is only fit for a preview.
func (c *Composition) RequireRevision() diag.List {
	if c.Identity.Stability == Stable {
		return nil
	}
	return diag.List{diag.Errorf(diag.UnstableIdentity, "the composition %q has no revision, so it can be previewed but not deployed", c.Identity.Name).
		At(c.Places["name"]).Fix("Give it one, such as %s. It is only a label: later edits take effect without a new revision.", diag.Setting("revision", "1"))}
}
