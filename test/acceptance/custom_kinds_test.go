package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

// installCRD has a kind served until the test ends.
func installCRD(t *testing.T, k *kube.Client, widget kube.Widget) {
	t.Helper()
	k.Apply(widget.CRD)
	t.Cleanup(func() { k.Delete(crdKind, widget.CRDName) })
	k.AwaitCondition(crdKind, widget.CRDName, "Established")
}

// newACKResource makes up a kind that is judged by the rule for the AWS Controllers for Kubernetes.
func newACKResource() kube.Widget {
	kind := cluster.Unique("Table")
	return kube.WidgetOf(strings.ToLower(kind)+".services.k8s.aws/v1", kind, strings.ToLower(kind)+"s")
}

func customTemplate(widget kube.Widget, name, spec string) string {
	return fmt.Sprintf(`template = { apiVersion = %q, kind = %q, metadata = { name = %q }, spec = { %s } }`, widget.APIVersion, widget.Kind, name, spec)
}

// The test plays the operator.
func TestAfterReadyWaitsForACustomResourcesOperator(t *testing.T) {
	onBothTargets(t, func(a *kroApp, target policy.Target, define func(string, ...string)) {
		table := newACKResource()
		installCRD(a.t, a.k, table)
		define(`
schema = { size = "string" }
resources = {
  table = { `+customTemplate(table, "table", `size = "$${schema.spec.size}"`)+` }
  note = {
    after = ["table"]
    `+kroConfigMap("note", `size = "$${schema.spec.size}"`)+`
  }
  app = {
    after_ready = ["table"]
    `+kroConfigMap("app", `size = "$${schema.spec.size}"`)+`
  }
}`, kroInstance("shop", `spec = { size = "small" }`))
		report := func(conditionType, status string, generation int) {
			a.k.SetStatus(table.Kind, "table", fmt.Sprintf(`conditions: [{type: %s, status: %q, observedGeneration: %d}]`, conditionType, status, generation))
		}
		awaitHeldBack := func(size string) {
			a.k.AwaitField("ConfigMap", "note", ".data.size", size)
			if target == policy.KRO {
				a.awaitHeldBack("shop")
			}
		}

		applying := a.StartApply()
		awaitHeldBack("small")
		a.k.MustBeGone("ConfigMap", "app")
		report("ACK.ResourceSynced", "True", 1)
		applying.Wait().MustSucceed().MustNotSay("WAITS_FOR_NOTHING")
		a.k.Get("ConfigMap", "app").MustHave(".data.size", "small")

		// The status of the first generation opens nothing, and a terminal error ends the wait.
		a.edit(`"small"`, `"huge"`)
		applying = a.StartApply()
		a.k.AwaitField(table.Kind, "table", ".spec.size", "huge")
		awaitHeldBack("huge")
		report("ACK.Terminal", "True", 2)
		applying.Wait().MustFail("OBJECT_FAILED", "ACK.Terminal")
		a.k.Get("ConfigMap", "app").MustHave(".data.size", "small")
	})
}

func TestAPlanChecksCustomKindsAgainstTheirCRDs(t *testing.T) {
	a := newDirectApp(t)
	widget := kube.NewWidget()
	widget.CRD = replaced(t, widget.CRD,
		"spec: {type: object, x-kubernetes-preserve-unknown-fields: true}", "spec: {type: object, properties: {size: {type: integer}}}",
		"status: {type: object, x-kubernetes-preserve-unknown-fields: true}", "status: {type: object, properties: {endpoint: {type: string}}}")
	installCRD(t, a.k, widget)
	otherVersion := widget
	otherVersion.APIVersion += "beta1"
	a.instance("shop", widgetEntry(widget, "db", "size: 1")+configMapEntry("app", `host: "${db.status.endpiont}"`)+widgetEntry(otherVersion, "typo", ""))
	kube.Eventually(t, func() error { // The server publishes a schema a moment after it serves the kind.
		if plan := a.Plan(); !plan.Says(`"endpoint"`) || !plan.Says("KIND_MISSING") || !plan.Says(widget.Kind+" in "+widget.APIVersion+"?") {
			return fmt.Errorf("a warning is missing: %s", plan)
		}
		return nil
	})

	a.Write("crds/widget.yaml", widget.CRD)
	a.instance("shop", widgetEntry(widget, "db", "size: large"))
	a.edit("shop.tf", `revision = "1",`, `revision = "1", crds = ["crds"],`)
	a.PlanFails("FIELD_TYPE", "spec.size")
}
