package hclexpr

import (
	"fmt"
	"slices"
	"strings"

	celgo "github.com/google/cel-go/cel"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// celScope holds the CEL variables that are visible to a term.
type celScope struct {
	// checker is nil while no type is known.
	checker *expr.Checker
	// types holds schema, inputs and the ids.
	types expr.Types
	// iterators holds the variables of the current entry's for_each.
	iterators map[string]iterator
	// bound lists the variables of the enclosing macros and cel.bind calls.
	bound []string
}

// iterator is a variable of an entry, with the type that KRO gives it.
type iterator struct {
	typ     typ
	celType *celgo.Type
}

// reservedInCEL lists CEL's keywords, and the names of its types and function namespaces.
var reservedInCEL = strings.Fields(`true false null in as break const continue else for function if import let loop package
	namespace return var void while base64 cel hash ip json lists optional random runtime strings
	bool bytes double dyn int list map string type uint`)

// newVariable returns a new CEL variable, as near to name as it can be without
// hiding another. It is in scope until release is called.
func (c *celScope) newVariable(name string) (variable *expr.Term, release func()) {
	name = strings.ReplaceAll(name, "-", "_")
	if !isIdentifier(name) {
		name = "v"
	}
	free := name
	for n := 2; c.isTaken(free); n++ {
		free = fmt.Sprint(name, n)
	}
	outer := c.bound
	c.bound = append(slices.Clip(outer), free)
	return expr.Ident(free), func() { c.bound = outer }
}

func (c *celScope) isTaken(name string) bool {
	return c.isInner(name) || c.types[name] != nil || slices.Contains(reservedInCEL, name)
}

// isInner reports whether name is an iterator or a bound variable, which a local cannot see.
func (c *celScope) isInner(name string) bool {
	_, isIterator := c.iterators[name]
	return isIterator || slices.Contains(c.bound, name)
}

// declaredType returns the static type of the variable name, whose CEL type is t.
func (c *celScope) declaredType(t *celgo.Type, name string) typ {
	switch {
	case t == nil || c.checker == nil:
		return typ{live: true}
	case t.Kind() == celgo.ListKind:
		return listOf(c.declaredType(t.Parameters()[0], name+"[*]"))
	default:
		return declared(c.checker.Declared(t), name, name != expr.InstanceRoot)
	}
}

// checkedType returns the type that KRO gives a term, or dyn if that is not known.
func (c *celScope) checkedType(t *expr.Term) *celgo.Type {
	if c.checker == nil {
		return celgo.DynType
	}
	e, types := expr.NewExpression(t), expr.Types{}
	for _, reference := range e.References() {
		types[reference.Root] = c.types[reference.Root]
		if it, ok := c.iterators[reference.Root]; ok {
			types[reference.Root] = it.celType
		}
	}
	if celType, err := c.checker.TypeOf(e, types); err == nil {
		return celType
	}
	return celgo.DynType
}
