package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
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
	return fmt.Sprintf("%s: %s", Abbreviate(e.Value.Interpolation()), e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Diagnostic describes the failure as one of node.
func (e *Error) Diagnostic(node string) diag.Diagnostic {
	d := diag.Errorf(diag.ExpressionFailed, "%s", e).On(node, e.Path.String()).At(e.Value.Place)
	if errors.Is(e.Cause, errTooCostly) {
		d.Code = diag.LimitExceeded
	}
	if e.Pending {
		return d.Fix("Set the field, give it a default, or guard the reference with has() or .?field.orValue(...).")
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
	tree, failed := v.eval(scope, b)
	if b.IsSpent() {
		return nil, b.Problems(v.Where())[0]
	}
	if failed != nil {
		return nil, failed
	}
	if isOmitted(tree) {
		return nil, nil
	}
	return tree, nil
}

func (v *Value) eval(scope Scope, b *Budget) (any, *Error) {
	if b.size += ValueWeight; b.IsSpent() {
		return nil, failure(v, errSpent)
	}
	switch {
	case v.Is(ObjectKind):
		object := make(map[string]any, len(v.Fields))
		for _, key := range v.Keys() {
			field, failed := v.Fields[key].eval(scope, b)
			if failed != nil {
				failed.Path = Keys(key).Join(failed.Path...)
				return nil, failed
			}
			if field != nil && !isOmitted(field) {
				object[key] = field
			}
		}
		return object, nil
	case v.Is(ListKind):
		list := make([]any, 0, len(v.Items))
		for i, item := range v.Items {
			computed, failed := item.eval(scope, b)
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
		return v.evalTemplate(scope, b)
	case v.Is(ExpressionKind):
		tree, failed := v.evalExpression(scope, b)
		b.size -= ValueWeight // the result takes the expression's place
		b.spendTree(tree)
		return tree, failed
	default:
		text, _ := v.Text()
		b.size += int64(len(text))
		return v.JSON(), nil
	}
}

func (v *Value) evalTemplate(scope Scope, b *Budget) (any, *Error) {
	var text strings.Builder
	var blocked placeholder
	for _, part := range v.Items {
		computed, failed := part.eval(scope, b)
		if failed != nil {
			failed.Value = v
			return nil, failed
		}
		switch computed := computed.(type) {
		case string:
			text.WriteString(computed)
		case placeholder:
			text.WriteString(part.Interpolation())
			blocked = stronger(blocked, computed)
		default:
			return nil, failure(v, fmt.Errorf("%s is %s, and text joins only strings: convert it with string()", part.Interpolation(), TypeName(computed)))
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

func (v *Value) evalExpression(scope Scope, b *Budget) (any, *Error) {
	if v.Expression.unknown {
		return Unknown{}, nil
	}
	var blocked placeholder
	partial := false
	for _, reference := range v.Expression.references {
		variable := scope[reference.Root]
		blocked = stronger(blocked, obstacle(variable.Data, reference.Path, reference.Depth, variable.Partial))
		partial = partial || variable.Partial
	}
	if blocked == nil {
		tree, err := v.Expression.run(scope, b)
		if err == nil {
			return tree, nil
		}
		// What fails on a part of an object may not fail on the whole.
		if failed := failure(v, err); !partial || errors.Is(failed, errTooCostly) {
			return nil, failed
		}
	}
	if reference, plain := v.AsReference(); plain && blocked != nil {
		// A copy of an object or a list keeps the parts of it that are at hand.
		if tree, found := reference.Path.Get(scope[reference.Root].Data); found && !IsPlaceholder(tree) {
			return tree, nil
		}
	}
	if blocked == (Unknown{}) || blocked == (Masked{}) {
		return blocked, nil
	}
	return Symbolic{Text: v.Interpolation()}, nil
}

func (e *Expression) run(scope Scope, b *Budget) (any, error) {
	program, err := e.program()
	if err != nil {
		return nil, err
	}
	spent := &meter{}
	defer func() { b.cost += min(spent.spent, CostLimit) }()
	activation := map[string]any{meterVariable: spent}
	for _, root := range rootsOf(e.references) {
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
	tree, err := jsonOf(result)
	if err != nil {
		return nil, err
	}
	return withoutOmitted(tree)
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

// compile checks e with every variable untyped, so that one program serves
// whatever schemas the variables have.
func compile(e *Expression) (cel.Program, error) {
	env, err := baseEnvironment()
	if err != nil {
		return nil, err
	}
	var variables []cel.EnvOption
	for _, root := range rootsOf(e.references) {
		variables = append(variables, cel.Variable(root, cel.DynType))
	}
	if env, err = env.Extend(variables...); err != nil {
		return nil, err
	}
	checked, issues := env.Compile(metered(unguessed(e.term)).String())
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	return env.Program(checked)
}

// generic lists the functions whose result takes its type from a collection.
var generic = []string{
	"distinct", "first", "flatten", "last", "merge", "reverse", "slice", "sortBy", "unwrapOpt", "optional.unwrap",
	"lists.insertAtIndex", "lists.removeAtIndex", "lists.setAtIndex",
}

// unguessed returns t with the result of each generic call marked as dyn. Given
// an untyped collection, the checker would guess that type from its first use.
func unguessed(t *Term) *Term {
	rebuilt := *t
	rebuilt.Args = make([]*Term, len(t.Args))
	for i, arg := range t.Args {
		rebuilt.Args[i] = unguessed(arg)
	}
	if (t.Op == CallOp || t.Op == MethodOp) && slices.Contains(generic, t.Name) {
		return Call("dyn", &rebuilt)
	}
	return &rebuilt
}

// Fold returns v with each expression that scope fully determines replaced by
// its result. The others, and those that fail, stay as they are.
func (v *Value) Fold(scope Scope) *Value { return new(Budget).Fold(v, scope) }

// Fold is v.Fold, paid for out of b. Once that is spent, nothing more is replaced.
func (b *Budget) Fold(v *Value, scope Scope) *Value {
	return v.Map(func(leaf *Value) *Value {
		if leaf.Kind == TemplateKind {
			return Template(b.Fold(List(leaf.Items...), scope).Items...).At(leaf.Place)
		}
		if leaf.Kind != ExpressionKind || slices.ContainsFunc(leaf.Roots(), func(root string) bool { return scope[root].Data == nil }) {
			return leaf
		}
		tree, failed := leaf.eval(scope, b)
		switch {
		case failed != nil || b.IsSpent() || !IsConcrete(tree):
			return leaf
		case isOmitted(tree):
			return nil
		default:
			return FromJSON(tree).At(leaf.Place)
		}
	})
}

// Prune returns only the parts of tree, the variable root, that references read.
func Prune(tree map[string]any, root string, references []Reference) map[string]any {
	pruned := map[string]any{}
	for _, reference := range references {
		if reference.Root != root {
			continue
		}
		// Go as deep as objects go, and keep whatever stands there whole.
		var path Path
		var field any = tree
		for _, step := range reference.Path {
			object, isObject := field.(map[string]any)
			if !isObject || step.Kind != KeyStep {
				break
			}
			if field = object[step.Key]; field == nil {
				if _, kept := path.Get(pruned); !kept {
					pruned = path.Set(pruned, map[string]any{})
				}
				break
			}
			path = path.Key(step.Key)
		}
		if field != nil && len(path) == 0 {
			return tree
		}
		if field != nil {
			pruned = path.Set(pruned, field)
		}
	}
	return pruned
}
