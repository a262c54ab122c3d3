package acceptance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// bulkyCRD is an entry for the widget's CRD, which serves two versions and has a long description.
func bulkyCRD(widget kube.Widget, description string) string {
	version := func(name string, storage bool, description string) string {
		return fmt.Sprintf("{name: %s, served: true, storage: %v, schema: {openAPIV3Schema: {type: object, description: %s, "+
			"properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}", name, storage, description)
	}
	return fmt.Sprintf("zcrd: {template: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s}, "+
		"spec: {group: %s, scope: Namespaced, names: {kind: %s, plural: %s}, versions: [%s, %s]}}}\n",
		widget.CRDName, widget.Group, widget.Kind, widget.Plural, version("v1beta1", false, "old"), version("v1", true, description))
}

func TestABulkyKindAndItsObjectsComeChangeVersionAndGoInOneRunEach(t *testing.T) {
	a, widget := newDirectApp(t), kube.NewWidget()
	beta, bulk := widget, strings.Repeat("x", 400<<10)
	beta.APIVersion = widget.Group + "/v1beta1"
	a.instance("shop", widgetEntry(beta, "first", "size: 1")+bulkyCRD(widget, "a"+bulk)+configMapEntry("bulk", "text: a"+bulk))
	a.instance("other", widgetEntry(widget, "second", "size: 2"), "depends_on = ["+shop+"]")
	a.Apply().MustSay(`"first" = jsonencode(`, `"zcrd" = jsonencode(`, `"second" = jsonencode(`).MustNotSay(bulk[:1000])
	unchanged := a.remember(widget.Kind+"/first", widget.Kind+"/second", "ConfigMap/bulk")

	a.edit("shop.yaml", beta.APIVersion, widget.APIVersion, "a"+bulk, "b"+bulk)
	a.Apply().MustSay(fmt.Sprintf("apiVersion = %q -> %q", beta.APIVersion, widget.APIVersion))
	unchanged()
	a.mustEqual("deleted", []string(nil), a.written("delete"))
	for _, object := range []*kube.Object{a.k.Get("ConfigMap", "bulk"), a.k.Get("CustomResourceDefinition", widget.CRDName)} {
		if size := len(object.Field(".metadata.annotations")); size > 1000 || !strings.Contains(fmt.Sprint(object.Object), "b"+bulk) {
			t.Errorf("%s has %d bytes of annotations, or lacks the edit", object.GetName(), size)
		}
	}
	a.MustBeQuiet()

	a.Destroy()
	deleted := slices.DeleteFunc(a.written("delete"), func(name string) bool { return name == "bulk" })
	a.mustEqual("deleted", []string{"second", "first", widget.CRDName}, deleted)
	a.k.MustBeGone("CustomResourceDefinition", widget.CRDName)
	a.k.MustBeGone("ConfigMap", "bulk")
}

// addZoneRule is a webhook that appends to a list, as an operator's defaulting does.
func addZoneRule(object *unstructured.Unstructured) error {
	rules, _, _ := unstructured.NestedSlice(object.Object, "spec", "rules")
	if strings.Contains(fmt.Sprint(rules), "zone") {
		return nil
	}
	return unstructured.SetNestedSlice(object.Object, append(rules, map[string]any{"key": "zone"}), "spec", "rules")
}

