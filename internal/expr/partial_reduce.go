package expr

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
)

// reduce returns a term with the same value as t. Conditionals whose test is known are resolved, loops are
// unrolled, and lists and maps become literals as far as they are known.
func (p *partial) reduce(t *Term) *Term {
	if t.Op == ConstOp || t.Op == IdentOp || p.isOverLimit() {
		return t
	}
	// A term that reads a partly known object is reduced too, so that each of its references is checked separately.
	if e := p.expression(t); p.blocker(e) == nil && !p.readsObject(e) || isPath(t) {
		return t
	}
	return p.reduceParts(t).Spelled(t.Spelling)
}

func (p *partial) reduceParts(t *Term) *Term {
	if variables, body := t.boundVariables(); variables != nil {
		return p.reduceMacro(t, variables, body)
	}
	if t.IsCall(operators.Conditional) {
		test := p.reduce(t.Args[0])
		if holds, decided := p.decide(test); decided && holds {
			return p.reduce(t.Args[1])
		} else if decided {
			return p.reduce(t.Args[2])
		}
		return t.WithArgs(test, p.operand(t.Args[1]), p.operand(t.Args[2]))
	}
	if t.isHas() {
		holder := p.operand(t.Args[0].Args[0])
		if field, known := p.lookUp(holder, Const(t.Args[0].Name)); known {
			return Const(field != nil)
		}
		return t.WithArgs(t.Args[0].WithArgs(holder))
	}
	t = t.MapArgs(p.operand)
	if result := p.simplifyCall(t); result != nil {
		return result
	}
	return t
}

// operand is reduce for a part of a term. A list or a map that was not written
// as one stays untyped, so that the term around it still passes the type check.
func (p *partial) operand(t *Term) *Term {
	reduced := p.reduce(t)
	if reduced.Op != t.Op && (reduced.Op == ListOp || reduced.Op == MapOp) {
		return Dyn(reduced)
	}
	return reduced
}

// simplifyCall simplifies a term whose arguments are reduced, or returns nil.
func (p *partial) simplifyCall(t *Term) *Term {
	isMethod := func(name string, args int) bool { return t.Op == MethodOp && t.Name == name && len(t.Args) == 1+args }
	switch {
	case t.Op == SelectOp:
		return p.selected(t.Args[0], Const(t.Name), t.Optional)
	case t.IsCall(operators.Index), t.IsCall(operators.OptIndex):
		return p.selected(t.Args[0], t.Args[1], t.IsCall(operators.OptIndex))
	case t.IsCall(operators.In) && withoutDyn(t.Args[1]).Op == MapOp:
		if field, known := p.lookUp(t.Args[1], t.Args[0]); known {
			return Const(field != nil)
		}
	case t.IsCall(operators.NotEquals) && t.Args[1].IsNull() && (withoutDyn(t.Args[0]).Op == ListOp || withoutDyn(t.Args[0]).Op == MapOp):
		return Const(true)
	case t.IsCall("size") && len(t.Args) == 1, isMethod("size", 0):
		if items, ok := p.writtenItems(withoutDyn(t.Args[0])); ok {
			return Const(int64(len(items)))
		}
	case t.IsCall(operators.LogicalAnd), t.IsCall(operators.LogicalOr):
		return p.logical(t.Args[0], t.Args[1], t.IsCall(operators.LogicalOr))
	case t.IsCall(operators.Add):
		return p.concatenated(t.Args[0], t.Args[1])
	case isMethod("merge", 1):
		return p.merged(t.Args[0], t.Args[1])
	case isMethod("flatten", 0):
		return p.flattened(t.Args[0], Const(int64(1)))
	case isMethod("flatten", 1):
		return p.flattened(t.Args[0], t.Args[1])
	case isMethod("orValue", 1):
		if value, known := p.unwrapped(t.Args[0]); known && value != nil {
			return value
		} else if known {
			return t.Args[1]
		}
	}
	return nil
}

// logical simplifies && or ||. deciding is the value with which one operand decides the result: false for && and
// true for ||.
func (p *partial) logical(a, b *Term, deciding bool) *Term {
	first, firstDecided := p.decide(a)
	second, secondDecided := p.decide(b)
	switch {
	case firstDecided && first == deciding, secondDecided && second == deciding:
		return Const(deciding)
	case firstDecided:
		return b
	case secondDecided:
		return a
	default:
		return nil
	}
}

