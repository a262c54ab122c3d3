package compile

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// forRerun returns the apply policy of a Job with rerun, which must be free to recreate it.
func forRerun(apply policy.Apply) *policy.Apply {
	if apply.Strategy == policy.CreateOnly {
		apply.Strategy = ""
	}
	apply.ImmutableFieldPolicy = policy.ImmutableRecreate
	return new(apply.Effective())
}

// CheckJobs warns of each Job that will be run again and again, because its TTL deletes it.
func CheckJobs(compiled *artifact.Plan) diag.List {
	var warnings diag.List
	for _, resource := range compiled.Resources {
		ttl := resource.Desired.Get("spec", "ttlSecondsAfterFinished")
		if ttl == nil || resource.Identity.GroupKind() != kinds.Job || resource.Rerun != "" {
			continue
		}
		switch warning := diag.Warningf(diag.JobRunsAgain, "the Job will run again whenever its TTL has deleted it").On(resource.ID, kinds.JobTTL.String()).At(ttl.Place); resource.Role {
		case artifact.RoleApplication:
			warnings.Add(warning.Fix(`Set rerun = "on-change" on its entry, so that it runs once for each content and the plan stays empty.`))
		case artifact.RoleGraphChild:
			warnings.Add(warning.Fix(`Remove the TTL, or use target = "direct" with rerun = "on-change".`))
		default:
		}
	}
	return warnings
}
