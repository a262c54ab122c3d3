package plan

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
)

func (c *capturing) applyAspects(substitution expr.Substitution) {
	var subjects []aspect.Subject
	for _, node := range c.Nodes {
		if node.Kind == ResourceNode && !node.isChartState() {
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
		if !c.open && !c.lacksChartObjects() || problem.Code != diag.AspectMatch && problem.Code != diag.AspectOperation {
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
	c.applyAspectOptions(edited, substitution)
}

// applyAspectOptions gives each node the options of the aspects that selected it, in their order.
func (c *capturing) applyAspectOptions(subjects []aspect.Subject, substitution expr.Substitution) {
	nodes := ByID(c.Nodes)
	selected := map[int][]string{}
	for _, subject := range subjects {
		for _, index := range subject.Matched {
			selected[index] = append(selected[index], subject.ID)
		}
		for _, index := range subject.Possible {
			// An option has no unknown value that could stand in for it.
			_, hasOptions := c.definition.AspectOptions[index]
			c.open = c.open || hasOptions
		}
	}
	for _, index := range slices.Sorted(maps.Keys(c.definition.AspectOptions)) {
		options := c.definition.AspectOptions[index]
		for _, id := range selected[index] {
			c.setOptions(nodes[id], options, substitution)
		}
		if len(selected[index]) > 0 {
			c.checkIgnoredPaths(options, selected[index], nodes)
		}
	}
}

func (c *capturing) setOptions(node *Node, options Entry, substitution expr.Substitution) {
	options.ID = node.ID
	*node = c.withOptions(*node, options)
	if len(options.ReadyWhen)+len(options.FailedWhen) == 0 {
		return // only conditions hold expressions
	}
	c.inlineNode(node, substitution)
	if !node.IsCollection() {
		// One condition may serve many objects, so it can call its own each, as in a collection.
		itself := expr.Substitution{expr.EachRoot: expr.Ident(node.ID).Value()}
		desired := node.Desired
		node.Intent = node.Rewrite(func(value *expr.Value) *expr.Value {
			if value == desired {
				return value
			}
			return c.budget.Substitute(value, itself)
		})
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
