package policy

import (
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// CapabilityProbe compares the capabilities that a chart was rendered with to a cluster's.
type CapabilityProbe interface {
	// Asks lists the API versions, some with a kind, that the chart tests for and that were not in its capabilities.
	Asks() []string
	// Differs reports whether rendering with the cluster's capabilities gives other objects. A kube_version that the user set is kept.
	Differs(kubeVersion string, served []string) bool
}

// LateRenderer renders, during the apply, the fields of a chart that depend on secrets, on generated values or on
// live data.
type LateRenderer interface {
	// Keys lists the keys that Render gives.
	Keys() []string
	// Render renders the chart with its real secrets.
	Render(LateRequest) (LateResult, diag.List)
}

// LateRequest holds the data for a LateRenderer that is not available during the plan.
type LateRequest struct {
	// Inputs is the planned data of the ChartSecrets Secret, and Stored its data in the cluster.
	Inputs, Stored map[string]string
	// Version is chart_secrets_version.
	Version string
	// NoneGenerated means that the chart was applied before, and generated no values then.
	NoneGenerated bool
	// Live reads an object, and gives nil if there is none. A cluster-scoped kind ignores the namespace.
	Live func(apiVersion, kind, namespace, name string) (map[string]any, error)
}

// LateResult is what a LateRenderer gives.
type LateResult struct {
	// Data is to be added to the chart's Secret.
	Data map[string]string
	// Expiry is that of the generated certificate that expires first, or zero.
	Expiry time.Time
}
