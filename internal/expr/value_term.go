package expr

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/operators"
)

// constant returns t as a literal, if it is a constant that JSON can hold.
func (t *Term) constant() (*Value, bool) {
	if t.Op != ConstOp {
		return nil, false
	}
	switch constant := t.Const.(type) {
	case nil, bool, int64, string:
		return FromJSON(constant), true
	default:
		return nil, false
	}
}

// unknownRoot is the identifier that stands for an unknown value inside a term. The expression around it keeps its
// other references, and so its dependencies.
const unknownRoot = "_unknown"

// Term returns v as one term, and whether all of v is known.
func (v *Value) Term() (*Term, bool) { return v.term(), !v.HasUnknown() }

func (v *Value) term() *Term {
	var args []*Term
	for _, key := range v.Keys() {
		args = append(args, Const(key), v.Fields[key].term())
	}
	for _, item := range v.Items {
		args = append(args, item.term())
	}
	switch v.Kind {
	case ObjectKind:
		return MapOf(args...)
	case ListKind:
		return ListOf(args...)
	case TemplateKind:
		sum := args[0]
		for _, part := range args[1:] {
			sum = Call(operators.Add, sum, part)
		}
		return sum
	case ExpressionKind:
		return v.Expression.term
	case UnknownKind:
		return Ident(unknownRoot)
	default:
		return Const(v.Literal)
	}
}

// literalTerm writes a JSON tree in CEL. Unlike a Value, it keeps a whole double a double.
func literalTerm(tree any) *Term {
	switch tree := tree.(type) {
	case []any:
		items := make([]*Term, len(tree))
		for i, item := range tree {
			items[i] = literalTerm(item)
		}
		return ListOf(items...)
	case map[string]any:
		var entries []*Term
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			entries = append(entries, Const(key), literalTerm(tree[key]))
		}
		return MapOf(entries...)
	case Unknown:
		return Ident(unknownRoot)
	default:
		return Const(tree)
	}
}
