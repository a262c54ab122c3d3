package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
)

var inputNamePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*(_[a-zA-Z0-9]+)*$`)

// declareInputs adds inputs, keeping them in the order of their names. Nested
// compositions share a sensitive or artifact input by declaring it alike.
func (c *capturing) declareInputs(inputs []Input) {
	for _, input := range inputs {
		names := []string{input.Name}
		if input.Requirement != nil {
			names = append(names, input.Requirement.Outputs...)
		}
		for _, name := range names {
			if !inputNamePattern.MatchString(name) || slices.Contains(celKeywords, name) {
				c.report(diag.Errorf(diag.InvalidID, "%q is not a valid name for an input or an output", name).At(input.Place).
					Fix("Use letters, digits and single underscores, starting with a letter, and no keyword of CEL."))
			}
		}
		at, found := slices.BinarySearchFunc(c.Inputs, input.Name, func(i Input, name string) int { return cmp.Compare(i.Name, name) })
		if !found {
			c.Inputs = slices.Insert(c.Inputs, at, input)
		} else if !c.Inputs[at].sameAs(input) {
			c.report(diag.Errorf(diag.InvalidID, "the input %q is declared differently here and in a nested composition", input.Name).
				At(c.Inputs[at].Place).Fix("Declare it alike to share it, or rename one."))
		}
	}
}

func (i Input) sameAs(other Input) bool {
	if i.Kind != other.Kind || !i.Value.Equal(other.Value) {
		return false
	}
	a, b := i.Requirement, other.Requirement
	return a == b || a.Kind == b.Kind && slices.Equal(a.Outputs, b.Outputs) && a.Descriptor.Equal(b.Descriptor)
}

// Variable returns the expression that reads an input, or one of its outputs.
func (i Input) Variable(output ...string) *expr.Value {
	return expr.Ident(expr.InputsRoot).Select(i.Name).Select(output...).Value()
}

// inline replaces ordinary inputs, and the status of flattened compositions,
// by what they stand for. It returns the substitution, for the aspects.
func (c *capturing) inline() expr.Substitution {
	substitution := c.inputSubstitution()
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
	}
	for i, node := range c.Nodes {
		node.Activation = append(c.nestedConditions(node.Inputs()...), node.Activation...)
		c.Nodes[i].Intent = node.Rewrite(func(value *expr.Value) *expr.Value { return c.substitute(node.ID, value, substitution) })
	}
	c.status = c.status.Map(func(field *expr.Value) *expr.Value {
		inlined := c.substitute("", field, substitution)
		if slices.ContainsFunc(inlined.Roots(), func(root string) bool { return c.flattened[root] }) {
			return inlined
		}
		for _, condition := range c.nestedConditions(field) {
			inlined = onlyIf(c.substitute("", condition, substitution), inlined)
		}
		return inlined
	})
	for i, nested := range c.nestedSpecs {
		c.nestedSpecs[i] = nested.rewrite(func(value *expr.Value) *expr.Value { return c.substitute(nested.id, value, substitution) })
	}
	c.placeNestedReadiness(substitution)
	return substitution
}

// nestedConditions returns the include_when of each flattened entry whose
// status the values read. What reads an inactive entry is inactive, even if
// the field that it reads turns out to be a constant.
func (c *capturing) nestedConditions(values ...*expr.Value) []*expr.Value {
	if len(c.nestedStatus) == 0 {
		return nil
	}
	var conditions []*expr.Value
	roots := expr.List(values...).Roots()
	for _, nested := range c.nestedSpecs {
		if c.nestedStatus[nested.id] != nil && slices.Contains(roots, nested.id) {
			conditions = append(conditions, nested.activation...)
		}
	}
	return conditions
}

// onlyIf returns a value that is null unless the condition holds.
func onlyIf(condition, value *expr.Value) *expr.Value {
	test, _ := condition.Term()
	result, _ := value.Term()
	holds := expr.Call(operators.Equals, expr.Call("dyn", test), expr.Const(true))
	return expr.Call(operators.Conditional, holds, expr.Call("dyn", result), expr.Const(nil)).Value().At(value.Place)
}

func (c *capturing) inputSubstitution() expr.Substitution {
	if len(c.Inputs) == 0 {
		return expr.Substitution{}
	}
	values := map[string]*expr.Value{}
	for _, input := range c.Inputs {
		values[input.Name] = input.Variable()
		if input.Kind == OrdinaryInput {
			values[input.Name] = cmp.Or(input.Value, expr.Null())
		}
	}
	return expr.Substitution{expr.InputsRoot: expr.Object(values)}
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
		return leaf.Substitute(substitution)
	})
}
