package k8sops_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

// refusedLast is an entry that the server refuses, once the others are written.
const refusedLast = "\n\tlast: {after: [%s], template: {apiVersion: v1, kind: ConfigMap, metadata: {name: last}, data: {not a key: x}}}"

func restoredConfig(name, data string) string {
	return fmt.Sprintf("\n\t%[1]s: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}, data: {%[2]s}}}", name, data)
}

func TestRestoreUndoesOnlyTheRunsOwnChanges(t *testing.T) {
	t.Parallel()
	for strategy, more := range map[policy.ApplyStrategy]string{policy.CreateOrPatch: "", policy.ServerSideApply: "field_conflict_policy: force-owned-fields", policy.Replace: ""} {
		t.Run(string(strategy), func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			instance := fmt.Sprintf("apply: {strategy: %s, existing_resource: patch, %s}", strategy, more)
			before := "resources:" + restoredConfig("edited", "changed: a, dropped: a") + restoredConfig("unanswered", "changed: a")
			f.define(before)
			f.apply(instance)
			f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: adopted}, data: {changed: a}}")

			f.options.Restore = true
			f.define("resources:" + restoredConfig("edited", "changed: b, added: b") + restoredConfig("unanswered", "changed: b") +
				restoredConfig("adopted", "changed: b") + restoredConfig("created", "") + fmt.Sprintf(refusedLast, "edited, unanswered, adopted, created"))
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("unanswered")), Times: 1, Fault: faultproxy.LostReply})
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("last")), Times: 1, Fault: faultproxy.Before(func() {
				f.Patch("ConfigMap", "adopted", "{metadata: {labels: {meanwhile: added}}}")
			})})
			result := f.refused(instance, diag.WriteRefused)

			f.equal("restored", true, result.Restored)
			f.equal("edited", map[string]any{"changed": "a", "dropped": "a"}, f.Get("ConfigMap", "edited").Object["data"])
			f.Get("ConfigMap", "unanswered").MustHave(".data.changed", "a")
			adopted := f.Get("ConfigMap", "adopted").MustHave(".data.changed", "a")
			f.equal("labels", map[string]string{"meanwhile": "added"}, adopted.GetLabels())
			f.equal("annotations", 0, len(adopted.GetAnnotations()))
			f.MustBeGone("ConfigMap", "created")
			f.define(before)
			f.equal("phase", artifact.PhaseReady, f.refresh().Phase)
			f.mustBeQuiet(instance)
		})
	}
}

func TestRestoreSaysWhatItCouldNotUndo(t *testing.T) {
	f := newFixture(t, policy.Direct)
	const instance = "apply: {immutable_field_policy: recreate}"
	frozen := func(value string) string {
		return "\n\tfrozen: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {key: " + value + "}}}"
	}
	f.define("resources:" + frozen("a") + restoredConfig("edited", "key: a"))
	f.apply(instance)

	f.options.Restore = true
	f.define("resources:" + frozen("b") + restoredConfig("edited", "key: b") + fmt.Sprintf(refusedLast, "frozen, edited"))
	result, problems := f.try(instance)
	f.mustReport(problems, diag.SeverityWarning, diag.NotRestored, "/frozen")
	f.Get("ConfigMap", "frozen").MustHave(".data.key", "b")
	f.Get("ConfigMap", "edited").MustHave(".data.key", "a")
	if result.Restored || !slices.Equal(result.Done, []string{"frozen"}) {
		t.Errorf("want only the recreated object done, got %+v", result)
	}
	f.equal("phase", artifact.PhaseIncomplete, f.refresh().Phase)
	f.mustDrift()
}

func TestRestoreTellsOfAnObjectThatARecreateLost(t *testing.T) {
	f := newFixture(t, policy.Direct)
	const frozen = "resources: {frozen: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: frozen}, immutable: true, data: {key: %s}}}}"
	f.define(fmt.Sprintf(frozen, "a"))
	f.apply("")
	f.options.Restore = true
	f.define(fmt.Sprintf(frozen, "b"))
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Verb("create"), faultproxy.Named("frozen")), Fault: faultproxy.Forbidden})
	result, problems := f.try("apply: {immutable_field_policy: recreate}")
	f.MustBeGone("ConfigMap", "frozen")
	f.mustReport(problems, diag.SeverityWarning, diag.NotRestored, "/frozen")
	f.equal("restored", false, result.Restored)
}

