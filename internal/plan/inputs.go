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
// composition's ordinary input. The name of a declared input never contains it.
const nestedInputSeparator = "/"

// inputSet holds a composition's inputs in the order of their names.
type inputSet []Input

// declare adds a composition's own inputs.
func (s *inputSet) declare(inputs []Input) diag.List {
	var problems diag.List
	for _, input := range inputs {
		names := []string{input.Name}
		if input.Requirement != nil {
			names = append(names, input.Requirement.Outputs...)
		}
		for _, name := range names {
			if !inputNamePattern.MatchString(name) || slices.Contains(celKeywords, name) {
				problems.Add(diag.Errorf(diag.InvalidID, "%q is not a valid name for an input or an output", name).At(input.Place).
					Fix("Use letters, digits and single underscores, starting with a letter, and no keyword of CEL."))
			}
		}
		problems.Add(s.add(input)...)
	}
	return problems
}

// inherit adds the inputs of the flattened composition of an entry. An ordinary
// one is already inlined, and is listed only for the digests.
func (s *inputSet) inherit(entryID string, inputs []Input) diag.List {
	var problems diag.List
	for _, input := range inputs {
		if input.Kind == OrdinaryInput {
			input.Name = entryID + nestedInputSeparator + input.Name
		}
		problems.Add(s.add(input)...)
	}
	return problems
}

// add accepts a name twice, as compositions share a sensitive or artifact input by declaring it alike.
func (s *inputSet) add(input Input) diag.List {
	at, found := slices.BinarySearchFunc(*s, input.Name, func(i Input, name string) int { return cmp.Compare(i.Name, name) })
	if !found {
		*s = slices.Insert(*s, at, input)
	} else if earlier := (*s)[at]; !earlier.sameAs(input) {
		return diag.List{diag.Errorf(diag.InvalidID, "the input %q is declared differently here and in a nested composition", input.Name).
			At(earlier.Place).Fix("Declare it alike to share it, or rename one.")}
	}
	return nil
}

// readable returns the inputs that expressions can name.
func (s inputSet) readable() []Input {
	return slices.DeleteFunc(slices.Clone(s), func(input Input) bool { return strings.Contains(input.Name, nestedInputSeparator) })
}

// substitution replaces each ordinary input by its value, and leaves the others as they are.
func (s inputSet) substitution() expr.Substitution {
	values := map[string]*expr.Value{}
	for _, input := range s.readable() {
		if input.Kind == OrdinaryInput {
			values[input.Name] = cmp.Or(input.Value, expr.Null())
		} else {
			values[input.Name] = input.Variable()
		}
	}
	if len(values) == 0 {
		return expr.Substitution{}
	}
	return expr.Substitution{expr.InputsRoot: expr.Object(values)}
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

// InputNames lists the inputs of one kind.
func InputNames(inputs []Input, kind InputKind) []string {
	var names []string
	for _, input := range inputs {
		if input.Kind == kind {
			names = append(names, input.Name)
		}
	}
	return names
}
