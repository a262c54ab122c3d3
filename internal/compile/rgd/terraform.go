package rgd

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// alternatives says, for some functions that KRO's CEL lacks, what it can do instead.
var alternatives = map[string]string{
	"yamlencode": "Use jsonencode(), as JSON is YAML too",
	"yamldecode": "Use jsondecode()",
	"sha1":       "Use sha256()",
	"sha512":     "Use sha256()",
	"replace":    "Replace plain text, and not a /regular expression/",
	"regex":      "Use a constant pattern without groups",
	"regexall":   "Use a constant pattern without groups",
	"format":     "Use a constant format with %s, %q, %t, %d or a padded %03d",
	"formatlist": "Write a for expression",
	"jsondecode": "Call it outside try() and can()", "base64decode": "Call it outside try() and can()",
}

// withTerraformFolded computes the calls of Terraform's functions that are the
// same for every instance, and refuses the others that the RGD would hold.
func (s indexed) withTerraformFolded() (indexed, diag.List) {
	var budget expr.Budget
	var problems diag.List
	fold := func(node string, path expr.Path, value *expr.Value) *expr.Value {
		if len(value.TerraformFunctions()) == 0 {
			return value
		}
		value = budget.FoldTerraform(value)
		for below, leaf := range value.Leaves() {
			if problem, found := terraformProblem(leaf); found {
				problems.Add(problem.On(node, path.Join(below...).String()).At(leaf.Place))
			}
		}
		return value
	}
	s.Nodes = slices.Clone(s.Nodes)
	for i, node := range s.Nodes {
		if !s.Outside[node.ID] {
			// We evaluate failed_when ourselves.
			node.Readiness.FailedWhen = nil
			s.Nodes[i].Intent = node.Rewrite(func(value *expr.Value) *expr.Value { return fold(node.ID, nil, value) })
			keepListTypes(s.Nodes[i].Iteration)
		} else if s.read[node.ID] {
			s.Nodes[i].Identity.Name = fold(node.ID, expr.Keys("metadata", "name"), node.Identity.Name)
			s.Nodes[i].Activation = fold(node.ID, expr.Keys("include_when"), expr.List(node.Activation...)).Items
		}
	}
	s.Status.Projections = slices.Clone(s.Status.Projections)
	for i, projection := range s.Status.Projections {
		if projection.PersistedPath != nil {
			s.Status.Projections[i].Value = fold("", expr.Keys("status").Join(projection.Path...), projection.Value)
		}
	}
	return s, append(problems, budget.Problems(diag.Place{})...)
}

// keepListTypes gives a list type to the lists that folding has left as dyn, as KRO iterates only over a static list.
func keepListTypes(iterators []expr.Iterator) {
	for i, iterator := range iterators {
		if list := iterator.List; list.Is(expr.ExpressionKind) && list.Expression.Term().IsCall("dyn") {
			iterators[i].List = expr.Call(operators.Add, expr.ListOf(), list.Expression.Term()).Value().At(list.Place)
		}
	}
}

func terraformProblem(leaf *expr.Value) (diag.Diagnostic, bool) {
	functions := leaf.TerraformFunctions()
	if len(functions) == 0 || leaf.HasUnknown() {
		return diag.Diagnostic{}, false
	}
	if len(leaf.Roots()) == 0 {
		if _, err := leaf.Eval(nil); err != nil {
			return diag.Errorf(diag.ExpressionFailed, "%s", err), true
		}
	}
	remedy := "Call it in the module, and pass the result in spec or inputs"
	if alternative, ok := alternatives[functions[0]]; ok {
		remedy = alternative + ". Or call it in the module and pass the result in spec or inputs"
	}
	return diag.Errorf(diag.Unsupported, "the kro target cannot compute %s: it depends on the instance, and KRO's expressions cannot do what %s() does there", leaf.Quote(), functions[0]).
		Fix("%s%s", remedy, orDirect), true
}