func TestWhatTheServerRewritesIsNoChangeAndAnEditIsOneField(t *testing.T) {
	a := newDirectApp(t)
	widget := a.k.InstallWidget()
	a.k.Webhook(widget.Plural, addZoneRule)
	a.instance("shop", widgetEntry(widget, "pool", "rules: [{key: arch}], extra: {a: 1}")+workloadEntry("Deployment", "web", "replicas: 0",
		`image: web, resources: {limits: {cpu: "1000m", memory: "1.1Gi"}, requests: {cpu: "0.25", memory: "1024Mi"}}`))
	a.Apply()
	a.k.Get("Deployment", "web").MustHave(mainContainer+".resources.requests", `{"cpu":"250m","memory":"1Gi"}`)
	unchanged := a.remember("Deployment/web", widget.Kind+"/pool")
	a.MustBeQuiet()

	a.edit("shop.yaml", `"1000m"`, `"2"`, "key: arch", "key: os", "{a: 1}", "{a: 1, b: x}")
	a.Apply(a.mustPlan("pool: spec.extra.b", "pool: spec.rules[0].key", "web: spec.template.spec.containers[0].resources.limits.cpu").File)
	a.k.Get(widget.Kind, "pool").MustHave(".spec.rules[*].key", "os zone")

	a.edit("shop.yaml", "{a: 1, b: x}", "{a: [1, x, {c: true}]}")
	a.Apply(a.mustPlan("pool: spec.extra.a", "pool: spec.extra.a[0]", "pool: spec.extra.a[1]", "pool: spec.extra.a[2].c", "pool: spec.extra.b").File)
	a.k.Get(widget.Kind, "pool").MustHave(".spec.extra", `{"a":[1,"x",{"c":true}]}`)
	unchanged()
	a.MustBeQuiet()
}

func TestDriftIsShownFieldByFieldAndRepaired(t *testing.T) {
	a := newDirectApp(t)
	a.UseCLI(tfcli.Terraform)
	a.k.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {region: north}}")
	a.instance("shop", configMapEntry("alpha", "mode: a, size: s")+configMapEntry("beta", "")+configMapEntry("copy", `region: "${source.data.region}"`)+
		"source: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: source}}}")
	a.Apply()
	a.k.Patch("ConfigMap", "alpha", "data: {mode: b, theirs: t}")
	a.k.Patch("ConfigMap", "source", "data: {region: south}")
	a.k.Delete("ConfigMap", "beta")

	plan := a.mustPlan("alpha: data.mode", "beta: apiVersion", "beta: kind", "beta: metadata.name", "beta: metadata.namespace", "copy: data.region")
	plan.MustSay(`mode = "b" -> "a"`)
	a.Apply(plan.File)
	a.k.Get("ConfigMap", "alpha").MustHave(".data", `{"mode":"a","size":"s","theirs":"t"}`)
	a.k.Get("ConfigMap", "copy").MustHave(".data.region", "south")
	a.k.Get("ConfigMap", "beta")
	a.MustBeQuiet()
}

func TestAnAutoscalerIsFoughtOnlyOverADeclaredField(t *testing.T) {
	a := newDirectApp(t)
	// A paused Deployment has no Pods to start.
	a.instance("shop", workloadEntry("Deployment", "absent", "paused: true", "image: one")+
		workloadEntry("Deployment", "ignored", "paused: true, replicas: 2", "image: one", "ignore_fields: [spec.replicas]")+
		workloadEntry("Deployment", "applied", "paused: true, replicas: 2", "image: one", "ignore_fields: [spec.replicas]")+
		workloadEntry("Deployment", "declared", "paused: true, replicas: 2", "image: fixed"),
		`apply_overrides = { applied = { strategy = "server-side-apply" } }`)
	a.Apply()
	yielding := []string{"absent", "ignored", "applied"}
	a.k.Get("Deployment", "ignored").MustHave(".spec.replicas", "2")
	for _, name := range yielding {
		a.k.Patch("Deployment", name, "spec: {replicas: 5}", "scale")
	}
	a.MustBeQuiet()

	a.k.Patch("Deployment", "declared", "spec: {replicas: 5}", "scale")
	a.edit("shop.yaml", "image: one", "image: two")
	a.Apply().MustSay("replicas = 5 -> 2")
	for _, name := range yielding {
		a.k.Get("Deployment", name).MustHave(".spec.replicas", "5").MustHave(mainContainer+".image", "two")
	}
	a.k.Get("Deployment", "declared").MustHave(".spec.replicas", "2")
}

