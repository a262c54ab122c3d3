package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Variable is what a name stands for during evaluation.
type Variable struct {
	// Data is a JSON tree, in which placeholders may stand.
	Data any
	// Schema, if set, types the data as KRO does: bytes, timestamps, doubles.
	Schema *spec.Schema
	// Partial says that Data is only the part of a live object that is known
	// beforehand, so that a reference to any other field is Symbolic.
	Partial bool
}

// Has reports whether all that a reference reads of v is at hand.
func (v Variable) Has(reference Reference) bool {
	return obstacle(v.Data, reference.Path, reference.Depth, v.Partial) == nil
}

// Scope maps names to variables.
type Scope map[string]Variable

// With returns s with one more variable.
func (s Scope) With(name string, variable Variable) Scope {
	extended := make(Scope, len(s)+1)
	maps.Copy(extended, s)
	extended[name] = variable
	return extended
}

// Error is the failure of one expression.
type Error struct {
	// Path leads from the value that was evaluated to the expression.
	Path  Path
	Value *Value
	// Pending means that a field was missing. On live data it may yet appear.
	Pending bool
	// Cause may quote the data, secrets too: redact it before it is shown.
	Cause error
}

func (e *Error) Error() string {
	return e.Value.Quote() + ": " + e.Value.Advice(e.Cause.Error(), InHCLWords(e.Cause.Error()))
}

func (e *Error) Unwrap() error { return e.Cause }

// Diagnostic describes the failure as one of node.
func (e *Error) Diagnostic(node string) diag.Diagnostic {
	d := diag.Errorf(diag.ExpressionFailed, "%s", e).On(node, e.Path.String()).At(e.Value.Place)
	if errors.Is(e.Cause, errTooCostly) {
		d.Code = diag.LimitExceeded
	}
	if e.Pending {
		return d.Fix("Set the field, give it a default, or guard the reference with %s.", e.Value.Advice("has() or .?field.orValue(...)", "try(REFERENCE, DEFAULT)"))
	}
	return d
}

// IsPending reports whether err is that of an expression whose data is missing.
func IsPending(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Pending
}

// missingData holds the messages by which KRO tells waiting from failing.
var missingData = []string{"no such key", "no such field", "no such attribute", "index out of bounds"}

func failure(v *Value, cause error) *Error {
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](cause); ok && cancelled.Cause == interpreter.CostLimitExceeded {
		cause = errTooCostly
	}
	if message, ok := failureMessage(cause); ok {
		cause = errors.New(message)
	}
	pending := slices.ContainsFunc(missingData, func(text string) bool { return strings.Contains(cause.Error(), text) })
	return &Error{Value: v, Pending: pending, Cause: cause}
}

// Eval computes v as a JSON tree. Fields that come out null or omit() are left
// out, as are list items that come out omit(). Its error is an *Error, or a
// diagnostic if the result is past the limits of a Budget.
func (v *Value) Eval(scope Scope) (any, error) { return new(Budget).Eval(v, scope) }

// Eval is v.Eval, paid for out of b.
func (b *Budget) Eval(v *Value, scope Scope) (any, error) {
	return evaluation{scope: scope, budget: b}.result(v)
}

// evaluation computes values in one scope.
type evaluation struct {
	scope  Scope
	budget *Budget
	// forVariable is for a result that expressions will read, and no object will
	// hold. As in KRO, it keeps its null fields, and a whole double stays a double.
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
	if e.budget.size += ValueWeight; e.budget.IsSpent() {
		return nil, failure(v, errSpent)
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
			blocked = stronger(blocked, computed)
		default:
			return nil, failure(v, fmt.Errorf("%s is %s, and text joins only strings: convert it with %s", part.Quote(), TypeName(computed), part.Advice("string()", "tostring()")))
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
		blocked = stronger(blocked, obstacle(variable.Data, reference.Path, reference.Depth, variable.Partial))
		partial = partial || variable.Partial
	}
	if blocked == nil {
		tree, err := e.run(v.Expression)
		if err == nil {
			return tree, nil
		}
		// What fails on a part of an object may not fail on the whole.
		if failed := failure(v, err); !partial || errors.Is(failed, errTooCostly) {
			return nil, failed
		}
	}
	if e.scope.isPartial() && blocked != (Unknown{}) {
		return e.partially(v.Expression), nil
	}
	if reference, plain := v.AsReference(); plain && blocked != nil {
		// A copy of an object or a list keeps the parts of it that are at hand.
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

func (v Variable) view() any {
	if v.Schema == nil {
		return v.Data
	}
	// KRO hands a collection over as a plain list of typed objects.
	if items, isList := v.Data.([]any); isList && v.Schema.Items != nil {
		views := make([]any, len(items))
		for i, item := range items {
			views[i] = typedView(item, v.Schema.Items.Schema)
		}
		return views
	}
	return typedView(v.Data, v.Schema)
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
		if tree-tree != 0 {
			return nil, fmt.Errorf("the result %v is not a number that JSON can hold", tree)
		}
		return Float(tree).Literal, nil
	}
	return tree, nil
}
