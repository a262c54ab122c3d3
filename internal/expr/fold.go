package expr

import "slices"

// Fold returns v with each expression that scope fully determines replaced by
// its result. The others, and those that fail, stay as they are.
func (v *Value) Fold(scope Scope) *Value { return new(Budget).Fold(v, scope) }

// Fold is v.Fold, charged to b. Once b is past its limit, nothing more is replaced.
func (b *Budget) Fold(v *Value, scope Scope) *Value {
	return v.Map(func(leaf *Value) *Value {
		if leaf.Kind == TemplateKind {
			return Template(b.Fold(List(leaf.Items...), scope).Items...).At(leaf.Place)
		}
		if leaf.Kind != ExpressionKind || slices.ContainsFunc(leaf.Roots(), func(root string) bool { return scope[root].Data == nil }) {
			return leaf
		}
		tree, failed := evaluation{scope: scope, budget: b, forVariable: true}.value(leaf)
		if failed != nil || b.IsSpent() || !IsConcrete(tree) {
			return leaf
		}
		if _, isList := tree.([]any); (v.Is(ListKind) || isList && leaf == v) && differsAsLiteral(tree) {
			// The list may be an iterator's, whose items expressions go on to read.
			return leaf
		}
		switch tree, err := withoutOmitted(tree); {
		case err != nil:
			return leaf
		case isOmitted(tree):
			return nil
		default:
			return FromJSON(tree).At(leaf.Place)
		}
	})
}

// differsAsLiteral reports whether tree has a null field or a whole double, which a folded value loses.
func differsAsLiteral(tree any) bool {
	switch tree := tree.(type) {
	case map[string]any:
		for _, field := range tree {
			if field == nil || differsAsLiteral(field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(tree, differsAsLiteral)
	case float64:
		return Float(tree).Literal != tree
	}
	return false
}
