package plan

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// A chart is captured twice. For the composition it is one ChartNode, whose
// expressions are checked, inlined and flattened like any others. For an instance
// those are evaluated, the chart is rendered, and the whole definition is captured
// again with the rendered objects in the node's place.

// DefaultKubeVersion is the version of Kubernetes that charts are told of by default.
const DefaultKubeVersion = "v1.36.0"

// Chart is the body of an entry that renders a Helm chart.
type Chart struct {
	Package ChartPackage
	// Values is a list of objects and YAML texts, or of expressions that give those.
	Values *expr.Value
	// ReleaseName and Namespace are nil for the instance's.
	ReleaseName, Namespace *expr.Value
	KubeVersion            *expr.Value
	APIVersions            *expr.Value
}

// ChartPackage is a chart that has been read. The engine provides it.
type ChartPackage interface {
	Name() string
	Digest() string
	// Render is a pure function. It gives nil after an error.
	Render(ChartRequest) (*RenderedChart, diag.List)
}

// ChartRequest is what a chart is rendered with.
type ChartRequest struct {
	Release policy.Release
	// Values is a list of objects and YAML texts. An expression in an object is one that only the apply can compute.
	// It gives a string, unless it is a call of int() or bool().
	Values      *expr.Value
	KubeVersion string
	// APIVersions are served besides the built-in ones.
	APIVersions []string
	// SecretsID is the id of the node from whose data the fields are read that only the apply can render.
	SecretsID string
	Place     diag.Place
}

// RenderedChart is a chart's objects, in Helm's order.
type RenderedChart struct {
	// CRDs are those of the crds folders.
	CRDs, Objects []*expr.Value
	Hooks         []RenderedHook
	// Late is nil if the plan knows every field.
	Late  *LateFields
	Probe policy.CapabilityProbe
}

// RenderedHook is an install, upgrade or delete hook.
type RenderedHook struct {
	Object *expr.Value
	policy.HelmHook
}

// LateFields describes the fields that only the apply can render.
type LateFields struct {
	// Inputs holds the expressions of the request's values, by a key of the Secret.
	Inputs *expr.Value
	// Digest changes with what the fields are made of, other than secrets.
	Digest   string
	Renderer policy.LateRenderer
}
