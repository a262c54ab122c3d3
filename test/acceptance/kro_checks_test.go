package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// sizedWidget has a spec of one field, size.
func sizedWidget() kube.Widget {
	widget := kube.NewWidget()
	widget.CRD = strings.Replace(widget.CRD, "spec: {type: object, x-kubernetes-preserve-unknown-fields: true}", "spec: {type: object, properties: {size: {type: integer}}}", 1)
	return widget
}

func widgetNode(widget kube.Widget, spec string) string {
	return fmt.Sprintf(`widget = { template = { apiVersion = %q, kind = %q, metadata = { name = "one", labels = { a = "b" } }, spec = { %s } } }`, widget.APIVersion, widget.Kind, spec)
}

func TestKROGraphIsCompiledWithItsPrerequisitesAtPlan(t *testing.T) {
	a, widget := parallelKROApp(t), sizedWidget()
	a.define(kroGreeter+"\nprerequisites = ["+tfcli.Quote(widget.CRD)+"]", kroInstance("shop", ""))
	a.edit("# resources", widgetNode(widget, "size = 1"))

	a.try("size = 1", "sise = 1")
	a.PlanFails("KRO_GRAPH_REFUSED", `"widget", at spec.sise`)
	// An optional field makes one untyped expression of the spec, whose fields are checked all the same.
	a.try("size = 1", `size = "$${schema.spec.?greeting}"`)
	a.PlanFails("KRO_GRAPH_REFUSED", `"widget", at spec.size`)
	if writes := a.proxy.Requests(faultproxy.Writes); len(writes) > 0 {
		t.Fatalf("a plan wrote: %v", writes)
	}

	a.try()
	mustNotWarn(t, a.Apply())
	a.k.Get(widget.Kind, "one").MustHave(".spec.size", "1")

	a.proxy.Reset()
	a.MustBeQuiet()
	for _, request := range a.proxy.Requests() {
		if strings.Contains(fmt.Sprint(request), "openapi") {
			t.Errorf("a plan with no change asked for schemas: %v", request)
		}
	}
}

func TestKROWaitsForAFieldThatIsNewInAPrerequisite(t *testing.T) {
	a, widget := parallelKROApp(t), sizedWidget()
	a.define(kroGreeter + "\nprerequisites = [" + tfcli.Quote(widget.CRD) + "]")
	a.edit("# resources", widgetNode(widget, "size = 1"))
	a.Apply()

	// The plan goes by the new CRD, and KRO by its copy of the old one.
	a.edit("size: {type: integer}", "size: {type: integer}, depth: {type: integer}", "size = 1", "size = 1, depth = 2")
	applying := a.StartApply()
	a.k.AwaitField(rgdKind, a.name, `.status.conditions[?(@.type=="GraphAccepted")].status`, "False")
	applying.Interrupt()
	applying.Wait().MustFail("INTERRUPTED")
	a.ApplyFails().MustHaveError(diag.GraphRefused, "depth", "five minutes")
}

func TestKROGraphThatIsUnknownAtPlanIsCompiledBeforeItIsWritten(t *testing.T) {
	a, widget := parallelKROApp(t), sizedWidget()
	a.k.Apply(widget.CRD)
	a.k.Resource(widget.Kind)
	a.define(kroGreeter, `resource "terraform_data" "size" { input = "large" }`)
	a.edit("# resources", widgetNode(widget, "size = terraform_data.size.output"))

	plan := a.Plan()
	mustNotWarn(t, plan.Result)
	a.Run("apply", plan.File).MustFail("KRO_GRAPH_REFUSED", `"widget", at spec.size`)
	a.k.MustBeGone(rgdKind, a.name)
}

