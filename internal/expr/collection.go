package expr

import (
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Iterator is one dimension of a collection.
type Iterator struct {
	Name string `json:"name"`
	List *Value `json:"list"`
}

// Expansion is the items of a collection, each as the scope to evaluate it in.
type Expansion struct {
	Scopes []Scope
	// Blocked is set if a list evaluated to a placeholder. That list then counts as having
	// a single item, which is a placeholder too.
	Blocked any
}

// Expand returns the product of the iterators, the last varying fastest. With
// no iterators it is scope alone. An error is an *Error, or a diag.Diagnostic
// if there are more than limit items.
func Expand(iterators []Iterator, scope Scope, limit int) (Expansion, error) {
	expansion := Expansion{Scopes: []Scope{scope}}
	var blocked placeholder
	for _, iterator := range iterators {
		result, err := evaluation{scope: scope, budget: new(Budget), forVariable: true}.result(iterator.List)
		if err != nil {
			return Expansion{}, err
		}
		items, isList := result.([]any)
		if p, ok := result.(placeholder); ok {
			items, blocked = []any{p}, dominant(blocked, p)
			expansion.Blocked = blocked
			if _, isLive := p.(Symbolic); isLive {
				items[0] = Symbolic{} // The text is the list's, not an item's.
			}
		} else if !isList {
			return Expansion{}, errorOf(iterator.List, fmt.Errorf("for_each takes a list, not %s", TypeName(result)))
		}
		if count := len(items) * len(expansion.Scopes); count > limit {
			return Expansion{}, diag.Errorf(diag.LimitExceeded, "the collection has %d items or more, and the limit is %d", count, limit).
				At(iterator.List.Place).Fix("Spread the items over several instances.")
		}
		product := make([]Scope, 0, len(items)*len(expansion.Scopes))
		for _, outer := range expansion.Scopes {
			for _, item := range items {
				product = append(product, outer.With(iterator.Name, Variable{Data: item}))
			}
		}
		expansion.Scopes = product
	}
	return expansion, nil
}
