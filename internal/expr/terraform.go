package expr

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

// HCL may call functions of Terraform's that CEL cannot express. Our evaluator has
// them all behind these two, which KRO lacks. Each takes a name and a list of arguments.
const (
	callTerraform    = "terraform_"
	canCallTerraform = "terraformCan_"
)

// Terraform returns a call of one of Terraform's functions. Its static type is dyn.
func Terraform(function string, args ...*Term) *Term {
	return TerraformExpanding(function, ListOf(args...))
}

// TerraformExpanding is Terraform for a term that gives the list of the arguments.
func TerraformExpanding(function string, args *Term) *Term {
	return Call(callTerraform, Const(function), args)
}

// Succeeds returns the condition under which a call that Terraform returned gives a result.
func Succeeds(call *Term) *Term { return Call(canCallTerraform, call.Args...) }

func (t *Term) isTerraformCall() bool { return t.IsCall(callTerraform) || t.IsCall(canCallTerraform) }

// TerraformFunctions lists the functions of Terraform's that v calls, in order and without repeats.
func (v *Value) TerraformFunctions() []string {
	var names []string
	var visit func(*Term)
	visit = func(t *Term) {
		if t.isTerraformCall() && len(t.Args) > 0 {
			names = append(names, fmt.Sprint(t.Args[0].Const))
		}
		for _, arg := range t.Args {
			visit(arg)
		}
	}
	for _, e := range v.Expressions() {
		visit(e.term)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// FoldTerraform returns v with the result in the place of each call of Terraform's
// that reads no variable, as one of an inlined input does. A call that fails stays.
func (b *Budget) FoldTerraform(v *Value) *Value {
	return v.Map(func(leaf *Value) *Value {
		switch {
		case len(leaf.TerraformFunctions()) == 0:
			return leaf
		case leaf.Is(TemplateKind):
			return Template(b.FoldTerraform(List(leaf.Items...)).Items...).At(leaf.Place)
		default:
			return b.foldTerraform(leaf.Expression.term).Value().At(leaf.Place)
		}
	})
}

func (b *Budget) foldTerraform(t *Term) *Term {
	if t.Calls(callTerraform) || t.Calls(canCallTerraform) {
		// The largest part that reads nothing is computed whole, as a call within it may read the variable of a loop.
		if v := t.Value(); len(v.Roots()) == 0 && !t.IsOptional() && !t.IsCall(optionalEntry) && !t.Calls("omit") {
			return b.folded(v)
		}
	}
	args := make([]*Term, len(t.Args))
	for i, arg := range t.Args {
		args[i] = b.foldTerraform(arg)
	}
	return t.withArgs(args...)
}

func (b *Budget) folded(v *Value) *Term {
	t := v.Expression.term
	tree, err := evaluation{budget: b, forVariable: true}.result(v)
	if err != nil {
		return t
	}
	result := literalTerm(tree)
	if _, isBool := tree.(bool); isBool || result.Op == IdentOp {
		return result // a condition must have the static type bool
	}
	return Dyn(result).Spelled(t.Spelling)
}

// literalTerm writes a JSON tree in CEL. Unlike a Value, it keeps a whole double a double.
func literalTerm(tree any) *Term {
	switch tree := tree.(type) {
	case []any:
		items := make([]*Term, len(tree))
		for i, item := range tree {
			items[i] = literalTerm(item)
		}
		return ListOf(items...)
	case map[string]any:
		var entries []*Term
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			entries = append(entries, Const(key), literalTerm(tree[key]))
		}
		return MapOf(entries...)
	case Unknown:
		return Ident(unknownRoot)
	default:
		return Const(tree)
	}
}

func terraformDeclarations() []cel.EnvOption {
	declare := func(name string, result *cel.Type, finish func(tree any, err error) ref.Val) cel.EnvOption {
		return cel.Function(name, cel.Overload(name, []*cel.Type{cel.StringType, cel.ListType(cel.DynType)}, result,
			cel.BinaryBinding(func(function, args ref.Val) ref.Val {
				return finish(callTerraformFunction(fmt.Sprint(function.Value()), args))
			})))
	}
	return []cel.EnvOption{
		declare(callTerraform, cel.DynType, func(tree any, err error) ref.Val {
			if err != nil {
				return types.WrapErr(err)
			}
			return types.DefaultTypeAdapter.NativeToValue(tree)
		}),
		declare(canCallTerraform, cel.BoolType, func(_ any, err error) ref.Val { return types.Bool(err == nil) }),
	}
}

func callTerraformFunction(function string, args ref.Val) (result any, err error) {
	tree, err := jsonOf(args)
	if list, _ := tree.([]any); err == nil {
		result, err = tffunc.CallJSON(function, list)
	}
	if err != nil {
		return nil, fmt.Errorf("%s(): %w", function, err)
	}
	return result, nil
}
