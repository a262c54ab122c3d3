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

func TestRestoreLeavesAChildThatKROHasTakenOver(t *testing.T) {
	f := newFixture(t, policy.KRO)
	f.define(`
schema: {more: boolean | default=false}
resources:
	taken: {include_when: ["${schema.spec.more}"], template: {apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}}
	check:
		include_when: ["${schema.spec.more}"]
		template: {apiVersion: batch/v1, kind: Job, metadata: {name: check}, spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: testenv/fails}]}}}}`)
	f.apply("")
	uid := f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}").GetUID()
	f.options.Restore = true
	_, problems := f.try("spec: {more: true}")
	f.mustReport(problems, diag.SeverityWarning, diag.NotRestored, f.kind)
	f.Get(f.kind, "app").MustHave(".spec.more", "true")
	f.equal("uid", uid, f.Get("ConfigMap", "taken").GetUID())
}
