package k8sops_test

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

// A run that loses every write from some point on, and whose host then saves
// nothing, is one that was killed there.
func TestARunKilledAtAnyWriteLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"create", "resume", "update"} {
		for position := range 4 {
			t.Run(fmt.Sprint(operation, position), func(t *testing.T) {
				f := newFixture(t, policy.Direct)
				if operation != "create" {
					f.define(configMaps("alpha", "old"))
					f.apply("{}")
				}
				killed := *f
				killed.proxy = faultproxy.New(t, f.proxy.Config())
				killed.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Skip: position, Fault: faultproxy.Forbidden})
				if operation == "resume" {
					killed.options.Token, f.options.Token = "", ""
				}
				killed.define(configMaps("alpha", "beta: after: [alpha]"))
				if result, problems := killed.try("spec: {data: {mode: b}}"); !problems.HasErrors() || result.Phase != artifact.PhaseIncomplete {
					t.Fatalf("the run ended %s, with %v", result.Phase, problems)
				}

				f.define(configMaps("alpha", "gamma"))
				f.apply("{}")
				f.mustBeQuiet("{}")
				f.Get("ConfigMap", "alpha").MustHave(".data.mode", "a")
				f.MustBeGone("ConfigMap", "beta")
				f.MustBeGone("ConfigMap", "old")
				f.destroy()
				f.equal("objects left", 0, len(f.List("ConfigMap", artifact.ManagedLabel)))
			})
		}
	}
}

func TestAKilledUpdateCanBeReverted(t *testing.T) {
	t.Parallel()
	const app = `
resources:
	app:
		template:
			apiVersion: apps/v1
			kind: Deployment
			metadata: {name: app, labels: {%s}}
			spec:
				replicas: 0
				selector: {matchLabels: {app: app}}
				template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: web, env: [{name: A, value: a}, %s]}]}}
`
	for name, writesLetThrough := range map[string]int{"before its write": 1, "after its write": 2} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.define(fmt.Sprintf(app, "", ""))
			f.apply("{}")

			killed := *f
			killed.proxy = faultproxy.New(t, f.proxy.Config())
			killed.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Skip: writesLetThrough, Fault: faultproxy.Forbidden})
			killed.define(fmt.Sprintf(app, "added: ours, shared: ours", "{name: B, value: b}"))
			killed.try("{}")
			const names = ".spec.template.spec.containers[0].env[*].name"
			f.Patch("Deployment", "app", "metadata: {labels: {shared: theirs}}").MustHave(names, []string{"A", "A B"}[writesLetThrough-1])

			f.apply("{}")
			reverted := f.Get("Deployment", "app").MustHave(names, "A").MustHave(".metadata.labels.shared", "theirs")
			f.equal("the label that was added", "", reverted.GetLabels()["added"])
			f.mustBeQuiet("{}")
		})
	}
}
