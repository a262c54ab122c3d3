package expr

import (
	"fmt"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Iterator is one dimension of a collection.
type Iterator struct {
	Name string `json:"name"`
	List *Value `json:"list"`
}

// All evaluates conditions in order, as include_when and ready_when are. The
// result is true, false or, if none is false, the placeholder that one gave.
// An empty optional counts as false.
func All(conditions []*Value, scope Scope) (any, error) {
	var blocked placeholder
	for _, condition := range conditions {
		result, err := condition.Eval(scope)
		if err != nil && blocked != nil {
			// An earlier condition may yet be false, and this one never be reached.
			return blocked, nil
		}
		if err != nil {
			return nil, err
		}
		switch result := result.(type) {
		case nil:
			return false, nil
		case bool:
			if !result {
				return false, nil
			}
		case placeholder:
			blocked = stronger(blocked, result)
		default:
			return nil, failure(condition, fmt.Errorf("a condition gives a boolean, not %s", TypeName(result)))
		}
	}
	if blocked != nil {
		return blocked, nil
	}
	return true, nil
}

// Expansion is the items of a collection, each as the scope to evaluate it in.
type Expansion struct {
	Scopes []Scope
	// Blocked is the placeholder that a list came out as, if one did. Scopes
	// then has that placeholder for the list's items, once.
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
			items, blocked = []any{p}, stronger(blocked, p)
			expansion.Blocked = blocked
			if _, isLive := p.(Symbolic); isLive {
				items[0] = Symbolic{} // The text is the list's, not an item's.
			}
		} else if !isList {
			return Expansion{}, failure(iterator.List, fmt.Errorf("for_each takes a list, not %s", TypeName(result)))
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

// Only returns the variables of s that the values name. Narrowing a large
// scope first keeps Expand cheap.
func (s Scope) Only(values ...*Value) Scope {
	narrowed := Scope{}
	for _, root := range append(List(values...).Roots(), partialMode) {
		if variable, ok := s[root]; ok {
			narrowed[root] = variable
		}
	}
	return narrowed
}

// Collection returns the variable of a list of objects, whose schema may be nil.
func Collection(objects []any, itemSchema *spec.Schema) Variable {
	if itemSchema == nil {
		return Variable{Data: objects}
	}
	return Variable{Data: objects, Schema: spec.ArrayProperty(itemSchema)}
}
