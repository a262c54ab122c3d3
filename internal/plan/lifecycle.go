package plan

import (
	"cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// over returns base with the options set. What they leave out follows from
// what they set, and in doubt keeps the object.
func (o LifecycleOptions) over(base policy.Lifecycle) policy.Lifecycle {
	implied := base
	switch {
	case o.Management == policy.ReferenceOnly:
		implied = policy.External()
	case o.Creation == policy.RequireExisting:
		implied.Deletion, implied.UnusedEvidence = policy.Retain, ""
	case o.SharedScope != "" && base.Deletion == policy.Delete:
		implied.Deletion = policy.DeleteWhenUnused
	}
	if o.SharedScope != "" {
		implied.Instancing = policy.Instancing{Kind: policy.PerScope, Key: o.SharedScope}
		implied.Sharing, implied.UnusedEvidence = policy.Shareable, policy.Consumers
	}
	lifecycle := implied
	lifecycle.Creation = cmp.Or(o.Creation, implied.Creation)
	lifecycle.Management = cmp.Or(o.Management, implied.Management)
	lifecycle.Deletion = cmp.Or(o.Deletion, implied.Deletion)
	lifecycle.UnusedEvidence = o.UnusedEvidence
	if lifecycle.Deletion == policy.DeleteWhenUnused {
		lifecycle.UnusedEvidence = cmp.Or(o.UnusedEvidence, implied.UnusedEvidence)
	}
	return lifecycle
}

// checkLifecycle refuses a lifecycle, which the entry's options have given, if it contradicts itself.
func checkLifecycle(lifecycle policy.Lifecycle, entry Entry) diag.List {
	problem, remedy := contradiction(lifecycle)
	if problem == "" {
		return nil
	}
	return diag.List{diag.Errorf(diag.InvalidArgument, "%s", problem).On(entry.ID, "").At(entry.Place.Child("lifecycle")).Fix("%s", remedy)}
}

func contradiction(l policy.Lifecycle) (problem, remedy string) {
	whenUnused, shared := l.Deletion == policy.DeleteWhenUnused, l.Sharing == policy.Shareable
	switch {
	case l.Management == policy.ReferenceOnly && l != policy.External():
		return "a reference-only object is never created, shared or deleted", "Remove the other lifecycle options."
	case whenUnused && l.UnusedEvidence == "":
		return "delete-when-unused needs evidence that the object is unused", `Set unused_evidence = "owner-references", or give it a shared_scope, whose consumers are recorded.`
	case !whenUnused && l.UnusedEvidence != "":
		return "unused_evidence has no effect with this deletion", `Set deletion = "delete-when-unused", or remove it.`
	case l.UnusedEvidence == policy.Consumers && !shared:
		return "only a shared object records its consumers", "Give it a shared_scope."
	case shared && l.Deletion == policy.Delete:
		return "one instance would delete an object that others share", `Set deletion to "delete-when-unused" or "retain".`
	default:
		return "", ""
	}
}

// checkRerunLifecycles refuses rerun for a Job that is not the instance's alone to recreate.
func checkRerunLifecycles(nodes []Node) diag.List {
	var problems diag.List
	for _, node := range nodes {
		lifecycle := node.Lifecycle
		if node.Rerun != "" && (lifecycle.Creation == policy.RequireExisting || lifecycle.Sharing == policy.Shareable || lifecycle.Deletion != policy.Delete) {
			problems.Add(diag.Errorf(diag.InvalidArgument, "rerun recreates the Job, so it cannot be retained, shared, or made by someone else").
				On(node.ID, "").At(node.Place).Fix("Remove rerun, or the lifecycle options."))
		}
	}
	return problems
}
