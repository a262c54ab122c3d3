package expr

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"
)

// Substitution maps variables to the values that replace them, all at once.
type Substitution map[string]*Value

// Substitute returns v with variables replaced. Selections into a replacement
// are resolved on the spot, so that ${schema.spec.size} becomes that one field,
// and has() of it a constant. A field of a replacement that is written x.?y is
// set only if that has a value.
func (v *Value) Substitute(with Substitution) *Value {
	return v.Map(func(leaf *Value) *Value {
		if !slices.ContainsFunc(leaf.Roots(), func(root string) bool { return with[root] != nil }) {
			return leaf
		}
		parts := flattenParts([]*Value{leaf})
		for i, part := range parts {
			if part.Kind == ExpressionKind {
				parts[i] = with.rewrite(part.Expression.term).asValue()
			}
		}
		if leaf.Kind == TemplateKind {
			return Template(parts...).At(leaf.Place)
		}
		return parts[0].At(leaf.Place)
	})
}

// rewritten is a subterm after substitution: still a term, or a value that
// further selections can be resolved in.
type rewritten struct {
	term  *Term
	value *Value
	// optional means that the value stands for optional.of(value) or, if it is
	// nil, for optional.none().
	optional bool
	// untyped means that the value is a literal that was selected from inside dyn(), and must stay dyn.
	untyped bool
}

func (r rewritten) asValue() *Value {
	if r.value != nil {
		return withOptionalFields(r.value)
	}
	return r.asTerm().Value()
}

func (r rewritten) asTerm() *Term {
	switch {
	case r.term != nil:
		return r.term
	case r.value == nil:
		return Call("optional.none")
	}
	term := withOptionalFields(r.value).term()
	// A plain null would fail the type check, even in a branch that is never taken.
	if r.untyped || r.value.IsNull() {
		term = Dyn(term)
	}
	if r.optional {
		return Call("optional.of", term)
	}
	return term
}

func (s Substitution) rewrite(t *Term) rewritten {
	if t.Spelling == nil {
		return s.rewriteUnspelled(t).withRulesOf(t)
	}
	unspelled := *t
	unspelled.Spelling = nil
	result := s.rewriteUnspelled(&unspelled)
	if result.term != nil {
		result.term = result.term.Spelled(s.inSpelling(t.Spelling))
	}
	return result
}

func (s Substitution) rewriteUnspelled(t *Term) rewritten {
	if t.Op == IdentOp && s[t.Name] != nil {
		return rewritten{value: s[t.Name]}
	}
	if variables, body := t.boundVariables(); variables != nil {
		return s.rewriteMacro(t, variables, body)
	}
	if t.isHas() {
		return s.rewriteHas(t.Args[0])
	}
	args := make([]rewritten, len(t.Args))
	for i, arg := range t.Args {
		args[i] = s.rewrite(arg)
	}
	if t.isDyn() && args[0].value != nil && !args[0].optional && !args[0].value.HasComputed() {
		return rewritten{value: args[0].value, untyped: true}
	}
	if step, ok := stepOf(t); ok {
		if selected, resolved := args[0].take(step, t.Optional || t.IsCall(operators.OptIndex)); resolved {
			selected.untyped = args[0].untyped
			return selected
		}
		if args[0].value.Is(ObjectKind) && step.Kind == KeyStep {
			// Reading a field that is not set must fail as it would have: when it is evaluated.
			args[0] = rewritten{term: Dyn(MapOf())}
		}
	}
	if t.isOrValue() && args[0].optional && !args[0].value.IsUnknown() {
		if args[0].value == nil {
			return args[1]
		}
		return rewritten{value: args[0].value, untyped: args[0].untyped}
	}
	return rebuild(t, args)
}

// take resolves a selection, if what it selects from is written out.
func (r rewritten) take(step Step, optional bool) (rewritten, bool) {
	optional = optional || r.optional
	var child *Value
	switch {
	case r.value.IsUnknown():
		return rewritten{value: r.value}, true
	case r.optional && r.value == nil:
		return r, true
	case r.value.Is(ObjectKind) && step.Kind == KeyStep:
		child = r.value.Get(step.Key)
	case r.value.Is(ListKind) && step.Kind == IndexStep && step.Index < len(r.value.Items):
		child = r.value.Items[step.Index]
	default:
		return r, false
	}
	if required, ok := child.Required(); ok {
		if optional {
			return rewritten{term: child.Expression.term}, true
		}
		return rewritten{value: required}, true
	}
	if passed, ok := passedThrough(child); ok && optional {
		return rewritten{term: passed.Args[0].SelectOptional(passed.Name)}, true
	}
	return rewritten{value: child, optional: optional}, child != nil || optional
}

// passedThrough returns the selection if v is only a reference to a field, such as x.a. Then v is set exactly when
// that field is.
func passedThrough(v *Value) (*Term, bool) {
	if _, plain := v.AsReference(); !plain || v.Expression.term.Op != SelectOp {
		return nil, false
	}
	return v.Expression.term, true
}

func (s Substitution) rewriteHas(selection *Term) rewritten {
	operand := s.rewrite(selection.Args[0])
	if operand.value.IsUnknown() {
		return operand
	}
	if !operand.value.Is(ObjectKind) {
		tested := rebuild(selection, []rewritten{operand})
		tested.term.Spelling = nil
		return rebuild(Call("has"), []rewritten{tested})
	}
	step, _ := stepOf(selection)
	field := operand.value.Get(step.Key)
	if field.IsUnknown() {
		return rewritten{value: field}
	}
	if _, ok := field.Required(); ok {
		return rewritten{term: field.Expression.term.Method("hasValue")}
	}
	if passed, ok := passedThrough(field); ok {
		return rewritten{term: Call("has", passed)}
	}
	return rewritten{value: Bool(field != nil)}
}

func (s Substitution) rewriteMacro(t *Term, variables []*Term, body int) rewritten {
	inner := maps.Clone(s)
	args := make([]rewritten, len(t.Args))
	for i, arg := range t.Args {
		switch {
		case slices.Contains(variables, arg) && i < body:
			// A variable is renamed if it would capture one that a replacement names.
			name := arg.Name
			for s.mentions(name) {
				name += "_"
			}
			inner[arg.Name] = Ident(name).Value()
			args[i] = rewritten{term: Ident(name)}
		case i < body:
			args[i] = s.rewrite(arg)
		default:
			args[i] = inner.rewrite(arg)
		}
	}
	return rebuild(t, args)
}

func (s Substitution) mentions(variable string) bool {
	for _, replacement := range s {
		if slices.Contains(replacement.Roots(), variable) {
			return true
		}
	}
	return false
}

func rebuild(t *Term, args []rewritten) rewritten {
	rebuilt := *t
	rebuilt.Args = make([]*Term, len(args))
	for i, arg := range args {
		rebuilt.Args[i] = arg.asTerm()
	}
	return rewritten{term: &rebuilt}
}