func TestRestoreKeepsThePinOfANewRetainedObject(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.options.Secrets = map[string]string{"first": "the-first-secret"}
	f.define("inputs: {first: {sensitive: true}}\nresources:" + restoredLogin("first", ""))
	f.apply("")
	f.options.Restore, f.options.Secrets["second"] = true, "the-second-secret"
	f.define("inputs: {first: {sensitive: true}, second: {sensitive: true}}\nresources:" +
		restoredLogin("first", "") + restoredLogin("second", "lifecycle: {deletion: retain},") + fmt.Sprintf(refusedLast, "second"))
	f.refused("", diag.WriteRefused, string(diag.NotRestored))
	f.Get("Secret", f.plan.Owner.SecretsRef().Name).MustHave(".data.second", f.Get("Secret", "second").Field(".data.value"))
}

func restoredLogin(name, options string) string {
	return fmt.Sprintf("\n\t%[1]s: {%[2]s template: {apiVersion: v1, kind: Secret, metadata: {name: %[1]s}, stringData: {value: '${inputs.%[1]s}'}}}", name, options)
}

// growing gets a ConfigMap, a key of its Secret, a Job that goes on and one that fails, if its spec says more.
const growing = `
schema: {more: boolean | default=false}
inputs: {password: {sensitive: true}}
resources:
	login: {template: {apiVersion: v1, kind: Secret, metadata: {name: login},
		stringData: "${schema.spec.more ? {'old': inputs.password, 'new': inputs.password} : {'old': inputs.password}}"}}
	taken: {include_when: ["${schema.spec.more}"], template: {apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}}
	jobs:
		for_each: [{image: "${schema.spec.more ? ['fails', 'missing'] : []}"}]
		template: {apiVersion: batch/v1, kind: Job, metadata: {name: "${image}"},
			spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: "testenv/${image}"}]}}}}`

func newGrowing(t *testing.T) *fixture {
	f := newFixture(t, policy.KRO)
	f.define(growing)
	f.options.Restore, f.options.Secrets = true, map[string]string{"password": "the-password"}
	return f
}

func TestRestoreRemovesWhatKROLeavesBehind(t *testing.T) {
	f := newGrowing(t)
	f.apply("")
	f.editInventory(func(earlier *artifact.Inventory) { earlier.Graph = "" }) // as the first release stored it
	f.equal("restored", true, f.refused("spec: {more: true}", diag.ObjectFailed).Restored)
	f.Get("Secret", "login").MustHave(".data.new", "")
	f.MustBeGone("ConfigMap", "taken")
	f.MustBeGone("Job", "missing")
	f.equal("Pods", 0, len(f.List("Pod")))
}

func TestRestoreLeavesAChildThatKROHasTakenOver(t *testing.T) {
	t.Parallel()
	const taken = "{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}"
	for name, prepare := range map[string]func(*fixture){
		"in a create": func(f *fixture) { f.Apply(taken) },
		"in the retry of a killed update": func(f *fixture) {
			f.apply("")
			f.Apply(taken)
			// Nothing gets through from the write of the custom resource on.
			token, first := f.options.Token, f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("app")), Fault: faultproxy.Forbidden})
			f.proxy.Inject(faultproxy.Rule{Match: func(faultproxy.Request) bool { return first.Hits() > 0 }, Fault: faultproxy.Forbidden})
			f.refused("spec: {more: true}", diag.Forbidden)
			f.proxy.Reset()
			f.options.Token = token
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newGrowing(t)
			prepare(f)
			uid := f.UID("ConfigMap", "taken")
			_, problems := f.try("spec: {more: true}")
			f.mustReport(problems, diag.SeverityWarning, diag.NotRestored, "/taken")
			f.Get(f.kind, "app").MustHave(".spec.more", "true")
			f.equal("uid", uid, f.UID("ConfigMap", "taken"))
		})
	}
}
