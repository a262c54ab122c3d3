package source

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestInstance(t *testing.T) {
	got, problems := Instance(given(t, `
name: shop
namespace: UNKNOWN
labels: {a: b}
annotations: null
spec: {script: "echo ${HOME}"}
secret_versions: UNKNOWN
artifacts: {image: {ref: UNKNOWN}}
apply: {strategy: server-side-apply}
apply_overrides: {web: {field_conflict_policy: force-owned-fields, existing_resource: patch, immutable_field_policy: recreate}}
status: UNKNOWN
wait: true
`))
	wantProblems(t, problems)
	want := plan.Instance{
		Name: expr.String("shop"), Namespace: expr.UnknownValue(), Labels: given(t, "a: b"), Spec: given(t, "script: echo ${HOME}"),
		SecretVersions: expr.UnknownValue(), Artifacts: given(t, "image: {ref: UNKNOWN}"),
		Apply: policy.Apply{Strategy: policy.ServerSideApply},
		ApplyOverrides: map[string]policy.Apply{"web": {
			FieldConflictPolicy: policy.ConflictForce, ExistingResource: policy.ExistingPatch, ImmutableFieldPolicy: policy.ImmutableRecreate,
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnUnknownApplyPolicyIsNotJudged(t *testing.T) {
	for _, text := range []string{
		"UNKNOWN",
		"{name: a, apply: {strategy: UNKNOWN, field_conflict_policy: fail}, apply_overrides: {web: {field_conflict_policy: fail}}}",
		"{name: a, apply_overrides: {web: UNKNOWN}}",
	} {
		if got, problems := Instance(given(t, text)); !got.ApplyUnknown || len(problems) > 0 {
			t.Errorf("%s: got %+v, %v", text, got, problems)
		}
	}
}

func TestFaultyInstance(t *testing.T) {
	_, problems := Instance(given(t, "{specs: {}, labels: [a], apply: {patchType: merge}, apply_overrides: {web: {strategy: replace, patch_type: merge}}}"))
	wantProblems(t, problems, `Did you mean "spec"?`, "has no name", "INVALID_ARGUMENT|At labels.", `"patch_type"`, "At apply_overrides.web.patch_type.")
}
