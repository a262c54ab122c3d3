package plan

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// checkAwaited warns of a node that something is after_ready, if nothing says what ready means for it.
// It must run before the node is given its kind's strategy.
func (c *capturing) checkAwaited(node *Node) {
	stated := node.Readiness.Strategy != policy.Strategy{} || len(node.Readiness.ReadyWhen) > 0
	if node.Desired == nil || stated || readiness.Known(node.Identity.GroupKind()) {
		return
	}
	c.report(diag.Warningf(diag.WaitsForNothing, "after_ready waits for nothing while this %s has no status, as its kind has no readiness rule", node.Identity.Kind).
		On(node.ID, "").At(node.Place).
		Fix(`Set readiness = "ready-condition" if it reports a Ready condition, or say what to wait for in ready_when. If it has no status, use after.`))
}
