package aspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/operators"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// refusal says why an edit cannot be made, and what to do about it.
type refusal struct{ message, remedy string }

// walk takes one edit along its path through one object.
type walk struct {
	*edit
	id string
	// path is that of the edit, with podSpec and podMetadata spelled out.
	path expr.Path
	// schema is that of the object's kind, or nil.
	schema *spec.Schema
	// copies marks the objects that may be changed in place. If it is nil, none may.
	copies map[*expr.Value]bool
	// inComputed is set within editComputed, where the data may hold nulls.
	inComputed bool
	problems   diag.List
}

func (w *walk) refuse(at expr.Path, r *refusal) {
	w.matched = true
	w.problems.Add(diag.Errorf(diag.AspectOperation, "%s", r.message).On(w.id, at.String()).At(w.place).Fix("%s", r.remedy))
}

// below returns v, which stands at a path, with the rest of the walk's path
// edited. It returns v itself if nothing changes, and nil if v is removed.
func (w *walk) below(v *expr.Value, at expr.Path) *expr.Value {
	if len(at) == len(w.path) {
		return w.operate(v, at)
	}
	step := w.path[len(at)]
	switch {
	case v.IsUnknown():
		w.matched = true
		return v
	case v.Is(expr.ExpressionKind):
		return w.belowExpression(v, at)
	case v.IsNull() && step.Kind != expr.KeyStep:
		return v
	case step.Kind == expr.KeyStep && (v.IsNull() || v.Is(expr.ObjectKind)):
		return w.belowFields(v, at, step.Key)
	case step.Kind == expr.EachStep && v.Is(expr.ObjectKind):
		return w.belowFields(v, at, v.Keys()...)
	case step.Kind != expr.KeyStep && v.Is(expr.ListKind):
		return w.belowItems(v, at, step)
	}
	remedy := "Check the path, or narrow where to the resources that it fits."
	if v.Is(expr.ListKind) {
		remedy = "Pick its items with [*], [0] or [name=NAME]."
	}
	w.refuse(at, &refusal{fmt.Sprintf("the path goes on with %s, but this is %s", expr.Path{step}, typeName(v)), remedy})
	return v
}

func (w *walk) belowFields(object *expr.Value, at expr.Path, keys ...string) *expr.Value {
	var changes map[string]*expr.Value
	for _, key := range keys {
		changed := w.below(object.Get(key), at.Key(key))
		if changed == object.Get(key) {
			continue
		}
		if changes == nil {
			changes = map[string]*expr.Value{}
		}
		changes[key] = changed
	}
	if len(changes) == 0 {
		return object
	}
	return w.withFields(object, changes)
}

// withFields returns an object with fields set, or removed where they are nil. It
// copies an object only once, or many aspects on one map would take quadratic time.
func (w *walk) withFields(object *expr.Value, changes map[string]*expr.Value) *expr.Value {
	if !w.copies[object] {
		object = copyOf(object, w.place)
		if w.copies != nil {
			w.copies[object] = true
		}
	}
	setFields(object, changes)
	return object
}

func (w *walk) belowItems(list *expr.Value, at expr.Path, step expr.Step) *expr.Value {
	items := slices.Clone(list.Items)
	for i, item := range list.Items {
		switch picks(step, i, item) {
		case yes:
			items[i] = w.belowItem(item, at.Index(i))
		case unknown:
			// Its errors would count only if the item were picked.
			trial := *w
			trial.problems = nil
			changed := trial.belowItem(item, at.Index(i))
			w.matched = true
			if changed == nil || item.IsUnknown() && len(at)+1 == len(w.path) && w.removes() {
				return expr.UnknownValue().At(list.Place)
			}
			items[i] = commonPart(item, changed)
		case undecided:
			w.problems.Add(diag.Warningf(diag.AspectUndecided, "the aspect leaves this item alone: its %s comes from %s, which may or may not be %q",
				step.Key, lookUp(item, step.Key).Quote(), step.Match).
				On(w.id, at.Index(i).String()).At(w.place).Fix("Pick the item by its index, or give this one a literal %s.", step.Key))
		case no:
		}
	}
	if slices.Equal(items, list.Items) {
		return list
	}
	return expr.List(slices.DeleteFunc(items, func(item *expr.Value) bool { return item == nil })...).At(list.Place)
}

// belowItem is below for the item of a list. An absent field is created, but
// an item that a condition leaves out stays out.
func (w *walk) belowItem(item *expr.Value, at expr.Path) *expr.Value {
	if !mayBeLeftOut(item) || len(at) == len(w.path) && w.removes() {
		return w.below(item, at)
	}
	term := item.Expression.Term()
	if !term.IsCall(operators.Conditional) {
		return w.editComputed(item, at, func(given *expr.Term) *expr.Value { return w.below(given.Value(), at) })
	}
	args := slices.Clone(term.Args)
	for i := 1; i < len(args); i++ {
		if args[i].IsAbsent() {
			continue
		}
		branch, known := w.belowItem(args[i].Value(), at).Term()
		if !known {
			return expr.UnknownValue().At(item.Place)
		}
		args[i] = expr.Dyn(branch)
	}
	return expr.Call(term.Name, args...).Value().At(w.place)
}

func picks(step expr.Step, index int, item *expr.Value) verdict {
	if step.Kind == expr.MatchStep {
		return equalsText(lookUp(item, step.Key), step.Match)
	}
	return verdictOf(step.Kind == expr.EachStep || step.Index == index)
}

// belowExpression goes on into what an expression gives.
func (w *walk) belowExpression(v *expr.Value, at expr.Path) *expr.Value {
	rest := w.path[len(at):]
	if !hasOnlyKeys(rest) {
		return w.towardItems(v, at)
	}
	// Each level has a variable of its own, so that the expression is written once.
	key, parent := rest[0].Key, w.variable("level", at)
	field := w.fieldOf(parent, key)
	changed := w.below(field, at.Key(key))
	if changed == field {
		return v
	}
	if changed.HasUnknown() {
		return expr.UnknownValue().At(v.Place)
	}
	return lowerField(v, parent, key, changed).At(w.place)
}

func (w *walk) operate(current *expr.Value, at expr.Path) *expr.Value {
	if w.removes() && current.IsNull() {
		return current
	}
	w.matched = true
	if w.Verb == Merge && current.Is(expr.ObjectKind) && w.Operand.Is(expr.ObjectKind) {
		return w.withFields(current, changesOf(w.Operand))
	}
	result, refused := w.applyTo(current)
	if refused != nil {
		w.refuse(at, refused)
		return current
	}
	return result
}

// copyOf returns an object that is safe to change. One that is absent is made at place.
func copyOf(object *expr.Value, place diag.Place) *expr.Value {
	return expr.Object(cmp.Or(object, expr.Null()).Fields).At(object.Where().Or(place))
}

// setFields changes an object in place. A field that is nil is removed.
func setFields(object *expr.Value, changes map[string]*expr.Value) {
	for key, field := range changes {
		if field == nil {
			delete(object.Fields, key)
		} else {
			object.Fields[key] = field
		}
	}
}

func hasOnlyKeys(path expr.Path) bool {
	return !slices.ContainsFunc(path, func(step expr.Step) bool { return step.Kind != expr.KeyStep })
}

// typeName says what a value is, and for a template what it gives.
func typeName(v *expr.Value) string {
	if v.Is(expr.TemplateKind) {
		return "a string"
	}
	return v.TypeName()
}
