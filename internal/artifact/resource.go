package artifact

import (
	"strings"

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
	// PublicationID is the ConfigMap that holds a published composition.
	PublicationID = "@published"
)

// IsGraphID reports whether an id is that of a composition's RGD, or of the RGD of one of its singletons.
func IsGraphID(id string) bool {
	_, within, _ := strings.Cut(id, SingletonKey("", ""))
	return id == GraphID || strings.HasPrefix(id, "@") && "@"+within == GraphID
}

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
	RolePublication      Role = "publication"
)

// Values lists the roles.
func (Role) Values() []Role {
	return []Role{
		RoleApplication, RoleExternal, RoleHook, RolePrerequisite, RoleSingletonOwner, RolePinnedSecrets,
		RoleHoistedNamespace, RoleGraph, RoleGeneratedCRD, RoleInstance, RoleGraphChild, RolePublication,
	}
}

// IsPreviewed reports whether a plan shows the objects of a role. The generated CRD only goes with its RGD.
func (r Role) IsPreviewed() bool { return r != RoleGeneratedCRD }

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
	// Require is for a composition's shared objects, as an instance's plan lists them: the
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
	// Prepare computes the object of a chart's hook, which is written only when that hook runs.
	Prepare Operation = "prepare"
)

// Values lists the operations.
func (Operation) Values() []Operation {
	return []Operation{Write, Read, Observe, Require, Pin, Share, Run, Prepare}
}

// Resource is one node of an artifact plan: an object, a collection of
// objects, a singleton or a hook.
type Resource struct {
	ID        string    `json:"id"`
	Role      Role      `json:"role"`
	Operation Operation `json:"operation"`
	policy.Intent
	// Apply is the effective policy of a Write or Pin. KRO's children have none.
	Apply     *policy.Apply `json:"applyPolicy,omitempty"`
	Hook      *policy.Hook  `json:"hook,omitempty"`
	Singleton *Plan         `json:"singleton,omitempty"`
}

// Writes reports whether an executor writes the resource's objects.
func (r Resource) Writes() bool { return r.Operation == Write || r.Operation == Pin }
