package expr

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// Needs returns the condition under which evaluating v reads the variable. A reference in a branch that is not
// taken does not count, and neither does a test for a field, such as has(x.a) or x.?a.
func (v *Value) Needs(variable string) *Term {
	needed := Const(false)
	for _, e := range v.Expressions() {
		needed = Or(needed, e.term.needs(variable))
	}
	return needed
}

// Probes reports whether v tests anywhere if the variable has a field, as has(x.a) and x.?a do.
func (v *Value) Probes(variable string) bool {
	return slices.ContainsFunc(v.Expressions(), func(e *Expression) bool { return e.term.holdsProbe(variable) })
}

func (t *Term) holdsProbe(variable string) bool {
	return t.isProbe(variable) || slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.holdsProbe(variable) })
}

func (t *Term) isProbe(variable string) bool {
	is := func(holder *Term) bool {
		return withoutDyn(holder).Op == IdentOp && withoutDyn(holder).Name == variable
	}
	switch {
	case t.Optional, t.IsCall(operators.OptIndex) && t.Args[1].Op == ConstOp:
		return is(t.Args[0])
	case t.isHas():
		return is(t.Args[0].Args[0])
	default:
		return t.IsCall(operators.In) && t.Args[0].Op == ConstOp && is(t.Args[1])
	}
}

func (t *Term) needs(variable string) *Term {
	of := func(i int) *Term { return t.Args[i].needs(variable) }
	if variables, body := t.boundVariables(); variables != nil {
		return t.macroNeeds(variable, variables, body)
	}
	switch {
	case t.Op == IdentOp:
		return Const(t.Name == variable)
	case t.isProbe(variable):
		return Const(false)
	case t.IsCall(operators.Conditional):
		return Or(of(0), Or(And(t.Args[0], of(1)), And(Not(t.Args[0]), of(2))))
	case t.IsCall(operators.LogicalAnd):
		return Or(of(0), And(t.Args[0], of(1)))
	case t.IsCall(operators.LogicalOr):
		return Or(of(0), And(Not(t.Args[0]), of(1)))
	case t.isOrValue():
		return Or(of(0), And(Not(t.Args[0].Method("hasValue")), of(1)))
	}
	needed := Const(false)
	for i := range t.Args {
		needed = Or(needed, of(i))
	}
	return needed
}

func (t *Term) macroNeeds(variable string, variables []*Term, body int) *Term {
	source, parts := t.Args[0], t.Args[body:]
	if t.IsCall("cel.bind") {
		source = t.Args[1]
	}
	inner := parts[0].needs(variable)
	if len(parts) == 2 {
		inner = Or(inner, And(parts[0], parts[1].needs(variable)))
	}
	switch {
	case inner.Const == false || slices.ContainsFunc(variables, func(v *Term) bool { return v.Name == variable }):
		return source.needs(variable)
	case t.IsCall("cel.bind") && inner.Const != true:
		inner = Call("cel.bind", variables[0], source, inner)
	case t.Name == "optMap", t.Name == "optFlatMap":
		inner = source.Method("optMap", variables[0], inner).Method("orValue", Const(false))
	case t.Op == MethodOp:
		inner = source.Method("exists", append(slices.Clone(variables), inner)...)
	}
	return Or(source.needs(variable), inner)
}
