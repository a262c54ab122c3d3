package plan

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
)

// applyAspects edits the nodes, which have been inlined, by the definition's aspects.
func applyAspects(in inliner, definition *Definition, nodes []Node) {
	var subjects []aspect.Subject
	for _, node := range nodes {
		if node.Kind == ResourceNode && !node.isChartState() {
			subjects = append(subjects, aspect.Subject{ID: node.ID, Slot: node.Slot, Object: node.Desired})
		}
	}
	aspects := make([]aspect.Aspect, len(definition.Aspects))
	for i, declared := range definition.Aspects {
		aspects[i] = mapOperands(declared, func(operand *expr.Value) *expr.Value { return in.substitute("", operand, in.ofInputs) })
	}
	edited, problems := aspect.Apply(aspects, subjects)
	for _, problem := range problems {
		// The objects that an aspect was meant for may be among the missing ones.
		if in.hasAllObjects() || problem.Code != diag.AspectMatch && problem.Code != diag.AspectOperation {
			in.report(problem)
		}
	}
	byID := ByID(nodes)
	for _, subject := range edited {
		if node := byID[subject.ID]; node.Desired != subject.Object {
			node.Desired = subject.Object
			in.node(node) // An operand may read the status of a nested composition.
		}
	}
	applyAspectOptions(in, definition.AspectOptions, edited, byID)
}

// applyAspectOptions gives each node the options of the aspects that selected it, in their order.
func applyAspectOptions(in inliner, optionsByAspect map[int]Entry, subjects []aspect.Subject, nodes map[string]*Node) {
	selected := map[int][]string{}
	for _, subject := range subjects {
		for _, index := range subject.Matched {
			selected[index] = append(selected[index], subject.ID)
		}
		for _, index := range subject.Possible {
			// A field can be unknown until the aspect's match is known, but an option cannot.
			_, hasOptions := optionsByAspect[index]
			in.incomplete = in.incomplete || hasOptions
		}
	}
	for _, index := range slices.Sorted(maps.Keys(optionsByAspect)) {
		options := optionsByAspect[index]
		for _, id := range selected[index] {
			setAspectOptions(in, nodes[id], options)
		}
		if len(selected[index]) > 0 && in.hasAllObjects() {
			in.report(checkIgnoredFields(options, selected[index], nodes)...)
		}
	}
}

func setAspectOptions(in inliner, node *Node, options Entry) {
	options.ID = node.ID
	in.report(node.setOptions(options)...)
	if len(options.ReadyWhen)+len(options.FailedWhen) == 0 {
		return // Only conditions hold expressions.
	}
	in.node(node)
	if node.IsCollection() {
		return
	}
	// One condition may serve many objects, so it can name its object as each, as in a collection.
	itself := expr.Substitution{expr.EachRoot: expr.Ident(node.ID).Value()}
	desired := node.Desired
	node.Intent = node.Rewrite(func(value *expr.Value) *expr.Value {
		if value == desired {
			return value
		}
		return in.budget.Substitute(value, itself)
	})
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
