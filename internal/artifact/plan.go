// Package artifact holds what a compiler hands to an executor, and what an
// executor leaves in the cluster. It is data alone: both targets are run from
// the same kind of plan.
package artifact

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// PlanVersion is the format version of an artifact plan.
const PlanVersion = 1

// Plan is the whole deployable form of one instance, or of the shared objects
// of one composition, for one target.
type Plan struct {
	Version  int      `json:"version"`
	Compiler Compiler `json:"compiler"`
	Owner    Owner    `json:"owner"`
	Digests
	// GraphDigest, on kro, identifies the RGD's graph. The RGD carries it in
	// GraphAnnotation, and an instance that runs the graph at GraphStatusPath.
	GraphDigest string `json:"graphDigest,omitempty"`
	// ExternalGraph says that another tool wrote the RGD. Neither it nor its
	// instances then carry GraphDigest, which is its ExternalGraphDigest.
	ExternalGraph bool     `json:"externalGraph,omitempty"`
	Bindings      Bindings `json:"bindings"`
	// Arguments are for the inventory alone. They enter no digest, as Bindings has all that they say.
	Arguments Arguments `json:"-"`
	// ImmutableSpec, on direct, has a digest for each spec field that is marked
	// immutable and is set. On kro the API server keeps such fields.
	ImmutableSpec map[string]string `json:"immutableSpec,omitempty"`
	// Resources are in an order in which they can be written.
	Resources []Resource    `json:"resources"`
	Edges     []policy.Edge `json:"edges"`
	// Status has a projection for each leaf of the status.
	Status               []Projection        `json:"status"`
	RequiredCapabilities []policy.Capability `json:"requiredCapabilities"`
	Diagnostics          diag.List           `json:"diagnostics"`
	// Entries lists the resources of each entry, if charts make that differ from one instance to the next.
	Entries map[string][]string `json:"-"`
}

// Compiler identifies what made a plan.
type Compiler struct {
	Target  policy.Target `json:"target"`
	Version int           `json:"version"`
}

// Digests tell what was declared, who declared it, and what is deployed. Each
// is empty while a value that it covers is unknown.
type Digests struct {
	SemanticContent  string `json:"semanticContentDigest"`
	PlanIdentity     string `json:"planIdentityDigest"`
	CompiledArtifact string `json:"compiledArtifactDigest"`
}

// Projection says where one field of the status comes from.
type Projection struct {
	// Path is made of keys alone.
	Path expr.Path `json:"path"`
	// Value computes the field. The field is null if its data is missing, or if
	// it comes to read a resource that is inactive.
	Value *expr.Value `json:"value"`
	// Persisted means that KRO computes the field, so that it is read at Path
	// in the status of the resource InstanceID.
	Persisted bool `json:"persisted"`
}

// Resource returns the resource with the id.
func (p *Plan) Resource(id string) (*Resource, bool) {
	for i := range p.Resources {
		if p.Resources[i].ID == id {
			return &p.Resources[i], true
		}
	}
	return nil, false
}

// Known reports whether the plan holds no unknown value, and so can be run.
func (p *Plan) Known() bool { return p.CompiledArtifact != "" }

// Needs lists the capabilities that the plan requires, those of its singletons too.
func (p *Plan) Needs() []policy.Capability {
	needs := slices.Clone(p.RequiredCapabilities)
	for _, resource := range p.Resources {
		if resource.Singleton == nil {
			continue
		}
		for _, need := range resource.Singleton.Needs() {
			need.Node = SingletonKey(resource.ID, need.Node)
			needs = append(needs, need)
		}
	}
	return needs
}

// SingletonKey names a resource of a singleton, as its consumer sees it.
func SingletonKey(singleton, id string) string { return singleton + "/" + id }
