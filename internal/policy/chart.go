package policy

import (
	"slices"
	"strings"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// ChartPart says what a node is to the chart that it comes from.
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
	// ChartRecord is the Secret that says for which result the hooks have run, and holds the delete hooks.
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

// The annotations of a chart's secrets. Both make the preview change with what is hidden in it.
const (
	ChartSecretsVersionAnnotation = "charts.typekro.io/secrets-version"
	ChartFieldsAnnotation         = "charts.typekro.io/fields"
)

// ChartObjectsAnnotation is a digest of the names of a chart's objects. It changes the record's preview when one only leaves.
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

// ChartMember ties a node to its release.
type ChartMember struct {
	Release Release   `json:"release"`
	Part    ChartPart `json:"part"`
	// Hook is set for a ChartHookObject.
	Hook *HelmHook `json:"hook,omitempty"`
	// Renderer is set for ChartSecrets. No document holds it.
	Renderer LateRenderer `json:"-"`
	// Probe is nil unless the chart reads the cluster's capabilities.
	Probe CapabilityProbe `json:"-"`
}

// CapabilityProbe compares the capabilities that a chart was rendered with to a cluster's.
type CapabilityProbe interface {
	// Asks lists the API versions, some with a kind, that the chart tests for and was not told of.
	Asks() []string
	// Differs reports whether the cluster would give other objects. A version that the user has set is kept.
	Differs(kubeVersion string, served []string) bool
}

// Is reports whether a node is one of the parts of a chart. It is safe on nil.
func (m *ChartMember) Is(parts ...ChartPart) bool { return m != nil && slices.Contains(parts, m.Part) }

// HookEvent is a moment at which Helm runs hooks.
type HookEvent string

// The events whose hooks are run.
const (
	PreInstall  HookEvent = "pre-install"
	PostInstall HookEvent = "post-install"
	PreUpgrade  HookEvent = "pre-upgrade"
	PostUpgrade HookEvent = "post-upgrade"
	PreDelete   HookEvent = "pre-delete"
	PostDelete  HookEvent = "post-delete"
)

// String implements fmt.Stringer.
func (e HookEvent) String() string { return string(e) }

// IsUpgrade reports whether the event is part of an upgrade.
func (e HookEvent) IsUpgrade() bool { return e == PreUpgrade || e == PostUpgrade }

// IsDelete reports whether the event is part of an uninstall.
func (e HookEvent) IsDelete() bool { return e == PreDelete || e == PostDelete }

// PrecedesWrites reports whether the event comes before the chart's objects are written.
func (e HookEvent) PrecedesWrites() bool { return e == PreInstall || e == PreUpgrade }

// HelmHook is what the annotations of a hook say, in Helm's words.
type HelmHook struct {
	Events         []HookEvent `json:"events"`
	DeletePolicies []string    `json:"deletePolicies,omitempty"`
	// Position orders the hooks of a chart: by weight, name and kind.
	Position int `json:"position"`
}

// LateRenderer renders the fields of a chart that depend on secrets, on generated values or on live data.
type LateRenderer interface {
	// Keys lists the keys that Render gives.
	Keys() []string
	// Render renders the chart with its real secrets.
	Render(LateRequest) (LateResult, diag.List)
}

// LateResult is what a LateRenderer gives.
type LateResult struct {
	// Data is to be added to the chart's Secret.
	Data map[string]string
	// Expiry is that of the generated certificate that expires first, or zero.
	Expiry time.Time
}

// LateRequest is what an apply knows, and a plan does not.
type LateRequest struct {
	// Inputs is the Secret's data as the plan describes it, and Stored as the cluster has it.
	Inputs, Stored map[string]string
	// Version is chart_secrets_version.
	Version string
	// NoneGenerated says that the instance has written the chart's objects before, when it generated no values.
	NoneGenerated bool
	// Live reads an object, and gives nil if there is none. A cluster-scoped kind ignores the namespace.
	Live func(apiVersion, kind, namespace, name string) (map[string]any, error)
}