func TestAnImmutableFieldIsNamedByThePlanAndRecreatedOnlyOnRequest(t *testing.T) {
	a := newDirectApp(t)
	resources := func(value string) string {
		return workloadEntry("StatefulSet", "store", "replicas: 0, serviceName: "+value, "image: store") +
			strings.ReplaceAll(workloadEntry("Deployment", "web", "replicas: 0", "image: web"), "app: web", "app: "+value) +
			strings.Replace(configMapEntry("fixed", "mode: "+value), " data:", " immutable: true, data:", 1) +
			configMapEntry("plain", "mode: "+value)
	}
	a.instance("shop", resources("one"))
	a.Apply()
	unchanged, oldUID := a.remember("ConfigMap/plain"), a.k.UID("StatefulSet", "store")
	immutable := map[string]string{
		"StatefulSet " + a.k.Namespace + "/store": "spec.serviceName", "Deployment " + a.k.Namespace + "/web": "spec.selector", "ConfigMap " + a.k.Namespace + "/fixed": "data",
	}
	a.instance("shop", resources("two"))
	refused := a.PlanFails()

	a.instance("shop", resources("two"), `apply = { immutable_field_policy = "recreate" }`, `apply_overrides = { web = { strategy = "server-side-apply" } }`)
	plan := a.Plan()
	for object, field := range immutable {
		refused.MustHaveError(diag.ImmutableField, object, field)
		plan.MustHaveWarning(diag.ImmutableField, object, field)
	}
	a.Apply(plan.File)
	unchanged()
	a.mustEqual("deleted", []string{"fixed", "store", "web"}, slices.Sorted(slices.Values(a.written("delete"))))
	if a.k.Get("StatefulSet", "store").MustHave(".spec.serviceName", "two").Field(".metadata.uid") == oldUID {
		t.Error("the StatefulSet is the old one")
	}

	a.Write("late.tf", `resource "terraform_data" "late" { input = "three" }`)
	a.edit("shop.tf", `yamldecode(file("shop.yaml"))`, `merge(yamldecode(file("shop.yaml")), { fixed = { template = {
		apiVersion = "v1", kind = "ConfigMap", metadata = { name = "fixed" }, immutable = true, data = { mode = terraform_data.late.output } } } })`)
	a.Plan().MustHaveWarning(diag.ImmutableField, "ConfigMap", `"fixed"`)
}

func TestEachStrategyUpdatesInItsOwnWay(t *testing.T) {
	a := newDirectApp(t)
	strategies := map[string]string{
		"merged": `{}`, "strategic": `{ patch_type = "strategic" }`, "applied": `{ strategy = "server-side-apply" }`,
		"once": `{ strategy = "create-only" }`, "replaced": `{ strategy = "replace" }`,
	}
	var resources, overrides string
	for id, policy := range strategies {
		resources, overrides = resources+configMapEntry(id, "mode: a, old: o"), overrides+id+" = "+policy+"\n"
	}
	a.instance("shop", resources, "apply_overrides = {\n"+overrides+"}")
	a.Apply()
	for id := range strategies {
		a.k.Patch("ConfigMap", id, "data: {theirs: t}")
	}

	a.edit("shop.yaml", "mode: a, old: o", "mode: b")
	a.Apply().MustSay("NOT_UPDATED", a.k.Namespace+"/once")
	const updated = `{"mode":"b","theirs":"t"}`
	for id, want := range map[string]string{"merged": updated, "strategic": updated, "applied": updated, "once": `{"mode":"a","old":"o","theirs":"t"}`, "replaced": `{"mode":"b"}`} {
		a.k.Get("ConfigMap", id).MustHave(".data", want)
	}

	a.proxy.Reset()
	a.edit("shop.tf", `revision = "1"`, `revision = "2"`)
	a.Apply().MustSay("1 changed")
	a.mustEqual("written though nothing differs", []string(nil), a.written("create", "update", "patch", "delete"))
}

