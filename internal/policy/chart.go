package policy

import (
	"slices"
	"strings"
)

// ChartPart is the role that a node has in the chart that it comes from.
type ChartPart string

// The parts of a chart.
const (
	// ChartObject is an object of the release, and ChartCRD one that defines a kind.
	ChartObject ChartPart = "object"
	ChartCRD    ChartPart = "crd"
	// ChartHookObject exists only when its hook runs.
	ChartHookObject ChartPart = "hook"
	// ChartSecrets is the Secret that pins the generated values, and holds the fields that only an apply can render.
	ChartSecrets ChartPart = "secrets"
	// ChartPreHooks is the step that runs the pre-install or pre-upgrade hooks.
	ChartPreHooks ChartPart = "pre-hooks"
	// ChartRecord is the Secret that records which rendering the hooks last ran for. It also holds the delete hooks.
	ChartRecord ChartPart = "record"
)

// Values lists the parts of a chart.
func (ChartPart) Values() []ChartPart {
	return []ChartPart{ChartObject, ChartCRD, ChartHookObject, ChartSecrets, ChartPreHooks, ChartRecord}
}

// ChartCRDScope is the shared_scope of every chart's CRDs, so that two charts can bring the same one.
const ChartCRDScope = "chart-crds"

// The names of a chart's two Secrets end in these.
const (
	ChartSecretsSuffix = ".typekro-secrets"
	ChartRecordSuffix  = ".typekro-hooks"
)

// The annotations of a chart's ChartSecrets Secret. Its data is masked in the preview, so these make a change to
// that data visible.
const (
	ChartSecretsVersionAnnotation = "charts.typekro.io/secrets-version"
	ChartFieldsAnnotation         = "charts.typekro.io/fields"
)

// ChartObjectsAnnotation holds a digest of the names of a chart's objects, so that the preview of the ChartRecord
// also changes when an object is only removed.
const ChartObjectsAnnotation = "charts.typekro.io/objects"

// Helm's annotations for a hook, and for an object that is to be kept.
const (
	HelmHookAnnotation           = "helm.sh/hook"
	HelmResourcePolicyAnnotation = "helm.sh/resource-policy"
)

// IsKeptByHelm reports whether a value of HelmResourcePolicyAnnotation says to keep the object.
func IsKeptByHelm(value string) bool { return strings.EqualFold(strings.TrimSpace(value), "keep") }

// Release is one use of a chart.
type Release struct {
	Chart     string `json:"chart"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// ID is NAMESPACE/NAME, by which Helm knows a release.
func (r Release) ID() string { return r.Namespace + "/" + r.Name }

// ChartMember says which release a node belongs to, and its role there.
type ChartMember struct {
	Release Release   `json:"release"`
	Part    ChartPart `json:"part"`
	// Hook is set for a ChartHookObject.
	Hook *HelmHook `json:"hook,omitempty"`
	// Renderer is set for ChartSecrets. It is never serialized.
	Renderer LateRenderer `json:"-"`
	// Probe is nil unless the chart reads the cluster's capabilities.
	Probe CapabilityProbe `json:"-"`
}

// Is reports whether a node is one of the parts of a chart. It is safe on nil.
func (m *ChartMember) Is(parts ...ChartPart) bool { return m != nil && slices.Contains(parts, m.Part) }
