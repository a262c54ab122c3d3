package aspect

import (
	"fmt"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// This file follows a path into a list that an expression builds. Which items there
// are is not known until there is an instance, so the edit becomes a loop over them.

// everyOmit takes omit() out of an expression, as a loop would meet it like any other value.
var everyOmit = expr.OmitRewriter{Explicit: true}

// editComputed returns v with edit applied to what it gives. If v leaves its field
// or item out, that stays out. edit gets a variable.
func (w *walk) editComputed(v *expr.Value, at expr.Path, edit func(given *expr.Term) *expr.Value) *expr.Value {
	given := w.variable("given", at)
	outer := w.inComputed
	w.inComputed = true
	changed, known := edit(given).Term()
	w.inComputed = outer
	if !known || v.HasUnknown() {
		return expr.UnknownValue().At(v.Place)
	}
	term := everyOmit.Rewrite(v.Expression.Term().WithNullFieldsOmitted())
	if optional, mayBeAbsent := everyOmit.AsNull(term).AsOptional(); mayBeAbsent {
		// Without a dyn() of its own, the checker would guess the type of the optional's value.
		edited := expr.Dyn(bind(given, expr.Dyn(given), changed))
		return expr.Dyn(optional).Method("optMap", given, edited).Method("orValue", expr.ImplicitOmit()).Value().At(w.place)
	}
	return expr.Dyn(bind(given, expr.Dyn(term), changed)).Value().At(w.place)
}

// variable returns one that no other level of the path has.
func (w *walk) variable(name string, at expr.Path) *expr.Term {
	return variable(fmt.Sprint(name, len(w.path)-len(at)))
}

// towardItems takes one step on a path that has a step into a list still ahead. As in a
// template that is written out, no field is created on the way to items that are not there.
func (w *walk) towardItems(v *expr.Value, at expr.Path) *expr.Value {
	return w.editComputed(v, at, func(given *expr.Term) *expr.Value {
		step := w.path[len(at)]
		if step.Kind != expr.KeyStep {
			return w.computedItems(given, at)
		}
		key := expr.Const(step.Key)
		field, _ := w.below(expr.Call(operators.Index, given, key).Value(), at.Key(step.Key)).Term()
		edited := given.Method("merge", expr.Dyn(expr.MapOf(key, field)))
		return expr.Call(operators.Conditional, isSet(given, step.Key), expr.Dyn(edited), given).Value()
	})
}

// isSet tests that an object has a field which is not null.
func isSet(object *expr.Term, key string) *expr.Term {
	field := expr.Call(operators.Index, object, expr.Const(key))
	return expr.And(expr.Call(operators.In, expr.Const(key), object), expr.Call(operators.NotEquals, field, expr.Const(nil)))
}

// fieldOf returns a field of an object that an expression gives, in a form that operations take for absent if it is.
func (w *walk) fieldOf(object *expr.Term, key string) *expr.Value {
	if !w.inComputed {
		return optionalField(object, key).Value()
	}
	return expr.Call(operators.Conditional, isSet(object, key), expr.Call(operators.Index, object, expr.Const(key)), expr.Dyn(expr.Const(nil))).Value()
}

// computedItems edits the items of a list, or for [*] the values of a map, that the step at the end of at picks.
func (w *walk) computedItems(list *expr.Term, at expr.Path) *expr.Value {
	step, index, item := w.path[len(at)], w.variable("index", at), w.variable("item", at)
	picked := expr.Const(true)
	switch key := expr.Const(step.Key); step.Kind {
	case expr.IndexStep:
		picked = expr.Call(operators.Equals, index, expr.Const(int64(step.Index)))
	case expr.MatchStep:
		field := expr.Call("string", expr.Call(operators.Index, item, key))
		picked = expr.And(expr.Call(operators.In, key, item), expr.Call(operators.Equals, field, expr.Const(step.Match)))
	default:
	}
	body := []*expr.Term{index, item, expr.Not(picked), item}
	if changed := w.below(item.Value(), at.Join(step)); changed != nil {
		edited, _ := changed.Term()
		if picked.Const != true {
			edited = expr.Call(operators.Conditional, picked, expr.Dyn(edited), item)
		}
		body = []*expr.Term{index, item, edited}
	}
	ofList, ofMap := list.Method("transformList", body...), list.Method("transformMap", body...)
	switch schema := kinds.SchemaAt(w.schema, at); {
	case step.Kind != expr.EachStep, schema != nil && schema.Type.Contains("array"):
		return ofList.Value()
	case schema != nil && schema.Type.Contains("object"):
		return ofMap.Value()
	default:
		isList := expr.Call(operators.Equals, expr.Call("type", list), expr.Call("type", expr.ListOf()))
		return expr.Call(operators.Conditional, isList, expr.Dyn(ofList), ofMap).Value()
	}
}
