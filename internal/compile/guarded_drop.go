package compile

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// predictor works out, without a cluster, which nodes of one instance are active and what they read.
type predictor struct {
	graph  *workingGraph
	target policy.Target
	// scope holds what is known of the instance and its inputs.
	scope expr.Scope
}

// predict evaluates conditions. It gives a boolean, a placeholder of expr, or nil if they fail.
func (p predictor) predict(standIns expr.Substitution, conditions ...*expr.Value) any {
	if len(conditions) == 0 {
		return true
	}
	all := expr.List(conditions...).Substitute(standIns)
	scope := p.scope.Partially()
	for _, root := range all.Roots() {
		if p.graph.byID[root] != nil {
			scope[root] = expr.Variable{Data: expr.Symbolic{}, Partial: true}
		}
	}
	holds, _ := expr.All(all.Items, scope)
	return holds
}

// dropGuardedReferences finds the nodes that name, but do not read, one that the
// spec switches off. It keeps them if it can, and else warns that they are off too.
// It returns a stand-in for each node that is off.
func (p predictor) dropGuardedReferences() (expr.Substitution, diag.List) {
	if !slices.ContainsFunc(p.graph.Nodes, func(node plan.Node) bool { return len(node.Activation) > 0 }) {
		return nil, nil
	}
	var warnings diag.List
	inactive := expr.Substitution{}
	for i := range p.graph.Nodes {
		node := &p.graph.Nodes[i]
		named := expr.Substitution{}
		for _, id := range expr.List(node.Inputs()...).Roots() {
			if inactive[id] != nil {
				named[id] = inactive[id]
			}
		}
		mayExist := p.predict(named, node.Activation...) != false
		if mayExist && len(named) > 0 {
			kept, why := p.keepWithout(node, named)
			mayExist = kept
			warnings.Add(why...)
		}
		if !mayExist {
			inactive[node.ID] = expr.Dyn(expr.MapOf()).Value()
		}
	}
	return inactive, warnings
}

// keepWithout detaches a node from inactive ones that it names but does not read, and reports whether it could.
func (p predictor) keepWithout(node *plan.Node, inactive expr.Substitution) (bool, diag.List) {
	ids := slices.Sorted(maps.Keys(inactive))
	needed, allHCL := expr.Const(false), true
	for _, id := range ids {
		more, isHCL := readCondition(node, id)
		needed, allHCL = expr.Or(needed, more), allHCL && isHCL
	}
	stays := expr.Not(needed)
	switch p.predict(inactive, stays.Value()) {
	case nil, false, expr.Masked{}:
		return false, nil
	case true:
		stays = expr.Const(true)
	}
	if allHCL && p.target == policy.Direct {
		p.graph.detach(node, inactive, stays, p.target)
		return true, nil
	}
	remedy := "If it is to stay, compute the value from schema, and not from that node. If it is to go, say so in its own include_when."
	if allHCL {
		remedy = "On kro, a guarded reference may read only what the other template sets, and that node may have no ready_when or for_each. " + remedy
	}
	return false, diag.List{diag.Warningf(diag.InactiveByReference, "it is left out, and its objects are deleted, because it names the inactive %s, although only behind a guard", diag.Quoted(ids)).
		On(node.ID, "").At(node.Place).Fix("%s", remedy)}
}
