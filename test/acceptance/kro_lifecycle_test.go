package acceptance

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestKRODefinitionOutlivesItsInstances(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter, kroInstance("shop", ""), kroInstance("blog", ""))
	a.Apply()
	a.applyOutside("outside", "{}")
	rgd, child := a.k.UID(rgdKind, a.name), a.k.UID("ConfigMap", "shop")

	a.edit(`"first"`, `"second"`)
	a.Apply("-replace="+kroComposition).MustHaveWarning(diag.InstancesRolled, "/shop", "/blog", "/outside")
	a.k.Get(rgdKind, a.name).MustHave(".metadata.uid", rgd)
	a.k.Get("ConfigMap", "shop").MustHave(".metadata.uid", child).MustHave(".data.edition", "second")

	a.DestroyFails("INSTANCES_REMAIN", a.kind+" "+a.k.Namespace+"/outside")
	for _, name := range []string{"shop", "blog"} {
		a.k.MustBeGone(a.kind, name)
		a.k.MustBeGone("ConfigMap", name)
	}
	// KRO still serves the one that is left.
	a.k.Delete(a.kind, "outside")
	a.k.AwaitGone("ConfigMap", "outside")
	a.Destroy()
	a.k.MustBeGone(rgdKind, a.name)
}

func TestKROCompositionIsMadeAgainOverItsRetainedCRD(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter, kroInstance("shop", ""), kroInstance("blog", ""))
	a.Apply()
	crd := a.k.UID(crdKind, a.crdName())
	a.Destroy()
	a.k.MustBeGone(rgdKind, a.name)
	a.k.MustBeGone(a.kind, "shop")

	a.try(`"string | default=hello"`, `"string | default=hello minLength=1"`)
	a.PlanFails().MustHaveError(diag.BreakingChange, "spec.greeting", a.crdName())

	a.edit(`"first"`, `"second"`, "# composition", `generated_crd = "delete-when-unused"`)
	mustNotWarn(t, a.Apply())
	a.k.Get(crdKind, a.crdName()).MustHave(".metadata.uid", crd)
	a.k.Get("ConfigMap", "shop").MustHave(".data.edition", "second")
	a.Destroy()
	a.k.MustBeGone(crdKind, a.crdName())
}

func TestKROImportTouchesNoChild(t *testing.T) {
	a := parallelKROApp(t)
	rgd := replaced(t, exampleFile(t, "kro-import/rgd.yaml"), "tenant", a.name, "Tenant", a.kind)
	a.Write("rgd.yaml", rgd)
	a.k.Apply(rgd)
	a.k.AwaitCondition(rgdKind, a.name, "Ready")
	a.applyOutside("shop", "{greeting: hi, size: 2, note: stale}")
	a.applyOutside("blog", "{}")
	children := func() (found []*kube.Object) {
		for _, name := range []string{"shop", "blog"} {
			space := a.k.In(a.k.Namespace + "-" + name)
			found = append(append(found, a.k.Get("Namespace", space.Namespace)), space.List("ConfigMap", "kro.run/owned")...)
		}
		return found
	}
	before, instance := children(), a.k.UID(a.kind, "shop")
	if len(before) != 7 {
		t.Fatalf("KRO made %d children", len(before))
	}

	a.text = replaced(t, exampleFile(t, "kro-import/main.tf"), "tenant", "_NAME_", "Tenant", "_KIND_", "apps", "_NAMESPACE_")
	a.try("hoist_namespaces = false", "")
	a.PlanFails("KRO_NAMESPACE_OWNED", "Namespace "+a.k.Namespace+"-shop", "hoist_namespaces = false")

	a.try()
	a.Apply().MustSay("2 imported", "OBJECT_ADOPTED")
	a.MustBeQuiet()
	for i, child := range children() {
		child.MustHave(".metadata.resourceVersion", before[i].GetResourceVersion())
	}
	a.k.Get(a.kind, "shop").MustHave(".metadata.uid", instance).MustHave(".spec.note", "")
	if status := a.status(); status["greeting"] != "hi, shop" {
		t.Errorf("the status is %v", status)
	}

	// One that is imported and destroyed, with no apply in between, is deleted too.
	a.Config(a.expand(a.text + kroInstance("blog", "")))
	a.Import("typekro_instance.blog", a.expand("kro.run/_KIND_/_NAMESPACE_/blog"))
	a.Destroy()
	a.k.MustBeGone("Namespace", a.k.Namespace+"-blog")
	a.k.MustBeGone(rgdKind, a.name)
}

func TestKROImportKeepsWhatKROMadeOfANull(t *testing.T) {
	a := parallelKROApp(t)
	rgd := a.expand(`
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: _NAME_}
spec:
  schema: {apiVersion: v1alpha1, kind: _KIND_, spec: {tier: string}, status: {free: "${config.metadata.managedFields[0].fieldsV1}"}}
  resources:
    - {id: config, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {tier: "${schema.spec.?tier}"}}}`)
	a.k.Apply(rgd)
	a.k.AwaitCondition(rgdKind, a.name, "Ready")
	a.applyOutside("shop", "{}")
	version := a.k.Get("ConfigMap", "config").GetResourceVersion()

	a.Write("rgd.yaml", rgd)
	a.define(`source_yaml = file("rgd.yaml")`, kroInstance("shop", ""), `
import {
  to = typekro_composition.app
  id = "_NAME_"
}
import {
  to = typekro_instance.shop
  id = "kro.run/_KIND_/_NAMESPACE_/shop"
}`)
	a.PlanFails("KRO_NULL_WRITTEN", `"config", at data.tier`, "ConfigMap "+a.k.Namespace+"/config", `.orValue("")`)

	a.Write("rgd.yaml", replaced(t, rgd, "?tier", "?tier.orValue('')"))
	a.Apply()
	a.k.Get("ConfigMap", "config").MustHave(".metadata.resourceVersion", version)
	if free, _ := a.status()["free"].(map[string]any); free["f:data"] == nil {
		t.Errorf("the status is %v", a.status())
	}
}

func TestKROInstanceDoesNotHoistAnotherInstancesNamespace(t *testing.T) {
	a := parallelKROApp(t)
	taken := a.k.Namespace + "-taken"
	a.k.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {kro.run/node-id: space, applyset.kubernetes.io/part-of: another}}}", taken))
	a.define(`resources = { space = { template = { apiVersion = "v1", kind = "Namespace", metadata = { name = "_NAMESPACE_-taken" } } } }`,
		kroInstance("shop", `apply = { existing_resource = "patch" }`))
	a.PlanFails().MustHaveError(diag.HoistConflict, `"space"`, "Namespace "+taken)
}
