package k8sops_test

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

// moveTo defines a composition for another target.
func (f *fixture) moveTo(target policy.Target, composition string) {
	f.t.Helper()
	f.target = target
	f.define(composition)
}

func TestAMoveKeepsUpWithEachStrategy(t *testing.T) {
	f := newFixture(t, policy.Direct)
	const composition = `
schema: {data: "map[string]string"}
resources:
	config: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: "${schema.spec.data}"}}
	server: {template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: server}, spec: {replicas: 0, selector: {matchLabels: {app: server}}, template: {
		metadata: {labels: {app: server}}, spec: {containers: [{name: "${schema.spec.data.map(key, key)[0]}", image: server}]}}}}}`
	f.define(composition)
	f.apply("spec: {data: {first: x}}")
	uid := f.UID("ConfigMap", "config")
	f.Patch("ConfigMap", "config", "{data: {others: x}}")
	for i, strategy := range []policy.ApplyStrategy{policy.ServerSideApply, policy.CreateOrPatch} {
		for _, target := range []policy.Target{policy.KRO, policy.Direct} {
			key := fmt.Sprint(target, i)
			instance := fmt.Sprintf("{spec: {data: {%s: x}}, apply: {strategy: %s, field_manager: manager%d}}", key, strategy, i)
			f.moveTo(target, composition)
			if problems := f.dryRun(instance, "config", "server"); len(problems) > 0 {
				t.Fatal(problems)
			}
			f.apply(instance)
			f.equal("data", map[string]any{key: "x", "others": "x"}, f.Get("ConfigMap", "config").MustHave(".metadata.uid", uid).Object["data"])
			f.Get("Deployment", "server").MustHave(".spec.template.spec.containers[*].name", key)
			f.mustDrift()
		}
	}
}

func TestAMoveToDirectKeepsTheUIDAndChildrenThatNoApplyHasSeen(t *testing.T) {
	f := newFixture(t, policy.KRO)
	const composition = `
resources:
	seed: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: seed}, data: {uid: "${schema.metadata.uid}"}}}
	late: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "late-${seed.metadata.uid}"}}}`
	f.define(composition)
	f.options.Wait = false
	f.apply("")
	seed := f.Await("ConfigMap", "seed")
	late := f.Await("ConfigMap", "late-"+string(seed.GetUID()))

	// Someone has suspended it already, with KRO's older word for that.
	f.Patch(f.kind, "app", "{metadata: {annotations: {kro.run/reconcile: disabled}}}")
	f.AwaitField(f.kind, "app", `.status.conditions[?(@.type=="ResourcesReady")].reason`, "ReconciliationSuspended")
	f.moveTo(policy.Direct, composition)
	f.apply("")
	f.MustBeGone(f.kind, "app")
	f.Get("ConfigMap", "seed").MustHave(".data.uid", seed.Field(".data.uid"))
	f.Get("ConfigMap", late.GetName()).MustHave(".metadata.uid", string(late.GetUID()))

	f.moveTo(policy.KRO, composition)
	f.refused("", diag.MoveRefused, "seed")
	f.MustBeGone(f.kind, "app")
}

func TestAMoveToKROReleasesWhatItOnlyReadsAndIsNotRolledBack(t *testing.T) {
	f := newFixture(t, policy.Direct)
	const live = `
	live: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "live-${kept.metadata.uid}"}}}`
	f.define(`
resources:
	kept: {lifecycle: {deletion: retain}, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}}` + live)
	f.apply("")
	name := "live-" + f.UID("ConfigMap", "kept")
	uid := f.UID("ConfigMap", name)

	f.moveTo(policy.KRO, `
schema: {fails: boolean | default=false}
resources:
	kept: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}}
	check:
		include_when: ["${schema.spec.fails}"]
		template: {apiVersion: batch/v1, kind: Job, metadata: {name: check}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: testenv/fails}]}}}}`+live)
	f.options.Wait, f.options.Restore = false, true
	f.refused("spec: {fails: true}", diag.ObjectFailed, string(diag.TargetMove))
	f.apply("")
	f.Get("ConfigMap", name).MustHave(".metadata.uid", uid)

	ctx, executor := f.start()
	must(executor.Delete(ctx, f.plan.Owner, k8sops.DeleteOptions{Caller: f.options.Caller}))(f)
	f.MustBeGone("ConfigMap", name)
	f.equal("labels", 0, len(f.Get("ConfigMap", "kept").GetLabels()))
}

func TestAMoveThatAddsASeededEntryCanBeResumed(t *testing.T) {
	f := newFixture(t, policy.Direct)
	const composition = "resources:\n\tconfig: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}}}"
	f.define(composition)
	f.apply("")
	f.moveTo(policy.KRO, composition+`
	seeded: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: seeded}, data: {uid: "${schema.metadata.uid}"}}}`)
	created := f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("app")), Fault: faultproxy.Forbidden})
	f.proxy.Inject(faultproxy.Rule{Match: func(faultproxy.Request) bool { return created.Hits() > 0 }, Fault: faultproxy.Forbidden})
	f.refused("", diag.Forbidden)
	f.proxy.Reset()
	f.apply("")
	f.Get("ConfigMap", "seeded").MustHave(".data.uid", f.UID(f.kind, "app"))
}

func TestAMoveThatDoesNotWaitKeepsWhatItNowOnlyReads(t *testing.T) {
	t.Parallel()
	const seed = `
resources:
	seed: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: seed}, data: {next: data}}}`
	for _, name := range []string{"data", "${seed.data.next}"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.define(seed + `
	data: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: data}}}`)
			f.apply("")
			uid := f.UID("ConfigMap", "data")
			f.moveTo(policy.KRO, seed+`
	data: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: "`+name+`"}}}`)
			f.options.Wait = false
			f.apply("")
			f.Get("ConfigMap", "data").MustHave(".metadata.uid", uid)
		})
	}
}
