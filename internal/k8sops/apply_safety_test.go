package k8sops_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestRetainCountsInTheEditThatSwitchesANodeOff(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha", "beta"))
	f.apply("{}")
	const off = `include_when: ["${size(schema.spec.data) == 0}"]`
	f.define(configMaps("alpha: lifecycle: {deletion: retain}, "+off, "beta: "+off))
	f.apply("{}")
	f.Get("ConfigMap", "alpha").MustHave(".metadata.labels", "")
	f.MustBeGone("ConfigMap", "beta")
}

func TestRetainCountsThoughItsApplyFails(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha"))
	f.apply("{}")
	f.define(configMaps("absent: lifecycle: {creation: require-existing}", "alpha: lifecycle: {deletion: retain}, after: [absent]"))
	f.refused("{}", diag.ObjectMissing)
	f.destroy()
	f.Get("ConfigMap", "alpha")
}

func TestAnObjectIsNotPrunedUnderAnotherNameForIt(t *testing.T) {
	f := newFixture(t, policy.Direct)
	widget := kube.NewWidget()
	f.Apply(strings.Replace(widget.CRD, "Namespaced", "Cluster", 1))
	t.Cleanup(func() { f.Delete("CustomResourceDefinition", widget.CRDName) })
	const definition = "resources: {w: {resource_scope: %s, template: {apiVersion: %s, kind: %s, metadata: {name: w}}}}"
	f.define(fmt.Sprintf(definition, policy.Namespaced, widget.APIVersion, widget.Kind))
	f.apply("{}")
	uid := f.UID(widget.Kind, "w")

	f.define(fmt.Sprintf(definition, policy.Cluster, widget.APIVersion, widget.Kind))
	f.apply("{}")
	f.equal("UID", uid, f.UID(widget.Kind, "w"))
	f.equal("objects", 1, len(f.refresh().Objects))
}

func TestAnObjectIsNotDeletedForASuccessorThatWouldBeRefused(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Webhook("configmaps", func(object *unstructured.Unstructured) error {
		if mode, _, _ := unstructured.NestedString(object.Object, "data", "mode"); mode == "b" && object.GetResourceVersion() == "" {
			return errors.New("no new object may have that mode")
		}
		return nil
	})
	f.define(strings.Replace(configMaps("fixed"), "data: '${", "immutable: true, data: '${", 1))
	f.apply("{}")
	uid := f.UID("ConfigMap", "fixed")
	const recreate = "{spec: {data: {mode: b}}, apply: {immutable_field_policy: recreate}}"
	f.mustReport(f.dryRun(recreate, "fixed"), diag.SeverityError, diag.WriteRefused, "no new object")
	f.refused(recreate, diag.WriteRefused, "no new object")
	f.equal("UID", uid, f.UID("ConfigMap", "fixed"))
}

func TestAStatefulSetThatDeletesItsPVCsIsNotRecreated(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`{schema: {service: string}, resources: {store: {template: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: store}, spec: {
	replicas: 0, serviceName: "${schema.spec.service}", persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete},
	selector: {matchLabels: {app: store}}, template: {metadata: {labels: {app: store}}, spec: {containers: [{name: store, image: store}]}}}}}}}`)
	f.options.Wait = false
	f.apply("spec: {service: one}")
	f.refused("{spec: {service: two}, apply: {immutable_field_policy: recreate}}", diag.ImmutableField, "persistentVolumeClaimRetentionPolicy")
	f.Get("StatefulSet", "store").MustHave(".spec.serviceName", "one")
}

func TestConsumersOfASharedObjectDoNotOverwriteEachOther(t *testing.T) {
	f := newFixture(t, policy.Direct)
	other := *f
	other.kind += "b"
	const modeB, modeC = "spec: {data: {mode: b}}", "spec: {data: {mode: c}}"
	f.define(configMaps("common: lifecycle: {shared_scope: team}"))
	other.define(configMaps("common: lifecycle: {shared_scope: team}"))
	f.apply("{}")
	other.mustReport(other.dryRun(modeB, "common"), diag.SeverityWarning, diag.SharedMismatch)
	other.refused(modeB, diag.SharedMismatch, "data.mode", f.plan.Owner.ID())
	other.apply("{}")

	f.Patch("ConfigMap", "common", "data: {mode: theirs}")
	other.apply("{}")
	other.apply(modeB)
	f.refused("{}", diag.SharedMismatch, "data.mode")
	f.apply(modeB)
	f.apply(modeC)
	other.refused(modeB, diag.SharedMismatch)
	f.Get("ConfigMap", "common").MustHave(".data.mode", "c")
}

func TestAServerSideCreateDoesNotLandOnAnObjectMadeMeanwhile(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"a", "theirs"} {
		t.Run(mode, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.define(configMaps("alpha"))
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("alpha")), Times: 1, Fault: faultproxy.Before(func() {
				f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: alpha}, data: {mode: " + mode + "}}")
			})})
			f.refused("apply: {strategy: server-side-apply}", diag.ObjectExists)
			f.Get("ConfigMap", "alpha").MustHave(".metadata.annotations", "")
		})
	}
}

func TestAChangeInAnExternalObjectOutdatesWhatReadsIt(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {region: north}}")
	f.define(`
resources:
	source: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}}}
	copy: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {zone: "${source.data.region}-1"}}}
`)
	f.apply("{}")
	f.Patch("ConfigMap", "source", "data: {unread: value}")
	f.mustBeQuiet("{}")

	f.Patch("ConfigMap", "source", "data: {region: south}")
	f.mustDrift("copy data.zone=(from an earlier data.region of ConfigMap " + f.Namespace + "/source)")
	f.apply("{}")
	f.Get("ConfigMap", "copy").MustHave(".data.zone", "south-1")
	f.mustDrift()
}

func TestADryRunNamesWhatATakeOverWillPrune(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha", "dropped", "disabled", "unsure", "kept: lifecycle: {deletion: retain}"))
	f.apply("{}")
	f.define(configMaps("alpha", "unsure", `disabled: include_when: ["${size(schema.spec.data) == 0}"]`))
	f.equal("an ordinary update", diag.List(nil), f.dryRun("{}", "alpha"))

	want := fmt.Sprintf("lacks: ConfigMap %[1]s/disabled, ConfigMap %[1]s/dropped", f.Namespace)
	f.options.Imported = true
	imported := f.dryRun("{}", "alpha")
	f.mustReport(imported, diag.SeverityWarning, diag.PrunedUnseen, want)
	if !strings.HasSuffix(imported[0].Message, want) {
		t.Errorf("it names more than will be deleted: %v", imported)
	}
	f.options.Imported = false
	f.forgetUnfinished()
	f.mustReport(f.dryRun("{}", "alpha"), diag.SeverityWarning, diag.Resumed, string(artifact.PhaseIncomplete), want)
}
