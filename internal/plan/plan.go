package plan

import (
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The format versions.
const (
	PlanVersion       = 1
	InspectionVersion = 1
	SchemaIRVersion   = 1
)

// Plan is the desired state of one instance, for any target. It binds the
// spec without folding it into the nodes, which stay those of the composition.
type Plan struct {
	Version     int                 `json:"version"`
	Composition CompositionIdentity `json:"composition"`
	Instance    InstanceIdentity    `json:"instance"`
	// Spec has its defaults.
	Spec *expr.Value `json:"spec"`
	Graph
	Inputs               []Input             `json:"inputs"`
	RequiredCapabilities []policy.Capability `json:"requiredCapabilities"`
	Durability           Durability          `json:"durability"`
	Digests
	Diagnostics diag.List `json:"diagnostics"`

	Options CompilerOptions `json:"-"`
	// Entries takes the place of the composition's if there are charts, and is nil otherwise.
	Entries map[string][]string `json:"-"`
}

// InstanceIdentity is what schema.metadata holds.
type InstanceIdentity struct {
	Name *expr.Value `json:"name"`
	// Namespace is nil for a cluster-scoped instance.
	Namespace   *expr.Value `json:"namespace,omitempty"`
	Labels      *expr.Value `json:"labels"`
	Annotations *expr.Value `json:"annotations"`
}

// Durability says whether a plan may be cached, or cited as provenance.
type Durability struct {
	CacheEligible      bool      `json:"cacheEligible"`
	ProvenanceEligible bool      `json:"provenanceEligible"`
	Reasons            diag.List `json:"reasons"`
}

// SchemaIR is a schema as OpenAPI v3 and, for a spec, as its author wrote it.
type SchemaIR struct {
	Version      int                    `json:"version"`
	OpenAPI      *extv1.JSONSchemaProps `json:"openAPIV3Schema"`
	SimpleSchema *expr.Value            `json:"simpleSchema,omitempty"`
	Types        *expr.Value            `json:"types,omitempty"`
}

func specIR(definition *Definition, schema *specschema.Schema) SchemaIR {
	spec := SchemaIR{Version: SchemaIRVersion, OpenAPI: schema.OpenAPI, SimpleSchema: orEmptyObject(definition.Schema)}
	if len(definition.Types.Keys()) > 0 {
		spec.Types = definition.Types
	}
	return spec
}

// Schemas holds the spec's schema, and the digest of each schema.
type Schemas struct {
	// IRVersion is that of the JSON of values and expressions.
	IRVersion             int      `json:"irVersion"`
	Spec                  SchemaIR `json:"spec"`
	SpecDigest            string   `json:"specDigest"`
	PersistedStatusDigest string   `json:"persistedStatusDigest"`
	HydratedStatusDigest  string   `json:"hydratedStatusDigest"`
}

// Inspection is what a composition takes, gives and may need, with no instance.
type Inspection struct {
	Version               int                 `json:"version"`
	Composition           CompositionIdentity `json:"composition"`
	SpecSchema            SchemaIR            `json:"specSchema"`
	Status                StatusContract      `json:"status"`
	Inputs                []Input             `json:"inputs"`
	PotentialCapabilities []policy.Capability `json:"potentialCapabilities"`
	Diagnostics           diag.List           `json:"diagnostics"`
}

// Inspect describes the composition. It returns false while a leaf is unknown.
func (c *Composition) Inspect() (Inspection, bool) {
	return Inspection{InspectionVersion, c.Identity, c.Schemas.Spec, c.Status, c.Inputs, c.Capabilities, c.notes}, c.Digest != ""
}

// Known reports whether the plan holds no unknown value, and so has its digests.
func (p *Plan) Known() bool { return p.PlanIdentity != "" }

// Object returns the instance as expressions read it, under schema.
func (p *Plan) Object() *expr.Value {
	return expr.Object(map[string]*expr.Value{
		"apiVersion": expr.String(p.Composition.APIVersion),
		"kind":       expr.String(p.Composition.Kind),
		"metadata": expr.Object(map[string]*expr.Value{
			"name": p.Instance.Name, "namespace": p.Instance.Namespace, "labels": p.Instance.Labels, "annotations": p.Instance.Annotations,
		}),
		"spec": p.Spec,
	})
}

// scope returns what is known of schema before the instance exists.
func (p *Plan) scope() (expr.Scope, error) {
	schema, err := expr.InstanceSchema(p.Schemas.Spec.OpenAPI, true)
	instance, _ := p.Object().JSON().(map[string]any)
	for field, symbolic := range expr.StoredMetadata() {
		instance = expr.Keys("metadata", field).Set(instance, symbolic)
	}
	return expr.Scope{expr.InstanceRoot: {Data: instance, Schema: schema}}, err
}
