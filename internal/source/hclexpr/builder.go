package hclexpr

import "github.com/typekro/terraform-provider-typekro/internal/expr"

// builder builds terms from values that are already lowered. It knows nothing of HCL's syntax.
type builder struct {
	*reporter
	names celScope
	// facts holds the conditions that are true wherever the term is evaluated.
	facts facts
	// preconditions collects the conditions under which the term does not fail.
	preconditions preconditions
}

// isolate calls build, and returns its preconditions instead of adding them to b's.
func (b *builder) isolate(build func() value) (value, preconditions) {
	outer := b.preconditions
	b.preconditions = preconditions{}
	v := build()
	found := b.preconditions
	b.preconditions = outer
	return v, found
}

// bindOnce lets build use t several times. Unless t is short, it is computed once, with cel.bind.
func (b *builder) bindOnce(t *expr.Term, name string, build func(*expr.Term) value) value {
	if isShort(t) {
		return build(t)
	}
	variable, release := b.names.newVariable(name)
	defer release()
	bind := func(body *expr.Term) *expr.Term { return expr.Call("cel.bind", variable, t, body) }
	built, found := b.isolate(func() value { return build(variable) })
	b.preconditions.addAll(found, bind)
	return computed(built.typ, bind(built.term))
}

// mapped returns the list with change applied to each item.
func (b *builder) mapped(list value, change func(value) value) value {
	list = b.toList(list)
	if list.written {
		return tuple(mapEach(list.items, change))
	}
	item, release := b.names.newVariable("x")
	defer release()
	c := comprehension{list: list.term, item: item}
	changed, found := b.isolate(func() value { return change(root(list.element(), item.Name)) })
	b.preconditions.addAll(found, func(needed *expr.Term) *expr.Term { return c.macro("all", needed) })
	if same(changed.stored(), item) {
		return list
	}
	return computed(listOf(changed.storedType()), c.collect(always, changed.stored()))
}

// failUnless returns term, which fails with the message unless holds is true. holds becomes a precondition.
func failUnless(b *builder, holds *expr.Term, t typ, term *expr.Term, message string) *expr.Term {
	b.preconditions.add(holds)
	return choice(holds, term, failure(t, message))
}
