package plan

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func isJob(object *expr.Value) bool { return typeOf(object).GroupKind() == kinds.Job }

// checkReruns refuses rerun where there is no Job, or where the Job is not the instance's alone to recreate.
func (c *capturing) checkReruns() {
	nodes := ByID(c.Nodes)
	for _, entry := range c.definition.Entries {
		isIdle := entry.ExternalRef != nil || entry.Hook != nil || entry.Nested != nil && entry.Nested.Singleton != ""
		hasJob := slices.ContainsFunc(c.groups[entry.ID], func(id string) bool { return nodes[id].Rerun != "" })
		if entry.Rerun != "" && !hasJob && !isIdle && !c.open && !c.lacksChartObjects() {
			c.report(diag.Errorf(diag.InvalidArgument, "rerun is for a Job, and this entry has none").On(entry.ID, "").At(entry.Place.Child("rerun")).
				Fix(`Remove it. To recreate another kind when it cannot be updated, set immutable_field_policy = "recreate" on the instance.`))
		}
	}
	for _, node := range c.Nodes {
		lifecycle := node.Lifecycle
		if node.Rerun != "" && (lifecycle.Creation == policy.RequireExisting || lifecycle.Sharing == policy.Shareable || lifecycle.Deletion != policy.Delete) {
			c.report(diag.Errorf(diag.InvalidArgument, "rerun recreates the Job, so it cannot be retained, shared, or made by someone else").
				On(node.ID, "").At(node.Place).Fix("Remove rerun, or the lifecycle options."))
		}
	}
}
