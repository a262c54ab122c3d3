// Package policy is the vocabulary that plans and artifact plans share:
// targets, lifecycles, apply policies, edges and capabilities.
package policy

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Enum is a string type with a closed set of values.
type Enum[T any] interface {
	~string
	// Values lists the set.
	Values() []T
}

// Valid reports whether value is one of its type's values.
func Valid[T Enum[T]](value T) bool {
	return slices.Contains(value.Values(), value)
}

// Names lists the values of T as users write them.
func Names[T Enum[T]]() []string {
	var zero T
	var names []string
	for _, value := range zero.Values() {
		names = append(names, string(value))
	}
	return names
}

// Target says who applies a composition's objects.
type Target string

// The targets.
const (
	Direct Target = "direct"
	KRO    Target = "kro"
)

// Values lists the targets.
func (Target) Values() []Target { return []Target{Direct, KRO} }

// Host is the program that runs an artifact plan.
type Host string

// The hosts. Terraform stands for OpenTofu too.
const (
	Terraform  Host = "terraform"
	Standalone Host = "standalone"
)

// Values lists the hosts.
func (Host) Values() []Host { return []Host{Terraform, Standalone} }

// Scope says whether objects of a kind live in a namespace.
type Scope string

// The scopes.
const (
	Namespaced Scope = "namespaced"
	Cluster    Scope = "cluster"
)

// Values lists the scopes.
func (Scope) Values() []Scope { return []Scope{Namespaced, Cluster} }

// Hook is a command that the standalone host runs, without a shell.
type Hook struct {
	Command []string `json:"command"`
	// SatisfiedExternally says that something else does the hook's work, so
	// that hosts and output forms that cannot run it may leave it out.
	SatisfiedExternally bool `json:"satisfiedExternally,omitempty"`
}

// SingletonNamespace holds the one instance of each singleton.
const SingletonNamespace = "typekro-singletons"

// MaxCollection is the most items that a collection may have on a target.
func MaxCollection(target Target) int {
	if target == KRO {
		return 1_000
	}
	return 10_000
}

// Setting is how a diagnostic tells the user to choose the target.
func (t Target) Setting() diag.Text { return diag.Setting("target", string(t)) }

// SecretValues is how a diagnostic tells the user where the values of sensitive inputs go.
var SecretValues = diag.Text{Provider: "in secrets_wo", CLI: "with --secret-file NAME=FILE or --secret-env NAME=VARIABLE"}
