package hclexpr

import "github.com/typekro/terraform-provider-typekro/internal/expr"

// comprehension is the head of a CEL macro: a list, and the variables for its
// items and, if they are read, their positions.
type comprehension struct{ list, position, item *expr.Term }

func (c comprehension) macro(name string, args ...*expr.Term) *expr.Term {
	if c.position == nil {
		return c.list.Method(name, append([]*expr.Term{c.item}, args...)...)
	}
	return c.list.Method(name, append([]*expr.Term{c.position, c.item}, args...)...)
}

// collect returns the list of the results for the items that pass the test.
func (c comprehension) collect(test, result *expr.Term) *expr.Term {
	switch {
	case c.position != nil && test.Const == true:
		return c.macro("transformList", result)
	case c.position != nil:
		return c.macro("transformList", test, result)
	case test.Const == true:
		return c.macro("map", result)
	}
	c.list = c.macro("filter", test)
	if same(result, c.item) {
		return c.list
	}
	return c.macro("map", result)
}
