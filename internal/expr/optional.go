package expr

import (
	"slices"

	"github.com/google/cel-go/common/operators"
)

// IsOptional reports whether the syntax of t shows that it gives an optional, as in x.?a.b.
func (t *Term) IsOptional() bool {
	switch {
	case t.Optional, t.Op == CallOp && slices.Contains([]string{operators.OptIndex, "optional.of", "optional.ofNonZeroValue", "optional.none"}, t.Name):
		return true
	case t.Op == SelectOp, t.IsCall(operators.Index):
		return t.Args[0].IsOptional()
	case t.IsCall(operators.Conditional):
		return t.Args[1].IsOptional() || t.Args[2].IsOptional()
	default:
		return t.isMethod("or", "optMap", "optFlatMap", "first", "last")
	}
}

// AsOptional returns an optional that is empty where t gives null or an empty one, and whether t may do so.
func (t *Term) AsOptional() (_ *Term, mayBeEmpty bool) {
	switch {
	case t.IsNull():
		return Call("optional.none"), true
	case t.IsCall(operators.Conditional):
		yes, first := t.Args[1].AsOptional()
		no, second := t.Args[2].AsOptional()
		return t.WithArgs(t.Args[0], yes, no), first || second
	case t.IsOptional():
		return t, !t.IsCall("optional.of")
	case t.isDyn():
		inner, mayBeEmpty := t.Args[0].AsOptional()
		return Dyn(inner), mayBeEmpty
	case t.isBind():
		body, mayBeEmpty := t.Args[2].AsOptional()
		return t.WithArgs(t.Args[0], t.Args[1], body), mayBeEmpty
	case t.isOrValue():
		fallback, mayBeEmpty := t.Args[1].AsOptional()
		return t.Args[0].Method("or", fallback), mayBeEmpty
	}
	return Call("optional.of", t), false
}

// Required unwraps an expression that gives an optional: x.?a becomes x.a, which fails if the field is missing.
// The second result is false for any other value.
func (v *Value) Required() (*Value, bool) {
	if !v.Is(ExpressionKind) {
		return nil, false
	}
	term, optional := unwrapOptional(v.Expression.term)
	if !optional {
		return nil, false
	}
	return term.Value().At(v.Place), true
}

func unwrapOptional(t *Term) (_ *Term, wasOptional bool) {
	if t.Op == MethodOp && t.Name == "optMap" && len(t.Args) == 3 {
		if operand, optional := unwrapOptional(t.Args[0]); optional {
			return Call("cel.bind", t.Args[1], operand, t.Args[2]), true
		}
	}
	if _, selects := stepOf(t); !selects {
		if t.IsOptional() {
			return t.Method("value"), true
		}
		return t, false
	}
	operand, optional := unwrapOptional(t.Args[0])
	if t.Op == SelectOp {
		return operand.Select(t.Name), optional || t.Optional
	}
	return Call(operators.Index, operand, t.Args[1]), optional || t.IsCall(operators.OptIndex)
}

// withOptionalFields turns each object that has a field such as ${schema.spec.?a} into one expression, which
// leaves the field out while it is unset. Otherwise KRO would write a null there.
func withOptionalFields(v *Value) *Value {
	if !v.Contains(isOptionalField) || v.IsComputed() {
		return v
	}
	if v.Kind == ListKind {
		items := make([]*Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = withOptionalFields(item)
		}
		return List(items...).At(v.Place)
	}
	var entries []*Term
	for _, key := range v.Keys() {
		name, field := Const(key), v.Fields[key]
		if isOptionalField(field) {
			name = OptionalEntry(name)
		}
		entries = append(entries, name, withOptionalFields(field).term())
	}
	return Dyn(MapOf(entries...)).Value().At(v.Place)
}

func isOptionalField(v *Value) bool {
	_, optional := v.Required()
	return optional && slices.Contains(v.Roots(), InstanceRoot)
}
