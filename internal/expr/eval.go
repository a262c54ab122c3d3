package expr

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types/ref"
)

// Eval computes v as a JSON tree. Fields that come out null or omit() are left
// out, as are list items that come out omit(). Its error is an *Error, or a
// diagnostic if the result is past the limits of a Budget.
func (v *Value) Eval(scope Scope) (any, error) { return new(Budget).Eval(v, scope) }

// Eval is v.Eval, charged to b.
func (b *Budget) Eval(v *Value, scope Scope) (any, error) {
	return evaluation{scope: scope, budget: b}.result(v)
}

// evaluation computes values in one scope.
type evaluation struct {
	scope  Scope
	budget *Budget
	// forVariable means that the result is read by other expressions, and is not written to an
	// object. As in KRO, it then keeps its null fields, and a whole double stays a double.
	forVariable bool
}

func (e evaluation) result(v *Value) (any, error) {
	tree, failed := e.value(v)
	if e.budget.IsSpent() {
		return nil, e.budget.Problems(v.Where())[0]
	}
	if failed != nil {
		return nil, failed
	}
	if isOmitted(tree) {
		return nil, nil
	}
	return tree, nil
}

func (e evaluation) value(v *Value) (any, *Error) {
	e.budget.size += ValueWeight
	if e.budget.IsSpent() {
		return nil, errorOf(v, errOverBudget)
	}
	switch {
	case v.Is(ObjectKind):
		object := make(map[string]any, len(v.Fields))
		for _, key := range v.Keys() {
			field, failed := e.value(v.Fields[key])
			if failed != nil {
				failed.Path = Keys(key).Join(failed.Path...)
				return nil, failed
			}
			if (field != nil || e.forVariable) && !isOmitted(field) {
				object[key] = field
			}
		}
		return object, nil
	case v.Is(ListKind):
		list := make([]any, 0, len(v.Items))
		for i, item := range v.Items {
			computed, failed := e.value(item)
			if failed != nil {
				failed.Path = Path{}.Index(i).Join(failed.Path...)
				return nil, failed
			}
			if !isOmitted(computed) {
				list = append(list, computed)
			}
		}
		return list, nil
	case v.Is(TemplateKind):
		return e.template(v)
	case v.Is(ExpressionKind):
		tree, failed := e.expression(v)
		e.budget.size -= ValueWeight // the result takes the expression's place
		e.budget.spendTree(tree)
		return tree, failed
	default:
		text, _ := v.Text()
		e.budget.size += int64(len(text))
		return v.JSON(), nil
	}
}

func (e evaluation) template(v *Value) (any, *Error) {
	var text strings.Builder
	var blocked placeholder
	for _, part := range v.Items {
		computed, failed := e.value(part)
		if failed != nil {
			failed.Value = v
			return nil, failed
		}
		switch computed := computed.(type) {
		case string:
			text.WriteString(computed)
		case placeholder:
			if symbolic, ok := computed.(Symbolic); ok {
				text.WriteString(symbolic.Text)
			}
			blocked = dominant(blocked, computed)
		default:
			return nil, errorOf(v, fmt.Errorf("%s is %s, and text joins only strings: convert it with %s", part.Quote(), TypeName(computed), part.Advice("string()", "tostring()")))
		}
	}
	switch blocked.(type) {
	case nil:
		return text.String(), nil
	case Symbolic:
		return Symbolic{Text: text.String()}, nil
	default:
		return blocked, nil
	}
}

func (e evaluation) expression(v *Value) (any, *Error) {
	if v.Expression.unknown {
		return Unknown{}, nil
	}
	var blocked placeholder
	partial := false
	for _, reference := range v.Expression.references {
		variable := e.scope[reference.Root]
		blocked = dominant(blocked, blockingPlaceholder(variable.Data, reference.Path, reference.Depth, variable.Partial))
		partial = partial || variable.Partial
	}
	if blocked == nil {
		tree, err := e.run(v.Expression)
		if err == nil {
			return tree, nil
		}
		// An expression that fails on a partly known object may succeed on the live one.
		if failed := errorOf(v, err); !partial || errors.Is(failed, errTooCostly) {
			return nil, failed
		}
	}
	if e.scope.isPartial() && blocked != (Unknown{}) {
		return e.partially(v.Expression), nil
	}
	if reference, plain := v.AsReference(); plain && blocked != nil {
		// A plain reference to an object or a list keeps its known parts.
		if tree, found := reference.Path.Get(e.scope[reference.Root].Data); found && !IsPlaceholder(tree) {
			return tree, nil
		}
	}
	if blocked == (Unknown{}) || blocked == (Masked{}) {
		return blocked, nil
	}
	return Symbolic{Text: v.Interpolation()}, nil
}

func (e evaluation) run(expression *Expression) (any, error) {
	spent := &meter{}
	result, err := compute(expression, e.scope, spent)
	e.budget.cost += min(spent.spent, CostLimit)
	if err != nil {
		return nil, err
	}
	tree, err := jsonOf(result)
	if err != nil || e.forVariable {
		return tree, err
	}
	return withoutOmitted(tree)
}

func compute(expression *Expression, scope Scope, spent *meter) (ref.Val, error) {
	program, err := expression.program()
	if err != nil {
		return nil, err
	}
	activation := map[string]any{meterVariable: spent}
	for _, root := range rootsOf(expression.references) {
		if variable, bound := scope[root]; bound {
			activation[root] = variable.view()
		}
	}
	result, _, err := program.Eval(activation)
	if err != nil {
		return nil, err
	}
	if !spent.spend(sizeOf(result, CostLimit)) {
		return nil, errTooCostly
	}
	return result, nil
}

// withoutOmitted clears a fresh result of omit() and of null fields, and gives
// its numbers the types that they would have after a round trip through JSON.
func withoutOmitted(tree any) (any, error) {
	var err error
	switch tree := tree.(type) {
	case map[string]any:
		maps.DeleteFunc(tree, func(_ string, field any) bool { return field == nil || isOmitted(field) })
		for key, field := range tree {
			if tree[key], err = withoutOmitted(field); err != nil {
				return nil, err
			}
		}
	case []any:
		list := slices.DeleteFunc(tree, isOmitted)
		for i, item := range list {
			if list[i], err = withoutOmitted(item); err != nil {
				return nil, err
			}
		}
		return list, nil
	case float64:
		if math.IsInf(tree, 0) || math.IsNaN(tree) {
			return nil, fmt.Errorf("the result %v is not a number that JSON can hold", tree)
		}
		return Float(tree).Literal, nil
	}
	return tree, nil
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
			blocked = dominant(blocked, result)
		default:
			return nil, errorOf(condition, fmt.Errorf("a condition gives a boolean, not %s", TypeName(result)))
		}
	}
	if blocked != nil {
		return blocked, nil
	}
	return true, nil
}
