package plan

import (
	"cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// lifecycle lays an entry's options over base. A dimension that they leave out
// follows from those that they set, always toward keeping the object.
func (c *capturing) lifecycle(base policy.Lifecycle, entry Entry) policy.Lifecycle {
	options := entry.Lifecycle
	implied := base
	switch {
	case options.Management == policy.ReferenceOnly:
		implied = policy.External()
	case options.Creation == policy.RequireExisting:
		implied.Deletion, implied.UnusedEvidence = policy.Retain, ""
	case options.SharedScope != "" && base.Deletion == policy.Delete:
		implied.Deletion = policy.DeleteWhenUnused
	}
	lifecycle := implied
	lifecycle.Creation = cmp.Or(options.Creation, implied.Creation)
	lifecycle.Management = cmp.Or(options.Management, implied.Management)
	lifecycle.Deletion = cmp.Or(options.Deletion, implied.Deletion)
	if options.SharedScope != "" {
		lifecycle.Instancing = policy.Instancing{Kind: policy.PerScope, Key: options.SharedScope}
		lifecycle.Sharing, implied.UnusedEvidence = policy.Shareable, policy.Consumers
	}
	if lifecycle.UnusedEvidence = options.UnusedEvidence; lifecycle.Deletion == policy.DeleteWhenUnused {
		lifecycle.UnusedEvidence = cmp.Or(options.UnusedEvidence, implied.UnusedEvidence)
	}
	if problem, remedy := contradiction(lifecycle); problem != "" {
		c.report(diag.Errorf(diag.InvalidArgument, "%s", problem).On(entry.ID, "").At(entry.Place.Child("lifecycle")).Fix("%s", remedy))
	}
	return lifecycle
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
