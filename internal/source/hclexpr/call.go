package hclexpr

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

func (w *walker) call(e *hclsyntax.FunctionCallExpr) value {
	name := strings.TrimPrefix(e.Name, "core::")
	switch {
	case (name == "try" || name == "can") && e.ExpandFinal:
		return w.refuse(name+"() cannot take its arguments from a list", "Write the arguments out.")
	case name == "try":
		return w.try(e.Args)
	case name == "can":
		return w.can(e.Args)
	}
	f, known := functionCalled(name)
	if !known {
		return unknownFunction(w.reporter, name)
	}
	reported := len(w.problems)
	args := mapEach(e.Args, w.lower)
	if len(w.problems) > reported {
		return invalid
	}
	if e.ExpandFinal {
		last := len(args) - 1
		list := w.build.toList(args[last])
		if !list.written {
			return expandedCall(w.build, name, args[:last], list)
		}
		args = append(args[:last], list.items...)
	}
	switch {
	case len(args) < f.minArgs || len(args) > f.maxArgs:
		return w.wrongCount(name, f.minArgs, f.maxArgs)
	case !allConstant(args...):
		return f.lower(w.build, args)
	}
	folded := *e
	folded.Name, folded.Args, folded.ExpandFinal = name, mapEach(args, w.literal), false
	return w.folded(folded.Value(&hcl.EvalContext{Functions: tffunc.Functions}))
}

// expandedCall lowers f(args, list...), where the length of the list is not known.
func expandedCall(b *builder, name string, args []value, list value) value {
	all := concatFunc(b, []value{tuple(args), list})
	switch name {
	case "min", "max":
		return minOrMax(b, name, all)
	case "concat":
		lists := b.mapped(all, b.toList)
		b.preconditions.add(cel("size(A) > 0", lists.term))
		return genericResult(listOf(lists.element().element()), cel("A.flatten()", lists.term))
	case "merge":
		all = b.mapped(all, func(item value) value { return mergeArgument(b, item) })
		return computed(mapOf(all.element().element()),
			cel("A.map(m, m.map(k, k)).flatten(1).distinct().transformMapEntry(_, k, {k: dyn(A.filter(m, k in m).reverse())[0][k]})", all.term))
	case "setunion", "setintersection", "setsubtract":
		return terraformResult(b, setOf(dynType), expr.TerraformExpanding(name, all.term))
	default:
		return terraformResult(b, notInCEL[name].result, expr.TerraformExpanding(name, all.term))
	}
}

func unknownFunction(r *reporter, name string) value {
	const remedy = "Call it in the module, declare the result in inputs, and read it as inputs.NAME."
	switch {
	case slices.Contains([]string{"timestamp", "plantimestamp", "uuid", "bcrypt"}, name):
		return r.refuse(name+"() is impure: it gives another result each time, and a composition is evaluated again at each plan and each repair", remedy)
	case strings.HasPrefix(name, "file"), slices.Contains([]string{"templatefile", "abspath", "pathexpand"}, name):
		return r.refuse(name+"() is impure: it reads the machine that it runs on, and a composition may run in the cluster", remedy)
	case slices.Contains([]string{"sensitive", "nonsensitive", "issensitive", "ephemeralasnull"}, name):
		return r.refuse(name+"() works on Terraform's marks, which a provider cannot see", "Declare a secret in inputs with sensitive = true, and read it as inputs.NAME.")
	case name == "templatestring":
		return r.refuse("templatestring() would run a template that cannot be checked beforehand", "Write the template in place, as a string or a heredoc. Or: "+remedy)
	}
	problem := diag.Errorf(diag.HCLUnsupported, "%s() is not among the functions of a composition", name)
	if nearest, ok := diag.Nearest(name, Functions()); ok {
		return r.report(problem.Fix("Did you mean %s()? If not: %s", nearest, remedy))
	}
	return r.report(problem.Fix("%s", remedy))
}
