package secrets

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/redact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// inlineData gives the data of a Secret that is all in the plan itself, or nil.
func inlineData(resource artifact.Resource) *expr.Value {
	data := kinds.SecretValues(resource.Desired)
	isInline := kinds.IsSecret(resource.Identity.GroupKind()) && data.Contains(func(*expr.Value) bool { return true }) &&
		!slices.ContainsFunc(data.Roots(), func(root string) bool { return root != expr.InstanceRoot })
	if !isInline {
		return nil
	}
	return data
}

// HasInline reports whether a plan's digests cover Secret data, and so are hashes of it that could be guessed.
// The stored digest of a singleton's spec depends on the answer, so that must never change for a plan.
func HasInline(plan *artifact.Plan) bool {
	return slices.ContainsFunc(plan.Resources, func(resource artifact.Resource) bool {
		inGraph := resource.Role == artifact.RoleGraph && resource.Operation == artifact.Write && len(resource.SensitivePaths) > 0
		return inGraph || inlineData(resource) != nil
	})
}

// StorableDigests gives those of a plan's digests that cover no Secret data: of the
// plan itself, and of its immutable spec fields.
func StorableDigests(plan *artifact.Plan, reporter *report.Reporter) (artifact.Digests, map[string]string) {
	if !HasInline(plan) {
		return plan.Digests, plan.ImmutableSpec
	}
	var inline redact.Redactor
	for _, resource := range plan.Resources {
		inline.Derived(inlineData(resource).JSON())
	}
	storable := maps.Clone(plan.ImmutableSpec)
	for path, leaf := range plan.Bindings.Instance.Leaves() {
		if text, _ := leaf.Text(); len(storable) == 0 || !inline.Covers(text) {
			continue
		}
		for ; len(path) > 0; path = path[:len(path)-1] {
			if _, immutable := storable[path.String()]; immutable {
				delete(storable, path.String())
				reporter.Add(diag.Warningf(diag.InlineSecret, "the field is marked immutable, but that cannot be enforced: its value goes into a Secret, so no digest of it is stored").
					On("", path.String()).Fix("Use a sensitive input: its value stays as it is until its version changes."))
			}
		}
	}
	return artifact.Digests{}, storable
}
