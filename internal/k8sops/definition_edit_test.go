package k8sops_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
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
	other := fixtureOn(t, testcluster.Shared(t), policy.Direct)
	other.define(`resources: {held: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: app-held, namespace: ` + f.Namespace + `}}}}`)
	other.apply("")
	f.mustReport(planAdding("held"), diag.SeverityError, diag.ObjectExists, other.plan.Owner.ID())
	if problems := planAdding("new"); problems.Has(diag.ObjectAdopted) {
		t.Errorf("nothing is taken over, yet: %v", problems)
	}
}

func TestADiffOnKROIgnoresTheLabelThatKROOverrides(t *testing.T) {
	f := newFixture(t, policy.KRO)
	f.define(`resources: {config: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config, labels: {app.kubernetes.io/managed-by: us}}}}}`)
	f.apply("")
	ctx, executor := f.start()
	f.equal("changes", []k8sops.Change(nil), must(executor.Diff(ctx, f.plan, k8sops.DiffOptions{Caller: f.options.Caller}))(f))
}