func TestKROSchemaChanges(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter+`
types = { Port = { number = "integer" } }`, kroInstance("shop", "spec = { ports = { web = { number = 80 } } }"))
	a.edit(`schema = { `, `schema = { ports = "map[string]Port", spare = "string", `)
	a.Apply()

	a.try(`spare = "string", `, "")
	a.PlanFails("KRO_BREAKING_CHANGE", "spec.spare", "allow_breaking_changes", a.kind+" "+a.k.Namespace+"/shop")
	a.try(`name     = "_NAME_"`, `name = "_NAME_-new"`)
	a.PlanFails().MustHaveError(diag.KindTaken, fmt.Sprintf("%q", a.name))
	a.try("# composition", `api_version = "kro.run/v1"`)
	a.PlanFails().MustHaveError(diag.KindTaken, "v1alpha1")

	// KRO does not look into a map's values, so the server drops the new field.
	a.edit(`number = "integer"`, `number = "integer", protocol = "string"`, "number = 80", `number = 80, protocol = "UDP"`)
	a.ApplyFails("KRO_CHANGE_IGNORED", "spec.ports.additionalProperties.protocol", "KRO_INSTANCE_SPEC_PRUNED", "spec.ports.web.protocol")

	a.edit(`spare = "string", `, "", "# composition", "allow_breaking_changes = true")
	a.Apply().MustSay("KRO_BREAKING_CHANGE", "spec.spare")
	a.k.Get(a.kind, "shop").MustHave(".spec.ports.web.protocol", "UDP")
	a.k.Get(crdKind, a.crdName()).MustHave(".spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.spare", "")
	a.MustBeQuiet()
}

func TestKRONewGraphMustNotPruneUnderTheOldSpec(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter, kroInstance("shop", "spec = {}"), `resource "terraform_data" "later" { input = "second" }`)
	a.edit("# resources", "reader = {\n"+kroConfigMap("reader", `of = "$${config.metadata.name}"`)+"\n}")
	a.Apply()
	config, reader := a.k.UID("ConfigMap", "shop"), a.k.UID("ConfigMap", "reader")

	field := []string{"schema = { ", `schema = { on = "boolean | default=false", `, "spec = {}", "spec = { on = true }"}
	condition := []string{"config = {", "config = {\ninclude_when = [\"$${schema.spec.on}\"]"}
	lost := []string{"ConfigMap " + a.k.Namespace + "/reader", "ConfigMap " + a.k.Namespace + "/shop"}
	a.try(append(field, condition...)...)
	a.PlanFails().MustHaveError(diag.UnsafeTransition, lost...)
	a.try(append(append(field, condition...), `"first"`, "terraform_data.later.output", `"second"`, `"third"`)...)
	a.PlanFails().MustHaveError(diag.UnsafeTransition, lost...)

	// KRO has the new graph before the server has the new default.
	a.try("schema = { ", `schema = { on = "boolean | default=true", `, "config = {", "config = {\ninclude_when = [\"$${schema.spec.?on}\"]")
	a.PlanFails().MustHaveError(diag.UnsafeTransition, lost...)

	a.edit(field...)
	a.Apply()
	a.edit(condition...)
	a.Apply()
	a.k.Get("ConfigMap", "shop").MustHave(".metadata.uid", config)
	a.k.Get("ConfigMap", "reader").MustHave(".metadata.uid", reader)

	// What is meant to go may go.
	a.edit("on = true", "on = false", `"first"`, `"last"`)
	a.Apply()
	a.k.MustBeGone("ConfigMap", "shop")
}

func TestKROGraphMustNotReadAPrunedStatusOfASingleton(t *testing.T) {
	t.Parallel()
	s := newSharedCache(t, policy.KRO, kube.New(t, cluster.Shared(t)))
	config := replaced(t, localCache+cacheUser("shop", "local.cache", "small"),
		"port = 6379 }", `port = 6379, free = "$${store.metadata.managedFields[0].fieldsV1}" }`,
		`{ cache = "$${cache.status.uid}"`, `{ free = "$${json.marshal(cache.status.free)}"`)
	s.configure(config)
	s.PlanFails("KRO_STATUS_PRUNED", `"client"`, "cache.status.free", "json.marshal(")
	s.configure(config, "{store.metadata.managedFields[0].fieldsV1}", "{json.marshal(store.metadata.managedFields[0].fieldsV1)}")
	s.Plan()
}

