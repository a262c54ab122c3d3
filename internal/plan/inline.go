package plan

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
)

// inline replaces ordinary inputs, and the status of flattened compositions,
// by what they stand for. It returns the substitution, for the aspects.
func (c *capturing) inline() expr.Substitution {
	substitution, forStatus := c.inputSubstitution(), c.inputSubstitution()
	// One nested spec may read another's status, so these are resolved in order.
	reads := order.Graph{}
	for id, status := range c.nestedStatus {
		reads[id] = slices.DeleteFunc(status.Roots(), func(root string) bool { return c.nestedStatus[root] == nil })
	}
	sorted, loops := reads.Sort(slices.Sorted(maps.Keys(c.nestedStatus)))
	for _, loop := range loops {
		c.report(cycle(loop).At(c.Places["resources"]))
		c.open = true
	}
	for _, id := range sorted {
		substitution[id] = expr.Object(map[string]*expr.Value{"status": c.substitute(id, c.nestedStatus[id], substitution)})
		forStatus[id] = expr.Object(map[string]*expr.Value{"status": c.whileActive(id, forStatus)})
	}
	for i := range c.Nodes {
		c.inlineNode(&c.Nodes[i], substitution)
	}
	c.status = c.substitute("", c.status, forStatus)
	for i, nested := range c.nestedSpecs {
		c.nestedSpecs[i] = nested.rewrite(func(value *expr.Value) *expr.Value { return c.substitute(nested.id, value, substitution) })
	}
	c.placeNestedReadiness(substitution)
	return substitution
}

func (c *capturing) inlineNode(node *Node, substitution expr.Substitution) {
	node.Activation = append(c.nestedConditions(node.Inputs()...), node.Activation...)
	node.Intent = node.Rewrite(func(value *expr.Value) *expr.Value { return c.substitute(node.ID, value, substitution) })
}

// nestedConditions returns the include_when of each flattened entry whose
// status the values read, directly or through that of another. What reads an
// inactive entry is inactive, even if the field that it reads turns out to be a constant.
func (c *capturing) nestedConditions(values ...*expr.Value) []*expr.Value {
	if len(c.nestedActivation) == 0 {
		return nil
	}
	var conditions []*expr.Value
	entered, followed := map[string]bool{}, map[*expr.Value]bool{}
	for pending := expr.List(values...).References(); len(pending) > 0; pending = pending[1:] {
		id, path := pending[0].Root, pending[0].Path
		if !entered[id] {
			entered[id], conditions = true, append(conditions, c.nestedActivation[id]...)
			pending = append(pending, expr.List(c.nestedActivation[id]...).References()...)
		}
		read := c.nestedStatus[id]
		for i := 1; i < len(path) && path[i].Kind == expr.KeyStep && read.Is(expr.ObjectKind); i++ {
			read = read.Get(path[i].Key)
		}
		if !followed[read] {
			followed[read], pending = true, append(pending, read.References()...)
		}
	}
	return conditions
}

// whileActive returns the status of a flattened entry, in which each field is
// missing while the entry is inactive. One that reads the entry's nodes is so by itself.
func (c *capturing) whileActive(id string, substitution expr.Substitution) *expr.Value {
	return c.substitute(id, c.nestedStatus[id], substitution).Map(func(field *expr.Value) *expr.Value {
		if slices.ContainsFunc(field.Roots(), func(root string) bool { return slices.Contains(c.groups[id], root) }) {
			return field
		}
		for _, condition := range c.nestedActivation[id] {
			field = onlyIf(c.substitute(id, condition, substitution), field)
		}
		return field
	})
}

// onlyIf returns a value whose data is missing unless the condition holds.
func onlyIf(condition, value *expr.Value) *expr.Value {
	test, _ := condition.Term()
	if _, optional := condition.Required(); optional {
		test = test.Method("orValue", expr.Const(false))
	}
	result, _ := value.Term()
	key := expr.Call(operators.Conditional, test, expr.Const("active"), expr.Const("inactive"))
	return expr.Call(operators.Index, expr.MapOf(expr.Const("active"), result), key).Value().At(value.Place)
}

// substitute first checks the names that the substitution would make vanish:
// those of the inputs, and the top-level keys of a nested status.
func (c *capturing) substitute(node string, value *expr.Value, substitution expr.Substitution) *expr.Value {
	return value.Map(func(leaf *expr.Value) *expr.Value {
		for _, reference := range leaf.References() {
			depth := 2
			if reference.Root == expr.InputsRoot {
				depth = 1
			}
			parent := substitution[reference.Root]
			for i, step := range reference.Path[:min(depth, len(reference.Path))] {
				if parent.Is(expr.ObjectKind) && step.Kind == expr.KeyStep && parent.Get(step.Key) == nil {
					if !c.open {
						c.report(diag.Errorf(diag.UnknownReference, "%s has no field %q", expr.Reference{Root: reference.Root, Path: reference.Path[:i]}, step.Key).
							On(node, "").At(leaf.Place).Suggest(step.Key, parent.Keys()))
					}
					return expr.UnknownValue()
				}
				parent = parent.Get(step.Key)
			}
		}
		return c.budget.Substitute(leaf, substitution)
	})
}
