package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestTheLifecycleExampleKeepsItsPoliciesWithTheLeastPermissions(t *testing.T) {
	a := newDirectApp(t)
	user, role := cluster.Shared(t).User(t), exampleFile(t, "guides/lifecycle/role.yaml")
	a.k.Apply(replaced(t, role, "resources: [deployments]\n    verbs: [get, create, patch, delete]", "resources: [deployments]\n    verbs: [get, create, patch]"))
	a.k.Apply(fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer}, "+
		"roleRef: {kind: Role, name: store-deployer}, subjects: [{kind: User, name: %q}]}", user.Name))
	config := a.proxy.Config()
	config.BearerToken = user.Config.BearerToken
	a.Connect(config)
	a.Config(exampleFile(t, "guides/lifecycle/main.tf"))
	a.Apply()
	kept := a.remember("PersistentVolumeClaim/north-data", "PersistentVolumeClaim/south-data")
	a.k.Get("ConfigMap", "north-tuning").MustHave(".metadata.ownerReferences[*].uid", a.k.UID("Deployment", "north"))
	a.k.Patch("ConfigMap", "south-tuning", `data: {max_connections: "500"}`)
	a.k.Patch("Deployment", "south", "spec: {replicas: 0}", "scale")
	a.MustBeQuiet()

	a.Var("stores", `["south"]`)
	a.edit("main.tf", "postgres:17", "postgres:18")
	a.ApplyFails(`delete deployments.apps in namespace "` + a.k.Namespace + `"`)
	a.k.Apply(role)
	a.Apply()
	a.k.MustBeGone("Deployment", "north")
	a.k.Get("Deployment", "south").MustHave(".spec.replicas", "0").MustHave(mainContainer+".image", "postgres:18")
	a.k.Get("ConfigMap", "south-tuning").MustHave(".data.max_connections", "500")
	a.k.Get("ServiceAccount", "stores")

	a.proxy.Reset()
	a.Destroy()
	a.mustEqual("the order of deletion", []string{"south-tuning", "south", "stores"}, a.written("delete"))
	kept()
	a.k.Get("PersistentVolumeClaim", "south-data").MustHave(".metadata.labels", "").
		MustHave(`.metadata.annotations.typekro\.io/retained-from`, "kro.run/Store/"+a.k.Namespace+"/south")
}

func TestWhatExistsIsTakenOverOnlyAsAsked(t *testing.T) {
	a := newDirectApp(t)
	existing := []string{"adopted", "required", "read", "patched", "replaced", "skipped"}
	var objects []string
	for _, name := range existing {
		a.k.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {mode: old, theirs: t}}")
		objects = append(objects, "ConfigMap/"+name)
	}
	unchanged := a.remember(objects...)
	resources := configMapEntry("adopted", "mode: new", "lifecycle: {creation: adopt}") + configMapEntry("made", "mode: new", "lifecycle: {creation: adopt}") +
		configMapEntry("required", "mode: new", "lifecycle: {creation: require-existing}") + configMapEntry("read", "", "lifecycle: {management: reference-only}") +
		configMapEntry("patched", "mode: new") + configMapEntry("replaced", "mode: new") + configMapEntry("skipped", "mode: new")
	a.instance("shop", resources)
	a.PlanFails().MustHaveError(diag.ObjectExists, "/patched").MustHaveError(diag.ObjectExists, "/replaced").MustHaveError(diag.ObjectExists, "/skipped")

	a.instance("shop", resources, `apply_overrides = { patched = { existing_resource = "patch" }, replaced = { existing_resource = "replace" }, skipped = { existing_resource = "warn" } }`)
	a.instance("absent", configMapEntry("absent", "", "lifecycle: {creation: require-existing}"))
	a.ApplyFails().MustHaveError(diag.ObjectMissing, "/absent").
		MustHaveWarning(diag.ObjectAdopted, "data.mode").
		MustHaveWarning(diag.ObjectExists, "/skipped")
	unchanged()
	a.k.MustBeGone("ConfigMap", "absent")
	const old, patched = `{"mode":"old","theirs":"t"}`, `{"mode":"new","theirs":"t"}`
	for name, want := range map[string]string{
		"adopted": patched, "required": patched, "patched": patched, "read": old, "skipped": old, "replaced": `{"mode":"new"}`, "made": `{"mode":"new"}`,
	} {
		a.k.Get("ConfigMap", name).MustHave(".data", want)
	}

	a.Destroy()
	a.mustEqual("deleted", []string{"adopted", "made", "patched", "replaced"}, slices.Sorted(slices.Values(a.written("delete"))))
}

func TestAnObjectGoesWhenUnusedOnlyOnEvidence(t *testing.T) {
	a := newDirectApp(t)
	const byOwners = "lifecycle: {deletion: delete-when-unused, unused_evidence: owner-references}"
	a.instance("shop", configMapEntry("used", "", byOwners)+configMapEntry("unused", "", byOwners)+configMapEntry("shared", "", "lifecycle: {shared_scope: team}"))
	a.Apply()
	user := a.k.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: user}}")
	a.k.Patch("ConfigMap", "used", fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: user, uid: %s}]}", user.GetUID()))
	a.k.Patch("ConfigMap", "shared", "metadata: {annotations: {typekro.io/consumers: null}}")

	a.DestroyFails().MustHaveError(diag.OwnershipUnproven, "/shared")
	a.mustEqual("deleted", []string{"unused"}, a.written("delete"))
	a.Resource(shop)
}

