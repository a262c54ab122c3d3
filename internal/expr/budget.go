package expr

import (
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

const (
	// ValueWeight is the size of a value without its text. Memory follows the
	// number of values, however few bytes it takes to write each.
	ValueWeight = 64
	// SizeLimit bounds the size of all the values of one Budget.
	SizeLimit = 128 << 20
	// totalCostLimit bounds the cost of all the expressions of one Budget.
	totalCostLimit = 4 * CostLimit
)

// Budget limits the total size and cost of many evaluations. The limit of a single evaluation is not enough, as
// collections, nodes and nesting all multiply it. The zero Budget is ready to use. It is not safe for concurrent
// use.
type Budget struct{ size, cost int64 }

// Problems says which limit has been passed, if one has.
func (b *Budget) Problems(place diag.Place) diag.List {
	switch {
	case b.size > SizeLimit:
		return diag.List{diag.Errorf(diag.LimitExceeded, "the values add up to more than the limit of %d MiB, at %d bytes each plus their text", SizeLimit>>20, ValueWeight).
			At(place).Fix("Repeat less of what is large, or spread it over several instances or compositions.")}
	case b.cost > totalCostLimit:
		return diag.List{diag.Errorf(diag.LimitExceeded, "the expressions together are past the cost limit of %d million steps or %d MiB of text", totalCostLimit/itemCost>>20, totalCostLimit>>20).
			At(place).Fix("Compute less for each item and node, or spread them over several instances.")}
	default:
		return nil
	}
}

// IsSpent reports whether a limit has been passed.
func (b *Budget) IsSpent() bool { return b.size > SizeLimit || b.cost > totalCostLimit }

// errOverBudget ends an evaluation. Callers get Problems in its place.
var errOverBudget = errors.New("the budget is spent")

// Spend charges the size of v. A part that v holds twice is charged twice.
func (b *Budget) Spend(v *Value) {
	if v == nil || b.IsSpent() {
		return
	}
	b.spendTree(v.Literal)
	if v.Expression != nil {
		b.size += int64(len(v.Expression.source))
	}
	for key, field := range v.Fields {
		b.size += int64(len(key))
		b.Spend(field)
	}
	for _, item := range v.Items {
		b.Spend(item)
	}
}

func (b *Budget) spendTree(tree any) {
	if b.IsSpent() {
		return
	}
	b.size += ValueWeight
	switch tree := tree.(type) {
	case string:
		b.size += int64(len(tree))
	case []any:
		for _, item := range tree {
			b.spendTree(item)
		}
	case map[string]any:
		for key, field := range tree {
			b.size += int64(len(key))
			b.spendTree(field)
		}
	}
}

// Substitute is v.Substitute, but first charges the size of the replacements. Past the limit it returns an unknown
// value.
func (b *Budget) Substitute(v *Value, with Substitution) *Value {
	return v.Map(func(leaf *Value) *Value {
		for _, part := range flattenParts([]*Value{leaf}) {
			if part.Is(ExpressionKind) {
				b.spendReplacements(part.Expression.term, with)
			}
		}
		if b.IsSpent() {
			return UnknownValue().At(leaf.Place)
		}
		return leaf.Substitute(with)
	})
}

func (b *Budget) spendReplacements(t *Term, with Substitution) {
	if replacement, replaced := with.selected(t); replaced {
		b.Spend(replacement)
		// The selected value is charged now, but a computed index may have replacements too.
		for ; len(t.Args) > 0; t = t.Args[0] {
			for _, index := range t.Args[1:] {
				b.spendReplacements(index, with)
			}
		}
		return
	}
	for _, arg := range t.Args {
		b.spendReplacements(arg, with)
	}
}

// selected returns the part of a replacement that a variable, or a selection into it, stands for.
func (s Substitution) selected(t *Term) (*Value, bool) {
	if t.Op == IdentOp {
		return s[t.Name], s[t.Name] != nil
	}
	if t.isDyn() {
		if literal, replaced := s.selected(t.Args[0]); !literal.HasComputed() {
			return literal, replaced
		}
	}
	step, selects := stepOf(t)
	if !selects {
		return nil, false
	}
	parent, replaced := s.selected(t.Args[0])
	switch {
	case parent.Is(ObjectKind) && step.Kind == KeyStep:
		return parent.Get(step.Key), replaced
	case parent.Is(ListKind) && step.Kind == IndexStep && step.Index < len(parent.Items):
		return parent.Items[step.Index], replaced
	default:
		return parent, replaced
	}
}
