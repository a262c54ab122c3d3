// Package kro is what the executor does only on the kro target: it checks and
// writes ResourceGraphDefinitions (RGDs), and follows KRO while that runs an instance.
package kro

import (
	"regexp"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/preflight"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// FieldManager is the one with which KRO applies the children.
const FieldManager = "kro.run/applyset"

// Timeouts bound the waits for KRO, within an operation's own time limit.
type Timeouts struct {
	// KindInstall is for a kind that a graph uses to be served.
	KindInstall time.Duration
	// KindDiscovery is for KRO to see a kind that is served.
	KindDiscovery time.Duration
	// SchemaRefresh is for KRO to accept a graph that this run has found sound. KRO keeps a schema for five minutes.
	SchemaRefresh time.Duration
	// Repair is for the instances of a repaired RGD, as a broken one must not hold up the repair.
	Repair time.Duration
	// Refusal is how long the server must find a child invalid before that ends the wait.
	// For a pass or two, KRO computes a child from the old state of the others.
	Refusal time.Duration
	// ChildUpdate is for a child to follow a singleton. Admission may keep it from ever being as we compute it.
	ChildUpdate time.Duration
	// Status is for KRO to report what we have seen ourselves.
	Status time.Duration
}

// DefaultTimeouts returns the timeouts outside tests.
func DefaultTimeouts() Timeouts {
	return Timeouts{
		KindInstall: 30 * time.Second, KindDiscovery: 10 * time.Second, SchemaRefresh: 6 * time.Minute, Repair: time.Minute,
		Refusal: 8 * time.Second, ChildUpdate: 15 * time.Second, Status: 15 * time.Second,
	}
}

// message recognises one of KRO's failures, which it reports only as the text of a condition.
type message struct {
	pattern *regexp.Regexp
	code    diag.Code
	remedy  string
	// waitingFor is set if KRO may get over the failure by itself.
	waitingFor string
}

var (
	unknownKind = message{
		pattern: regexp.MustCompile(`failed to get (schema|REST mapping) for resource`), code: diag.KindMissing,
		remedy: preflight.InstallKind, waitingFor: "KRO has not found all of its kinds",
	}
	unknownField = message{
		pattern: regexp.MustCompile(`schema not found for field|undefined field`), code: diag.GraphRefused,
		remedy:     "KRO keeps the schema of a kind for five minutes. If the field is new, apply again after that, or restart KRO.",
		waitingFor: "KRO still has an older schema of one of its kinds",
	}
	omitDisabled = message{
		pattern: regexp.MustCompile(`CELOmitFunction`), code: diag.OmitDisabled,
		remedy: "Run KRO with --feature-gates CELOmitFunction=true (in its chart, config.featureGates.CELOmitFunction), or do without omit(). " +
			"HCL needs it only for a top-level field of a custom resource that may be null, such as spec: give that a value in every case.",
	}
	kindTaken = message{
		pattern: regexp.MustCompile(`CRD is owned by another ResourceGraphDefinition|CRD already exists and is not owned by KRO`), code: diag.KindTaken,
		remedy: "Choose another kind, or another group in api_version, or destroy this composition.",
	}
	tooOld = message{
		pattern: regexp.MustCompile(`status field .*references unknown identifiers: \[schema\]`), code: diag.KROVersion, remedy: policy.UpgradeKRO,
	}
	reservedLater = message{
		pattern: regexp.MustCompile(`graphengine"? is a reserved keyword`), code: diag.KROVersion, remedy: "KRO 0.10 and later reserve that id. Choose another.",
	}
	invalidChild = message{pattern: regexp.MustCompile(` is invalid: `)}
)

func (m message) matches(err error) bool { return err != nil && m.pattern.MatchString(err.Error()) }