func TestADestroyStopsOnTimeAtAFinalizerAndGoesOnLater(t *testing.T) {
	a := newDirectApp(t)
	emptied, occupied := a.k.In(cluster.Unique("emptied-")), a.k.In(cluster.Unique("occupied-"))
	inEmptied := strings.NewReplacer("metadata: {name: alpha}", "metadata: {name: alpha, namespace: "+emptied.Namespace+"}",
		"metadata: {name: migrate}", "metadata: {name: migrate, namespace: "+emptied.Namespace+"}")
	const namespace = "%s: {template: {apiVersion: v1, kind: Namespace, metadata: {name: %s}}}\n"
	a.instance("shop", inEmptied.Replace(configMapEntry("alpha", "")+jobEntry("migrate", "migrate"))+
		fmt.Sprintf(namespace, "emptied", emptied.Namespace)+fmt.Sprintf(namespace, "occupied", occupied.Namespace), `timeouts { delete = "3s" }`)
	a.Apply()
	a.mustEqual("finished Pods", 1, len(emptied.List("Pod")))
	emptied.Patch("ConfigMap", "alpha", "metadata: {finalizers: [example.test/hold]}")
	occupied.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}")

	first := a.DestroyFails("FINALIZERS_REMAIN", emptied.Namespace+"/alpha (finalizers: example.test/hold)")
	emptied.Get("ConfigMap", "alpha").MustHave(".metadata.finalizers[*]", "example.test/hold")
	a.k.Get("Namespace", emptied.Namespace).MustHave(".status.phase", "Active")

	emptied.Patch("ConfigMap", "alpha", "metadata: {finalizers: null}")
	// A deletion takes its time limit from the state, and a Namespace needs longer to go.
	a.edit(tfcli.StateFile, `"3s"`, `"3m"`)
	if second := a.Destroy(); !first.Reports(diag.SeverityWarning, diag.ObjectRetained, "/theirs") && !second.Reports(diag.SeverityWarning, diag.ObjectRetained, "/theirs") {
		t.Errorf("neither run says why a Namespace is kept:\n%s\n%s", first, second)
	}
	a.k.MustBeGone("Namespace", emptied.Namespace)
	occupied.Get("ConfigMap", "theirs")
	a.mustEqual("state", 0, len(a.Resources()))
}

func TestARenameNeverCostsAnObject(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", configMapEntry("alpha", "mode: a"), "lifecycle { create_before_destroy = true }")
	a.Apply()
	unchanged := a.remember("ConfigMap/alpha")

	a.edit("shop.yaml", "alpha: {template", "second: {template")
	a.edit("shop.tf", `" "shop"`, `" "moved"`)
	a.Write("moved.tf", "moved {\nfrom = typekro_instance.shop\nto = typekro_instance.moved\n}")
	a.Apply().MustSay("0 added, 1 changed, 0 destroyed")
	unchanged()

	a.Write("moved.tf", "")
	a.edit("shop.tf", `" "moved"`, `" "renamed"`)
	a.Apply().MustSay("1 added, 0 changed, 1 destroyed").MustHaveWarning(diag.Resumed, "moved")
	a.k.Get("ConfigMap", "alpha")
	a.MustBeQuiet()
}

func TestAClusterScopedInstanceIsListedImportedAndDeleted(t *testing.T) {
	a, kind := newDirectApp(t), cluster.Unique("Tenant")
	inNamespace := func(name string) string {
		return strings.Replace(configMapEntry(name, ""), "{name: "+name, "{namespace: "+a.k.Namespace+", name: "+name, 1)
	}
	a.instance("shop", inNamespace("alpha")+inNamespace("beta"))
	a.edit("shop.tf", `kind = "App"`, `kind = "`+kind+`", scope = "Cluster"`, "namespace ", "# namespace ")
	a.instance("other", configMapEntry("gamma", ""))
	a.Config(`
data "typekro_instances" "filtered" {
  for_each   = { kind = { kind = "KIND" }, namespace = { namespace = "NAMESPACE" }, name = { kind = "KIND", name = "other" } }
  kind       = try(each.value.kind, null)
  namespace  = try(each.value.namespace, null)
  name       = try(each.value.name, null)
  depends_on = [typekro_instance.shop, typekro_instance.other]
}
output "found" {
  value = { for filter, found in data.typekro_instances.filtered : filter => join(",", [for i in found.instances :
    "${i.name} ${i.target} ${i.phase} ${join("+", i.objects[*].name)} ${i.compiled_artifact_digest == typekro_instance.shop.compiled_artifact_digest}"]) }
}`, "KIND", kind, "NAMESPACE", a.k.Namespace)
	a.Apply()
	a.mustEqual("found", map[string]any{"kind": "shop direct ready alpha+beta true", "namespace": "other direct ready gamma false", "name": ""}, a.Output("found"))
	unchanged := a.remember("ConfigMap/alpha")

	a.Run("state", "rm", shop).MustSucceed()
	a.Config(`import {` + "\nto = " + shop + "\n" + `id = "kro.run/` + kind + `/shop"` + "\n}")
	a.Write("shop.yaml", inNamespace("alpha"))
	plan := a.Plan()
	plan.MustHaveWarning(diag.PrunedUnseen, "ConfigMap "+a.k.Namespace+"/beta")
	a.Apply(plan.File)
	unchanged()
	a.k.MustBeGone("ConfigMap", "beta")

	a.Destroy()
	a.k.MustBeGone("ConfigMap", "alpha")
	a.k.In("typekro-system").MustBeGone("ConfigMap", "typekro-"+strings.ToLower(kind)+"-shop")
}
