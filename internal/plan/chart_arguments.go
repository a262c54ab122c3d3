package plan

import (
	"strconv"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// chartArguments evaluates the arguments of a ChartNode.
type chartArguments struct {
	node     Node
	scope    expr.Scope
	unknown  bool
	problems diag.List
}

func (a *chartArguments) evaluate(value *expr.Value) any {
	tree, err := value.Eval(a.scope)
	if err != nil {
		a.problems.Add(diag.Errorf(diag.ExpressionFailed, "%s", err).On(a.node.ID, "").At(value.Place.Or(a.node.Place)))
	}
	a.unknown = a.unknown || expr.HasUnknown(tree)
	return tree
}

func (a *chartArguments) text(key string) string {
	return a.asText(key, a.evaluate(a.node.Desired.Get(key)))
}

func (a *chartArguments) texts(key string) []string {
	tree := a.evaluate(a.node.Desired.Get(key))
	items, isList := tree.([]any)
	if !isList && tree != nil {
		items = []any{tree}
	}
	var texts []string
	for _, item := range items {
		texts = append(texts, a.asText(key, item))
	}
	return texts
}

func (a *chartArguments) asText(key string, tree any) string {
	text, isText := tree.(string)
	if !isText && tree != nil && !expr.HasUnknown(tree) {
		a.problems.Add(diag.Errorf(diag.InvalidArgument, "%s takes text that is known at plan time", key).On(a.node.ID, key).
			At(a.node.Desired.Get(key).Where().Or(a.node.Place)).Fix("Use a literal, the spec or an ordinary input."))
	}
	return text
}

// values gives the entry's values, in which only what the apply must compute is still an expression.
func (a *chartArguments) values() *expr.Value {
	position := -1
	return a.node.pending.Values.Map(func(written *expr.Value) *expr.Value {
		if !written.IsComputed() {
			return written
		}
		position++
		key := strconv.Itoa(position)
		resolved := a.resolve(a.node.Desired.Get("expressions", key), written)
		if conversion := a.node.pending.conversions[key]; conversion != "" && resolved.IsComputed() {
			term, _ := resolved.Term()
			return expr.Call(conversion, term).Value().At(written.Place)
		}
		return resolved
	})
}

// resolve evaluates an expression that has been inlined and flattened. What the plan cannot compute of it is
// taken from written, the expression as its author wrote it, since the second capture flattens it again.
func (a *chartArguments) resolve(flattened, written *expr.Value) *expr.Value {
	if flattened == nil || !flattened.HasComputed() {
		return flattened // An ordinary input keeps its nulls, which delete defaults.
	}
	tree := a.evaluate(flattened)
	if tree == nil {
		return nil
	}
	return withExpressions(tree, written).At(written.Place)
}

// withExpressions gives the value of a tree, with the part of source that computes each placeholder.
func withExpressions(tree any, source *expr.Value) *expr.Value {
	if expr.IsConcrete(tree) || expr.HasUnknown(tree) && expr.IsPlaceholder(tree) {
		return expr.FromJSON(tree)
	}
	term, _ := source.Term()
	below := func(child, key any) *expr.Value {
		return withExpressions(child, expr.Call(operators.Index, expr.Dyn(term), expr.Const(key)).Value().At(source.Place))
	}
	switch tree := tree.(type) {
	case map[string]any:
		fields := map[string]*expr.Value{}
		for key, field := range tree {
			fields[key] = below(field, key)
		}
		return expr.Object(fields)
	case []any:
		items := make([]*expr.Value, len(tree))
		for i, item := range tree {
			items[i] = below(item, int64(i))
		}
		return expr.List(items...)
	default:
		return source
	}
}
