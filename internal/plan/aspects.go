package plan

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
)

func (c *capturing) applyAspects(substitution expr.Substitution) {
	var subjects []aspect.Subject
	for _, node := range c.Nodes {
		if node.Kind == ResourceNode {
			subjects = append(subjects, aspect.Subject{ID: node.ID, Slot: node.Slot, Object: node.Desired})
		}
	}
	var aspects []aspect.Aspect
	inputs := c.inputSubstitution()
	for _, declared := range c.definition.Aspects {
		c.Aspects = append(c.Aspects, declared.Manifest(len(c.Aspects)))
		aspects = append(aspects, mapOperands(declared, func(operand *expr.Value) *expr.Value {
			return c.substitute("", operand, inputs)
		}))
	}
	edited, problems := aspect.Apply(aspects, subjects)
	for _, problem := range problems {
		// The resources that an aspect was meant for may be among the missing.
		if !c.open || problem.Code != diag.AspectMatch && problem.Code != diag.AspectOperation {
			c.report(problem)
		}
	}
	objects := map[string]*expr.Value{}
	for _, subject := range edited {
		objects[subject.ID] = subject.Object
	}
	for i, node := range c.Nodes {
		if object, ok := objects[node.ID]; ok && object != node.Desired {
			// An operand may read the status of a nested composition.
			c.Nodes[i].Desired = object
			c.inlineNode(&c.Nodes[i], substitution)
		}
	}
}

func mapOperands(a aspect.Aspect, change func(*expr.Value) *expr.Value) aspect.Aspect {
	for _, operation := range []**aspect.Operation{&a.Labels, &a.Annotations} {
		if given := *operation; given != nil {
			*operation = &aspect.Operation{Verb: given.Verb, Operand: change(given.Operand)}
		}
	}
	a.Overrides = slices.Clone(a.Overrides)
	for i, override := range a.Overrides {
		a.Overrides[i].Operand = change(override.Operand)
	}
	return a
}
