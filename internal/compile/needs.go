package compile

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/capability"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// CheckHost refuses what the host cannot do of a plan.
func CheckHost(p *artifact.Plan, host policy.Host) diag.List {
	if host == policy.Standalone {
		return capability.StandaloneHost.Negotiate(p.Needs())
	}
	return capability.TerraformHost.Negotiate(p.Needs())
}

// negotiate refuses the needs that a target's compiler does not meet. outside is as outsideNodes gives it.
func negotiate(target policy.Target, needs []policy.Capability, graph *workingGraph, outside map[string]bool) diag.List {
	compiler := capability.DirectCompiler
	if target == policy.KRO {
		compiler = capability.KROCompiler
	}
	var problems diag.List
	for _, need := range needs {
		// KRO's limits do not apply to the nodes that we handle ourselves.
		if outside[need.Node] || need.ID == policy.FeatureConditionalEdge && outside[need.Detail] {
			continue
		}
		for _, refusal := range compiler.Negotiate([]policy.Capability{need}) {
			problems.Add(refusal.At(placeOf(need, graph)))
		}
	}
	return problems
}

// placeOf finds what has the need: a node, else a status field, else the schema.
func placeOf(need policy.Capability, graph *workingGraph) diag.Place {
	if node := graph.byID[need.Node]; node != nil {
		return node.Place
	}
	for _, projection := range graph.Status.Projections {
		if "status."+projection.Path.String() == need.Detail ||
			slices.ContainsFunc(projection.Value.References(), func(r expr.Reference) bool { return r.String() == need.Detail }) {
			return projection.Value.Place
		}
	}
	return graph.Schemas.Spec.SimpleSchema.Where()
}