// unwrapped returns the value of an optional, which is nil if that is empty.
func (p *partial) unwrapped(t *Term) (value *Term, known bool) {
	if inner := withoutDyn(t); inner.IsCall("optional.of") && len(inner.Args) == 1 {
		return inner.Args[0], true
	}
	computed, _ := p.value(t)
	optional, known := computed.(*types.Optional)
	if !known || !optional.HasValue() {
		return nil, known
	}
	return t.Method("value"), true
}

func (p *partial) selected(holder, key *Term, optional bool) *Term {
	switch field, known := p.lookUp(holder, key); {
	case !known:
		return nil
	case !optional:
		return field
	case field == nil:
		return Call("optional.none")
	default:
		return Call("optional.of", field)
	}
}

// reduceMacro binds a variable, or unrolls a loop, by substitution.
func (p *partial) reduceMacro(t *Term, variables []*Term, body int) *Term {
	if t.IsCall("cel.bind") {
		return p.reduce(p.substituted(t.Args[2], variables, p.operand(t.Args[1])))
	}
	t = t.WithArgs(slices.Concat([]*Term{p.operand(t.Args[0])}, t.Args[1:])...)
	var result *Term
	switch t.Name {
	case "optMap":
		if value, known := p.unwrapped(t.Args[0]); known && value != nil {
			result = Call("optional.of", p.reduce(p.substituted(t.Args[body], variables, value)))
		} else if known {
			result = Call("optional.none")
		}
	case "map", "filter", "transformList", "transformMap", "transformMapEntry":
		result = p.unrolled(t, variables, t.Args[body:])
	}
	if result == nil || p.isOverLimit() {
		return t
	}
	return result
}

func (p *partial) substituted(body *Term, variables []*Term, values ...*Term) *Term {
	with := Substitution{}
	for i, variable := range variables {
		replacement := p.expression(values[i])
		with[variable.Name] = Computed(replacement)
		p.work += body.Mentions(variable.Name) * len(replacement.source)
	}
	if p.isOverLimit() {
		for i := range variables {
			body = Call("cel.bind", variables[i], values[i], body)
		}
		return body
	}
	return with.rewrite(body).asTerm()
}

// unrolled expands a loop into a list or a map. It returns nil if the iterations are not known.
func (p *partial) unrolled(t *Term, variables, body []*Term) *Term {
	iterations, ok := p.iterations(t.Args[0], len(variables))
	if !ok {
		return nil
	}
	test, transform := Const(true), body[len(body)-1]
	if t.Name == "filter" {
		test, transform = body[0], variables[0]
	} else if len(body) == 2 {
		test = body[0]
	}
	var results []*Term
	for _, values := range iterations {
		passes, decided := p.decide(p.reduce(p.substituted(test, variables, values...)))
		if !decided || p.isOverLimit() {
			return nil
		}
		if !passes {
			continue
		}
		switch result := p.reduce(p.substituted(transform, variables, values...)); t.Name {
		case "transformMap":
			results = append(results, values[0], result)
		case "transformMapEntry":
			entries, ok := p.entries(result)
			if !ok {
				return nil
			}
			results = append(results, mapOfEntries(entries).Args...)
		default:
			results = append(results, result)
		}
	}
	if t.Name == "transformMap" || t.Name == "transformMapEntry" {
		return MapOf(results...)
	}
	return ListOf(results...)
}

// iterations returns the values that a loop's one or two variables take.
func (p *partial) iterations(collection *Term, variables int) ([][]*Term, bool) {
	var iterations [][]*Term
	if items, isList := p.items(collection); isList {
		for i, item := range items {
			iterations = append(iterations, []*Term{Const(int64(i)), item}[2-variables:])
		}
		return iterations, true
	}
	entries, isMap := p.entries(collection)
	for _, entry := range entries {
		iterations = append(iterations, []*Term{Const(entry.key), entry.value}[:variables])
	}
	return iterations, isMap && !slices.ContainsFunc(entries, entry.isOptional)
}
