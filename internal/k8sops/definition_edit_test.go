package k8sops_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// The instance may be in another state, so the composition's own plan has to say it.
func TestAnEditOfADefinitionNamesWhatKROWouldTakeOver(t *testing.T) {
	f := newFixture(t, policy.KRO)
	const composition = `
resources:
	config: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}}}`
	f.define(composition)
	f.apply("")
	f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: app-theirs}}")

	planAdding := func(suffix string) diag.List {
		definition := f.capture(composition + `
	added: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${schema.metadata.name}-` + suffix + `"}}}`)
		ctx, executor := f.start()
		return executor.DryRun(ctx, definition, k8sops.DryRunOptions{Caller: k8sops.Caller{Host: policy.Terraform, Token: f.definitionToken}, Changing: []string{artifact.GraphID}})
	}
	f.mustReport(planAdding("theirs"), diag.SeverityWarning, diag.ObjectAdopted, f.Namespace+"/app-theirs")
	if problems := planAdding("new"); problems.Has(diag.ObjectAdopted) {
		t.Errorf("nothing is taken over, yet: %v", problems)
	}
}
