package plan

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// setReadinessStrategies gives each object that has no strategy that of its kind. It warns
// of one that another node is after_ready, if nothing says what ready means for it.
func setReadinessStrategies(nodes []Node, edges []policy.Edge) diag.List {
	awaited := map[string]bool{}
	for _, edge := range edges {
		awaited[edge.From] = awaited[edge.From] || edge.Kind == policy.ReadyEdge
	}
	var warnings diag.List
	for i := range nodes {
		node := &nodes[i]
		if !node.isObject() || node.Readiness.Strategy != (policy.Strategy{}) {
			continue
		}
		kind := node.Identity.GroupKind()
		node.Readiness.Strategy = readiness.Default(kind)
		switch {
		case !awaited[node.ID] && node.Lifecycle.Management == policy.ReferenceOnly:
			node.Readiness.Strategy = readiness.Exists
		case awaited[node.ID] && len(node.Readiness.ReadyWhen) == 0 && !readiness.Known(kind):
			warnings.Add(diag.Warningf(diag.WaitsForNothing, "after_ready waits for nothing while this %s has no status, as its kind has no readiness rule", kind.Kind).
				On(node.ID, "").At(node.Place).
				Fix(`Set readiness = "ready-condition" if it reports a Ready condition, or say what to wait for in ready_when. If it has no status, use after.`))
		}
	}
	return warnings
}
