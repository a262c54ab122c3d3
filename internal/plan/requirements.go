package plan

import (
	"github.com/typekro/terraform-provider-typekro/internal/expr"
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

// RepresentationRequirement tells the compiler of one target about something that
// it must write besides the nodes, such as a prerequisite or the labels of the RGD.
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

// prerequisites returns those objects, which are the same for both targets.
func (g *Graph) prerequisites() []*expr.Value {
	var objects []*expr.Value
	for _, inputs := range g.Requirements(policy.Direct, PrerequisiteRequirement) {
		objects = append(objects, inputs.Get("object"))
	}
	return objects
}

func requirementsOf(prerequisites []*expr.Value, nodes []Node, kro KROOptions) []RepresentationRequirement {
	requirements := []RepresentationRequirement{}
	add := func(target policy.Target, kind RequirementKind, inputs map[string]*expr.Value) {
		requirements = append(requirements, RepresentationRequirement{target, kind, "typekro." + string(kind), RequirementVersion, expr.Object(inputs)})
	}
	for _, target := range policy.Direct.Values() {
		for i, id := range objectIDs(prerequisites) {
			add(target, PrerequisiteRequirement, map[string]*expr.Value{"id": expr.String(id), "object": prerequisites[i]})
		}
		for _, node := range nodes {
			if node.Kind == SingletonNode {
				add(target, SingletonRequirement, map[string]*expr.Value{"node": expr.String(node.ID), "key": expr.String(node.Lifecycle.Instancing.Key)})
			}
		}
	}
	if kro.Metadata != nil || kro.Presentation != nil {
		add(policy.KRO, PresentationRequirement, map[string]*expr.Value{"metadata": kro.Metadata, "schema": kro.Presentation})
	}
	return requirements
}
