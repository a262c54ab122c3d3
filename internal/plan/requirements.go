package plan

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// RequirementKind says what a compiler is to make of a requirement.
type RequirementKind string

// The kinds of representation requirement.
const (
	// PrerequisiteRequirement has the inputs id and object.
	PrerequisiteRequirement RequirementKind = "prerequisite"
	// SingletonRequirement has the inputs node and key. The node holds the singleton's plan.
	SingletonRequirement RequirementKind = "singleton-owner"
	// PresentationRequirement has the inputs metadata, for the RGD, and schema, for its spec.schema.
	PresentationRequirement RequirementKind = "presentation"
)

// Values lists the kinds of representation requirement.
func (RequirementKind) Values() []RequirementKind {
	return []RequirementKind{PrerequisiteRequirement, SingletonRequirement, PresentationRequirement}
}

// RequirementVersion is the version of the inputs of each kind of requirement.
const RequirementVersion = 1

// RepresentationRequirement is an input of one compiler that is not an
// application's object. Compilers learn of such things in no other way.
type RepresentationRequirement struct {
	Target    policy.Target   `json:"target"`
	Kind      RequirementKind `json:"kind"`
	Extension string          `json:"extension"`
	Version   int             `json:"version"`
	Inputs    *expr.Value     `json:"inputs"`
}

// Requirements returns the inputs of the requirements of one kind, for a target.
func (g *Graph) Requirements(target policy.Target, kind RequirementKind) []*expr.Value {
	var inputs []*expr.Value
	for _, requirement := range g.RepresentationRequirements {
		if requirement.Target == target && requirement.Kind == kind {
			inputs = append(inputs, requirement.Inputs)
		}
	}
	return inputs
}

func (c *capturing) requirements() []RepresentationRequirement {
	requirements := []RepresentationRequirement{}
	add := func(target policy.Target, kind RequirementKind, inputs map[string]*expr.Value) {
		requirements = append(requirements, RepresentationRequirement{target, kind, "typekro." + string(kind), RequirementVersion, expr.Object(inputs)})
	}
	for _, target := range policy.Direct.Values() {
		for i, id := range objectIDs(c.prerequisites) {
			add(target, PrerequisiteRequirement, map[string]*expr.Value{"id": expr.String(id), "object": c.prerequisites[i]})
		}
		for _, node := range c.Nodes {
			if node.Kind == SingletonNode {
				add(target, SingletonRequirement, map[string]*expr.Value{"node": expr.String(node.ID), "key": expr.String(node.Lifecycle.Instancing.Key)})
			}
		}
	}
	if c.KRO.Metadata != nil || c.KRO.Presentation != nil {
		add(policy.KRO, PresentationRequirement, map[string]*expr.Value{"metadata": c.KRO.Metadata, "schema": c.KRO.Presentation})
	}
	return requirements
}

// addPrerequisites appends objects. One that two nested compositions both bring is kept once.
func (c *capturing) addPrerequisites(objects []*expr.Value) {
	for _, object := range objects {
		object = c.canonical(object)
		identity := policy.IdentityOf(object, "")
		earlier := c.prerequisiteOf[identityKey(identity)]
		switch {
		case object.HasUnknown() && (identity.Kind == "" || identity.APIVersion == "" || identity.Name == nil || identity.Name.IsUnknown() || identity.Namespace.IsUnknown()):
			c.open = true
		case earlier == nil:
			c.prerequisites, c.prerequisiteOf[identityKey(identity)] = append(c.prerequisites, object), object
		case object.HasUnknown() || earlier.HasUnknown():
			c.open = true
		case !earlier.Equal(object):
			c.report(diag.Errorf(diag.DuplicateObject, "two prerequisites are the same %s, with different content", identity.Kind).
				At(object.Place).Fix("Keep one of them."))
		}
	}
}

func (c *capturing) checkPrerequisites() {
	var withoutNamespace []Node
	for i, id := range objectIDs(c.prerequisites) {
		node := objectNode(id, c.prerequisites[i], c.prerequisites[i].Place)
		node.describe()
		node.Identity.Scope, _ = kinds.Scope(node.Identity.GroupKind())
		if node.Identity.Scope == policy.Namespaced && node.Identity.Namespace == nil {
			withoutNamespace = append(withoutNamespace, node)
			continue
		}
		c.checkObject(&node)
	}
	if len(withoutNamespace) > 0 {
		c.report(diag.Errorf(diag.InvalidTemplate, "a prerequisite belongs to no instance, so there is no namespace to fall back on (objects without one: %d)", len(withoutNamespace)).
			On(withoutNamespace[0].ID, "metadata.namespace").At(withoutNamespace[0].Place).
			Fix("Set metadata.namespace on each, or move them to an entry with manifests, whose objects get the instance's namespace."))
	}
	if !c.definition.AllowInlineSecrets {
		own := c.definition.Prerequisites
		for i, id := range objectIDs(own) {
			c.refuseInlineSecret(id, policy.Intent{Desired: own[i], Identity: policy.IdentityOf(own[i], "")})
		}
	}
}
