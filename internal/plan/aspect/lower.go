package aspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// This file writes an operation as CEL, for a field or an operand that is an
// expression. Both targets then evaluate the same text. Everything is wrapped
// in dyn(), as a typed object has no merge, and a list literal has no one type.

// lower returns the expression for a verb other than Replace.
func lower(verb Verb, current, operand *expr.Value) (*expr.Value, *refusal) {
	if current.HasUnknown() || operand.HasUnknown() {
		return expr.UnknownValue().At(operand.Place), nil
	}
	items := slices.Concat(current.Items, operand.Items)
	if i := slices.IndexFunc(items, mayBeLeftOut); i >= 0 && verb == MergeByName {
		return nil, refuseLeftOut(items[i])
	}
	var term *expr.Term
	switch verb {
	case Merge:
		term = mergeTerm(orEmpty(current, expr.MapOf()), orEmpty(operand, expr.MapOf()), hasNullField(operand))
	case Append:
		term = expr.Call(operators.Add, plainList(current), orEmpty(operand, expr.ListOf()))
	default:
		term = mergeByNameTerm(current, operand)
	}
	return expr.Dyn(term).Value().At(operand.Place), nil
}

// mayBeLeftOut reports whether v is an expression that may give omit() or null.
func mayBeLeftOut(v *expr.Value) bool {
	return v.Is(expr.ExpressionKind) && v.Expression.Term().MayBeAbsent()
}

func refuseLeftOut(item *expr.Value) *refusal {
	return &refusal{
		fmt.Sprintf("the item %s may be left out, so an aspect cannot tell what the list holds", item.Quote()),
		"Write the whole list as one expression, or use append or replace on the list.",
	}
}

func orEmpty(v *expr.Value, empty *expr.Term) *expr.Term {
	term, _ := v.Term()
	return term.OrEmpty(empty)
}

// plainList copies a list that an expression gives: on a field of list type
// set or map, + would be a union.
func plainList(v *expr.Value) *expr.Term {
	list := orEmpty(v, expr.ListOf())
	if !v.IsComputed() {
		return list
	}
	return list.Method("map", variable("item"), variable("item"))
}

// variable returns a variable that hides no id or iterator, as none of those ends in an underscore.
func variable(name string) *expr.Term { return expr.Ident(name + "_") }

func bind(name, value, body *expr.Term) *expr.Term { return expr.Call("cel.bind", name, value, body) }

func optionalField(object *expr.Term, key string) *expr.Term {
	return expr.Call(operators.OptIndex, object, expr.Const(key))
}

func hasNullField(object *expr.Value) bool {
	return slices.ContainsFunc(object.Keys(), func(key string) bool { return object.Get(key).IsNull() })
}

func mergeTerm(object, operand *expr.Term, dropNulls bool) *expr.Term {
	merged := object.Method("merge", operand)
	if !dropNulls {
		return merged
	}
	key, value := variable("key"), variable("value")
	return merged.Method("transformMap", key, value, expr.Call(operators.NotEquals, value, expr.Const(nil)), value)
}

// lowerField returns the object that an expression gives, with one field set,
// or removed if it is nil. The field may read the object as parent.
func lowerField(object *expr.Value, parent *expr.Term, key string, field *expr.Value) *expr.Value {
	value, _ := cmp.Or(field, expr.Null()).Term()
	changed := mergeTerm(parent, expr.Dyn(expr.MapOf(expr.Const(key), value)), field == nil)
	return expr.Dyn(bind(parent, orEmpty(object, expr.MapOf()), changed)).Value()
}

func mergeByNameTerm(list, operand *expr.Value) *expr.Term {
	items, entries, item, entry := variable("items"), variable("entries"), variable("item"), variable("entry")
	same := expr.Call(operators.LogicalAnd, expr.Call("has", item.Select(nameKey)), expr.Call(operators.Equals, item.Select(nameKey), entry.Select(nameKey)))
	dropNulls := slices.ContainsFunc(operand.Items, hasNullField)
	partner := expr.Call(operators.Index, entries.Method("filter", entry, same), expr.Const(int64(0)))
	merged := items.Method("map", item, expr.Call(operators.Conditional, entries.Method("exists", entry, same), expr.Dyn(mergeTerm(item, partner, dropNulls)), item))
	added := entries.Method("filter", entry, expr.Call(operators.LogicalNot, items.Method("exists", item, same)))
	if dropNulls {
		added = added.Method("map", entry, expr.Dyn(mergeTerm(expr.Dyn(expr.MapOf()), entry, true)))
	}
	return bind(items, orEmpty(list, expr.ListOf()), bind(entries, orEmpty(operand, expr.ListOf()), expr.Call(operators.Add, merged, added)))
}
