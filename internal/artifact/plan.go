// Package artifact holds what a compiler hands to an executor, and what an
// executor leaves in the cluster. It is data alone: both targets are run from
// the same kind of plan.
package artifact

import (
	"fmt"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// PlanVersion is the format version of an artifact plan.
const PlanVersion = 1

// Plan is the whole deployable form of one instance, or of the definition side
// of one composition, for one target.
type Plan struct {
	Version  int      `json:"version"`
	Compiler Compiler `json:"compiler"`
	Owner    Owner    `json:"owner"`
	Digests
	// GraphDigest, on kro, identifies the RGD's graph. The RGD carries it in
	// GraphAnnotation, and an instance that runs the graph at GraphStatusPath.
	GraphDigest string   `json:"graphDigest,omitempty"`
	Bindings    Bindings `json:"bindings"`
	// Resources are in an order in which they can be written.
	Resources []Resource    `json:"resources"`
	Edges     []policy.Edge `json:"edges"`
	// Status has a projection for each leaf of the status.
	Status               []Projection        `json:"status"`
	RequiredCapabilities []policy.Capability `json:"requiredCapabilities"`
	Diagnostics          diag.List           `json:"diagnostics"`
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

// Bindings are what a plan's expressions read besides live objects.
type Bindings struct {
	// Instance is the variable schema: apiVersion, kind, metadata and the
	// defaulted spec. It lacks what only a stored instance has, such as its uid.
	Instance   *expr.Value            `json:"instance,omitempty"`
	SpecSchema *extv1.JSONSchemaProps `json:"specSchema,omitempty"`
	// Artifacts holds the outputs of the artifact inputs, by input and output.
	Artifacts *expr.Value `json:"artifacts,omitempty"`
	// Secrets names the sensitive inputs. Their values are never in a plan.
	Secrets []SecretBinding `json:"secrets,omitempty"`
}

// SecretBinding is a sensitive input.
type SecretBinding struct {
	Name    string `json:"binding"`
	Version string `json:"version,omitempty"`
}

// Scope returns the variables schema and inputs. The metadata are added to the
// instance's own, and a sensitive input that secrets lacks is expr.Masked.
func (b Bindings) Scope(metadata map[string]any, secrets map[string]string) (expr.Scope, error) {
	inputs, _ := b.Artifacts.JSON().(map[string]any)
	for _, binding := range b.Secrets {
		var value any = expr.Masked{}
		if secret, ok := secrets[binding.Name]; ok {
			value = secret
		}
		inputs = expr.Keys(binding.Name).Set(inputs, value)
	}
	scope := expr.Scope{expr.InputsRoot: {Data: inputs}}
	instance, ok := b.Instance.JSON().(map[string]any)
	if !ok {
		return scope, nil
	}
	for key, value := range metadata {
		instance = expr.Keys("metadata", key).Set(instance, value)
	}
	schema, err := expr.InstanceSchema(b.SpecSchema, true)
	if err != nil {
		return nil, fmt.Errorf("reading the spec's schema: %w", err)
	}
	scope[expr.InstanceRoot] = expr.Variable{Data: instance, Schema: schema}
	return scope, nil
}

// Only returns just the bindings that the references read.
func (b Bindings) Only(references []expr.Reference) Bindings {
	prune := func(value *expr.Value, root string) *expr.Value {
		tree, _ := value.JSON().(map[string]any)
		return expr.FromJSON(expr.Prune(tree, root, references))
	}
	return Bindings{
		Instance: prune(b.Instance, expr.InstanceRoot), SpecSchema: b.SpecSchema,
		Artifacts: prune(b.Artifacts, expr.InputsRoot), Secrets: b.Secrets,
	}
}

// Projection says where one field of the status comes from.
type Projection struct {
	// Path is made of keys alone.
	Path expr.Path `json:"path"`
	// Value computes the field. The field is null if its data is missing, or if
	// it names a resource that is inactive.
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
