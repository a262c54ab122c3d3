package artifact

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The ids of the resources that a compiler adds. No node's id starts with @.
const (
	// InstanceID is the custom resource, on kro.
	InstanceID = "@instance"
	// GraphID is the ResourceGraphDefinition.
	GraphID = "@rgd"
	// GeneratedCRDID is the CRD that KRO makes of it.
	GeneratedCRDID = "@crd"
	// SecretsID is the Secret that pins the sensitive inputs.
	SecretsID = "@secrets"
)

// Role says why a resource is in a plan.
type Role string

// The roles.
const (
	RoleApplication      Role = "application"
	RoleExternal         Role = "external-reference"
	RoleHook             Role = "hook"
	RolePrerequisite     Role = "prerequisite"
	RoleSingletonOwner   Role = "singleton-owner"
	RolePinnedSecrets    Role = "pinned-secrets"
	RoleHoistedNamespace Role = "hoisted-namespace"
	RoleGraph            Role = "resource-graph-definition"
	RoleGeneratedCRD     Role = "generated-crd"
	RoleInstance         Role = "instance"
	RoleGraphChild       Role = "graph-child"
)

// Values lists the roles.
func (Role) Values() []Role {
	return []Role{
		RoleApplication, RoleExternal, RoleHook, RolePrerequisite, RoleSingletonOwner, RolePinnedSecrets,
		RoleHoistedNamespace, RoleGraph, RoleGeneratedCRD, RoleInstance, RoleGraphChild,
	}
}

// Operation says what an executor does with a resource.
type Operation string

// The operations.
const (
	// Write applies Desired under the resource's apply policy.
	Write Operation = "write"
	// Read waits for an object, or lists a selection, that someone else keeps.
	Read Operation = "read"
	// Observe follows an object that KRO writes: its readiness, its data for
	// the status, and its deletion. Desired is what KRO is to make of it.
	Observe Operation = "observe"
	// Require is for the definition side, as an instance's plan lists it: the
	// object must be there, and ready. An RGD must also be the planned graph.
	Require Operation = "require"
	// Pin writes the Secret that holds the sensitive inputs. A value whose
	// version is unchanged is kept, whatever the host now gives for it.
	Pin Operation = "pin"
	// Share makes sure of the instance that Singleton plans, as one of its
	// consumers. To expressions, the resource is {"status": its status}.
	Share Operation = "share"
	// Run runs Hook.
	Run Operation = "run"
)

// Values lists the operations.
func (Operation) Values() []Operation {
	return []Operation{Write, Read, Observe, Require, Pin, Share, Run}
}

// Resource is one node of an artifact plan: an object, a collection of
// objects, a singleton or a hook.
type Resource struct {
	ID        string    `json:"id"`
	Role      Role      `json:"role"`
	Operation Operation `json:"operation"`
	// Identity is that of Desired. A hook has none.
	Identity Identity `json:"identity,omitzero"`
	// Desired is the object. For Read it holds just apiVersion, kind and
	// metadata, with a name or a selector. A namespaced object without a
	// namespace is in the owner's, but a selection without one spans them all.
	Desired *expr.Value `json:"desired,omitempty"`
	// Activation holds the conditions under which the resource exists at all.
	Activation []*expr.Value    `json:"activation,omitempty"`
	Iteration  []expr.Iterator  `json:"iteration,omitempty"`
	Readiness  Readiness        `json:"readiness"`
	Lifecycle  policy.Lifecycle `json:"lifecycle"`
	// Apply is the effective policy of a Write or Pin. KRO's children have none.
	Apply *policy.Apply `json:"applyPolicy,omitempty"`
	// IgnoreFields are written when the object is created, and never again.
	IgnoreFields []expr.Path `json:"ignoreFields,omitempty"`
	// SensitivePaths are the fields that hold a secret or something derived
	// from one. Neither they nor a hash of them may be stored or shown.
	SensitivePaths []expr.Path  `json:"sensitivePaths,omitempty"`
	Hook           *policy.Hook `json:"hook,omitempty"`
	Singleton      *Plan        `json:"singleton,omitempty"`
}

// Identity says which object a resource is, as far as that is known before it runs.
type Identity struct {
	APIVersion string      `json:"apiVersion"`
	Kind       string      `json:"kind"`
	Name       *expr.Value `json:"name,omitempty"`
	Namespace  *expr.Value `json:"namespace,omitempty"`
	// Scope is empty for a kind that is unknown offline. The cluster decides.
	Scope policy.Scope `json:"scope,omitempty"`
}

// GroupVersionKind returns the resource's type.
func (i Identity) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(i.APIVersion, i.Kind)
}

// Readiness holds the two independent tests of an object.
type Readiness struct {
	// Strategy gates ready edges, and the end of an apply.
	Strategy policy.Strategy `json:"strategy,omitzero"`
	// ReadyWhen gates those too, and references. It reads the raw object, with
	// no schema, under the resource's id or, in a collection, as each.
	ReadyWhen []*expr.Value `json:"readyWhen,omitempty"`
}

// Selector returns the label selector of a selection, or nil.
func (r *Resource) Selector() *expr.Value {
	if r.Operation != Read {
		return nil
	}
	return r.Desired.Get("metadata", "selector")
}

// IsCollection reports whether expressions see the resource as a list.
func (r *Resource) IsCollection() bool { return len(r.Iteration) > 0 || r.Selector() != nil }

// Inputs returns the values that decide whether, how often and as what the resource exists.
func (r *Resource) Inputs() []*expr.Value {
	values := append([]*expr.Value{r.Desired}, r.Activation...)
	for _, iterator := range r.Iteration {
		values = append(values, iterator.List)
	}
	return values
}
