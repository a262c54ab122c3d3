package compile

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// By KRO's rule, a node is inactive if it names an inactive node anywhere. In
// HCL, as in Terraform, a reference counts only if it is evaluated. So a guarded
// reference in HCL is replaced by a stand-in, and its node gets a condition that
// switches it off just when the reference would have been read.

// conditionTerm returns a condition as a boolean. An empty optional counts as false.
func conditionTerm(condition *expr.Value) *expr.Term {
	term, _ := condition.Term()
	if term.IsOptional() {
		return term.Method("orValue", expr.Const(false))
	}
	return term
}

// andOnce returns all && more, without the conjuncts of more that all has already.
func andOnce(all, more *expr.Term) *expr.Term {
	if more.IsCall(operators.LogicalAnd) {
		return andOnce(andOnce(all, more.Args[0]), more.Args[1])
	}
	if implies(all, more) {
		return all
	}
	return expr.And(all, more)
}

// implies reports whether it is plain from their syntax that b holds wherever a does.
func implies(a, b *expr.Term) bool {
	switch {
	case b.IsCall(operators.LogicalAnd):
		return implies(a, b.Args[0]) && implies(a, b.Args[1])
	case a.IsCall(operators.LogicalAnd):
		return implies(a.Args[0], b) || implies(a.Args[1], b)
	case a.Const == false || a.String() == b.String():
		return true
	default:
		return a.IsCall(operators.LogicalOr) && implies(a.Args[0], b) && implies(a.Args[1], b)
	}
}

// readCondition returns the condition under which a node reads the node id, and whether all that names it is HCL.
func readCondition(node *plan.Node, id string) (needed *expr.Term, isHCL bool) {
	inputs := expr.List(node.Inputs()...)
	if !slices.Contains(inputs.Roots(), id) {
		return expr.Const(false), true
	}
	needed = node.Desired.Needs(id)
	for _, iterator := range slices.Backward(node.Iteration) {
		if list, _ := iterator.List.Term(); needed.Op != expr.ConstOp {
			needed = list.Method("exists", expr.Ident(iterator.Name), needed)
		}
		needed = expr.Or(iterator.List.Needs(id), needed)
	}
	isCEL := func(leaf *expr.Value) bool { return slices.Contains(leaf.Roots(), id) && !leaf.HasHCLRules() }
	return expr.Or(expr.List(node.Activation...).Needs(id), needed), !inputs.Contains(isCEL)
}

// detach replaces what a node reads of others by stand-ins. The node then exists only while stays
// holds. On direct it is still written after those others.
func (g *workingGraph) detach(node *plan.Node, standIns expr.Substitution, stays *expr.Term, target policy.Target) {
	if stays.Const != true {
		node.Activation = append(slices.Clip(node.Activation), stays.Value().At(node.Place))
	}
	node.Intent = node.Rewrite(func(value *expr.Value) *expr.Value { return value.Substitute(standIns) })

	var edges []policy.Edge
	for _, edge := range g.Edges {
		switch {
		case edge.To != node.ID || edge.Kind != policy.OutputEdge:
			edges = append(edges, edge)
		case standIns[edge.From] != nil && target == policy.Direct:
			edges = append(edges, policy.Edge{Kind: policy.ExistenceEdge, From: edge.From, To: edge.To})
		}
	}
	g.Edges = policy.SortedEdges(append(edges, node.OutputEdges(g.byID)...))
}
