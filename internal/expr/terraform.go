package expr

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

// HCL may call Terraform functions that CEL cannot express. Our evaluator provides them through these two CEL
// functions, which KRO does not have. Each takes the name of the function and a list of arguments.
const (
	callTerraform    = "terraform_"
	canCallTerraform = "terraformCan_"
)

// Terraform returns a call of a Terraform function. Its static type is dyn.
func Terraform(function string, args ...*Term) *Term {
	return TerraformExpanding(function, ListOf(args...))
}

// TerraformExpanding is Terraform for a term that gives the list of the arguments.
func TerraformExpanding(function string, args *Term) *Term {
	return Call(callTerraform, Const(function), args)
}

// Succeeds returns the condition that a call from Terraform or TerraformExpanding does not fail.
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

// FoldTerraform replaces each call of a Terraform function that reads no variable by its result. Inlining an input
// makes such calls. A call that fails is left in place.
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
		// Compute the outermost term without free variables, as a call inside it may read a loop's variable.
		if v := t.Value(); len(v.Roots()) == 0 && !t.IsOptional() && !t.IsCall(optionalEntry) && !t.Calls("omit") {
			return b.folded(v)
		}
	}
	return t.MapArgs(b.foldTerraform)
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
	if err == nil {
		list, _ := tree.([]any)
		result, err = tffunc.CallJSON(function, list)
	}
	if err != nil {
		return nil, fmt.Errorf("%s(): %w", function, err)
	}
	return result, nil
}
