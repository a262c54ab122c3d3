package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

var inputNamePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*(_[a-zA-Z0-9]+)*$`)

// nestedInputSeparator joins the id of an entry to the name of its
// composition's ordinary input. No name of the author's has one.
const nestedInputSeparator = "/"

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
		c.addInput(input)
	}
}

// inheritInputs takes over the inputs of a flattened composition. An ordinary
// one is already inlined, and is listed only for the digests.
func (c *capturing) inheritInputs(id string, inputs []Input) {
	for _, input := range inputs {
		if input.Kind == OrdinaryInput {
			input.Name = id + nestedInputSeparator + input.Name
		}
		c.addInput(input)
	}
}

// addInput keeps the inputs in the order of their names. Compositions share a
// sensitive or artifact input by declaring it alike.
func (c *capturing) addInput(input Input) {
	at, found := slices.BinarySearchFunc(c.Inputs, input.Name, func(i Input, name string) int { return cmp.Compare(i.Name, name) })
	if !found {
		c.Inputs = slices.Insert(c.Inputs, at, input)
	} else if !c.Inputs[at].sameAs(input) {
		c.report(diag.Errorf(diag.InvalidID, "the input %q is declared differently here and in a nested composition", input.Name).
			At(c.Inputs[at].Place).Fix("Declare it alike to share it, or rename one."))
		return
	}
	if !strings.Contains(input.Name, nestedInputSeparator) {
		c.readable[input.Name] = input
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

func (c *capturing) inputSubstitution() expr.Substitution {
	if len(c.readable) == 0 {
		return expr.Substitution{}
	}
	values := map[string]*expr.Value{}
	for name, input := range c.readable {
		if input.Kind == OrdinaryInput {
			values[name] = cmp.Or(input.Value, expr.Null())
		} else {
			values[name] = input.Variable()
		}
	}
	return expr.Substitution{expr.InputsRoot: expr.Object(values)}
}