func TestServerSideApplyAlongsideOtherManagers(t *testing.T) {
	a, widget := newDirectApp(t), kube.NewWidget()
	const serverSide = `strategy = "server-side-apply", field_manager = "platform"`
	a.k.Webhook(widget.Plural, addZoneRule)
	a.instance("shop", fmt.Sprintf("crd: {manifests: %q}\n", widget.CRD)+widgetEntry(widget, "pool", "rules: [{key: arch}], old: o")+configMapEntry("moved", "mode: a, old: o")+
		workloadEntry("Deployment", "web", "replicas: 0, minReadySeconds: 7", "image: web, ports: [{containerPort: 80}]"),
		"apply = { "+serverSide+" }", `apply_overrides = { moved = { strategy = "create-or-patch", field_manager = "typekro" } }`)
	a.Apply()
	t.Cleanup(func() { a.k.Delete("CustomResourceDefinition", widget.CRDName) })
	unchanged := a.remember(widget.Kind+"/pool", "ConfigMap/moved", "Deployment/web")
	a.k.Get("Deployment", "web").MustHave(mainContainer+".ports[0].protocol", "TCP")
	a.k.Patch(widget.Kind, "pool", "spec: {theirs: t}")
	a.MustBeQuiet()

	a.k.Patch("Deployment", "web", "spec: {minReadySeconds: 9}")
	a.edit("shop.yaml", ", old: o", "", "plural: "+widget.Plural, "categories: [pools], plural: "+widget.Plural)
	a.edit("shop.tf", "apply_overrides", "# apply_overrides")
	a.PlanFails("FIELD_CONFLICT", kube.FieldManager, ".spec.minReadySeconds")

	a.edit("shop.tf", serverSide, serverSide+`, field_conflict_policy = "force-owned-fields"`)
	a.Apply()
	unchanged()
	const appliers = `.metadata.managedFields[?(@.operation=="Apply")].manager`
	a.k.Get("Deployment", "web").MustHave(".spec.minReadySeconds", "7")
	a.k.Get("CustomResourceDefinition", widget.CRDName).MustHave(".spec.names.categories[0]", "pools").MustHave(appliers, "platform")
	a.k.Get(widget.Kind, "pool").MustHave(".spec", `{"rules":[{"key":"arch"},{"key":"zone"}],"theirs":"t"}`)
	a.k.Get("ConfigMap", "moved").MustHave(".data", `{"mode":"a"}`).MustHave(".metadata.managedFields[*].manager", "platform")
	a.MustBeQuiet()
}

func TestADryRunReportsWhatAdmissionWillRefuse(t *testing.T) {
	a := newDirectApp(t)
	a.k.Webhook("configmaps", func(object *unstructured.Unstructured) error {
		if object.GetName() == "alpha" {
			return errors.New("every ConfigMap needs a team label")
		}
		return nil
	})
	a.instance("shop", configMapEntry("alpha", "mode: a")+workloadEntry("Deployment", "web", "replicas: -1", "image: web"))
	a.PlanFails("WRITE_REFUSED", "needs a team label", "spec.replicas")
	a.mustEqual("writes of a plan", 0, len(a.proxy.Requests(faultproxy.Writes)))

	a.proxy.Reset()
	a.Connect(a.proxy.Config(), "dry_run = false")
	a.Plan().MustSay(`"alpha" = jsonencode(`)
	a.mustEqual("requests without dry_run", 0, len(a.proxy.Requests()))
}

func TestADeadAggregatedAPIFailsOnlyItsOwnObjects(t *testing.T) {
	t.Parallel()
	// On the shared cluster it would keep every Namespace from being deleted.
	a := directAppOn(t, cluster.New(t, cluster.Options{APIServerOnly: true}))
	a.k.Apply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.broken.example.test}, spec: {
		group: broken.example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: absent}}}`)
	a.k.AwaitField("APIService", "v1.broken.example.test", ".status.conditions[0].reason", "ServiceNotFound")
	a.instance("shop", configMapEntry("alpha", "mode: a"))
	a.Apply()
	a.k.Get("ConfigMap", "alpha")
	a.Destroy()
	a.k.MustBeGone("ConfigMap", "alpha")

	a.instance("shop", widgetEntry(kube.WidgetOf("broken.example.test/v1", "Thing", "things"), "thing", ""), directShortTimeouts)
	a.ApplyFails("broken.example.test/v1")
}