func TestKROMissingPiecesEachHaveTheirMessage(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{NoKRO: true, NoOmitFunction: true, ChartDefaults: true})
	a, widget := newKROApp(t, c), kube.NewWidget()
	a.define(kroGreeter)
	a.ApplyFails().MustHaveWarning(diag.KROMissing).MustHaveError(diag.KROMissing, "typekro_runtime_bootstrap")

	if err := c.StartKRO(t.Context()); err != nil {
		t.Fatal(err)
	}
	a.try("# resources", widgetNode(widget, ""), "# composition", kroShortTimeouts)
	a.ApplyFails().MustHaveWarning(diag.KindMissing).MustHaveError(diag.KindMissing, `"widget"`, widget.Kind, "prerequisites")
	a.k.MustBeGone(rgdKind, a.name)

	a.try(`"first"`, `"$${schema.spec.greeting == '' ? omit() : dyn('x')}"`)
	a.ApplyFails("KRO_OMIT_DISABLED", "CELOmitFunction=true")

	a.try()
	a.Apply()
	a.k.Get(rgdKind, a.name).MustHave(".status.state", "Active")

	// A cluster is costly, and this one now has KRO as its chart installs it.
	t.Run("HCL needs no feature gate", func(t *testing.T) { hclRunsOnADefaultKRO(t, c) })
}

func TestKRORefusalsNameTheNodeAndTheRemedy(t *testing.T) {
	t.Parallel()
	widget := kube.NewWidget()
	node := func(id, options string) string {
		return id + " = {\n" + options + "\n" + kroConfigMap(id, "") + "\n}\n"
	}
	crd := func(text string) string { return "crd = { template = yamldecode(" + tfcli.Quote(text) + ") }\n" }
	optional := node("optional", `include_when = ["$${schema.spec.on}"]`)
	cases := map[string]struct {
		resources, arguments, instance string
		code                           diag.Code
		names                          []string
	}{
		"overrides": {resources: node("overridden", ""), instance: `apply_overrides = { overridden = { strategy = "replace" } }`, code: diag.Unsupported, names: []string{`"overridden"`, "apply_overrides"}},
		"ignored":   {resources: node("ignoring", `ignore_fields = ["data"]`), code: diag.Unsupported, names: []string{`"ignoring"`, "ignore fields"}},
		"lifecycle": {resources: node("kept", `lifecycle = { deletion = "retain" }`), code: diag.Unsupported, names: []string{`"kept"`, "lifecycle"}},
		"deletion":  {resources: node("first", "") + node("lasting", `delete_after = ["first"]`), code: diag.Unsupported, names: []string{`"lasting"`, `"first"`}},
		"edge":      {resources: optional + node("following", `after = ["optional"]`), code: diag.Unsupported, names: []string{`"following"`, "optional"}},
		"hook": {
			resources: node("first", "") + node("last", `after = ["between"]`) + `between = { hook = { command = ["true"], satisfied_externally = true }, after = ["first"] }`,
			code:      diag.Unsupported, names: []string{`"between"`},
		},
		"used":    {resources: crd(widget.CRD) + widgetNode(widget, ""), code: diag.Unsupported, names: []string{`"crd"`, "prerequisites"}},
		"dollars": {resources: "crd = { manifests = " + tfcli.Quote(strings.Replace(widget.CRD, "spec: {type", "spec: {description: 'is ${X}', type", 1)) + " }", code: diag.Unsupported, names: []string{"${", "prerequisites"}},
		"status": {
			resources: node("any", ""), arguments: `status = { for key in ["conditions", "state", "observedGeneration"] : key => "$${any.metadata.uid}" }`,
			code: diag.StatusReserved, names: []string{`"conditions"`, `"state"`, `"observedGeneration"`},
		},
		"size": {resources: "big = {\n" + kroConfigMap("big", `text = format("%1100000s", "x")`) + "\n}", code: diag.LimitExceeded, names: []string{"1048576", "prerequisites"}},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := tfcli.New(t, tfcli.Tofu)
			w.Connect(faultproxy.Unreachable(t).Config(), "dry_run = false")
			a := &kroApp{Workspace: w, t: t, k: &kube.Client{Namespace: "default"}, name: "app", kind: "App"}
			a.define(fmt.Sprintf("schema = { on = \"boolean | default=true\" }\nresources = {\n%s\n}\n%s", test.resources, test.arguments), kroInstance("shop", test.instance))
			refused := a.PlanFails()
			for _, name := range test.names {
				refused.MustHaveError(test.code, name, `target = "direct"`)
			}
		})
	}
}
