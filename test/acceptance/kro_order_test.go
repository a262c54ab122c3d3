package acceptance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// awaitHeldBack waits until KRO, at the instance's generation, says that it holds a node back.
func (a *kroApp) awaitHeldBack(name string) {
	a.t.Helper()
	kube.Eventually(a.t, func() error {
		instance := a.k.Get(a.kind, name)
		const condition = `.status.conditions[?(@.type=="ResourcesReady")]`
		if message := instance.Field(condition + ".message"); !strings.Contains(message, "no such key: wait") ||
			instance.Field(condition+".observedGeneration") != instance.Field(".metadata.generation") {
			return fmt.Errorf("KRO says %q", message)
		}
		return nil
	})
}

func TestKROAfterReadyHoldsBackCreatesAndUpdatesAndPrunesNothing(t *testing.T) {
	a := parallelKROApp(t)
	const image = ".spec.template.spec.containers[0].image"
	// The database gets its image by way of another child, and so a pass late.
	a.define(`
schema = { image = "string", release = "string" }
resources = {
  settings = { `+kroConfigMap("settings", `image = "$${schema.spec.image}"`)+` }
  database = {
    `+kroDeployment("database", "$${settings.data.image}")+`
  }
  note = {
    after = ["database"]
    `+kroConfigMap("note", "")+`
  }
  app = {
    after_ready = ["database"]
    `+kroConfigMap("app", `release = "$${schema.spec.release}"`)+`
  }
}`, kroInstance("shop", fmt.Sprintf(`spec = { image = %q, release = "one" }`, cluster.ImageNeverReady)))

	applying := a.StartApply()
	a.k.Await("ConfigMap", "note")
	a.awaitHeldBack("shop")
	a.k.MustBeGone("ConfigMap", "app")
	a.k.ReleasePods("app=database")
	applying.Wait().MustSucceed()
	uid := a.k.Get("ConfigMap", "app").MustHave(".data.release", "one").Field(".metadata.uid")

	a.edit(cluster.ImageNeverReady, cluster.ImageMissing, `"one"`, `"two"`)
	applying = a.StartApply()
	a.k.AwaitField("Deployment", "database", image, cluster.ImageMissing)
	a.awaitHeldBack("shop")
	a.k.Get("ConfigMap", "app").MustHave(".data.release", "one").MustHave(".metadata.uid", uid)
	kube.Eventually(t, func() error {
		if pods := a.k.List("Pod"); len(pods) < 2 {
			return errors.New("the new Pod is not there")
		}
		return nil
	})
	a.k.ReleasePods("app=database")
	applying.Wait().MustSucceed()
	a.k.Get("ConfigMap", "app").MustHave(".data.release", "two")

	// With no change of ours, the prerequisite turns unready.
	a.k.Patch("Deployment", "database", "spec: {replicas: 2, minReadySeconds: 500}")
	a.awaitHeldBack("shop")
	a.k.Patch("Deployment", "database", "spec: {replicas: 1, minReadySeconds: 0}")
	a.k.AwaitCondition(a.kind, "shop", "Ready")
	a.k.Get("ConfigMap", "app").MustHave(".metadata.uid", uid)
}

func TestKROFailedChildEndsTheWait(t *testing.T) {
	a := parallelKROApp(t)
	a.define(`
schema = { image = "string", run = "string" }
resources = {
  migration = {
    `+kroJob("migration-$${schema.spec.run}", "$${schema.spec.image}")+`
  }
  app = {
    after_ready = ["migration"]
    `+kroConfigMap("app", "")+`
  }
}`, kroInstance("shop", fmt.Sprintf(`spec = { image = %q, run = "one" }`, cluster.ImageFails)))
	a.ApplyFails().MustHaveError(diag.ObjectFailed, `"migration"`, "Job "+a.k.Namespace+"/migration-one")
	a.k.MustBeGone("ConfigMap", "app")

	// A Job's template is immutable, so KRO would try for ever.
	a.edit(cluster.ImageFails, "migration:2")
	a.PlanFails().MustHaveError(diag.ImmutableField, "spec.template", "Job "+a.k.Namespace+"/migration-one")

	a.edit(`"one"`, `"two"`)
	a.Apply()
	a.k.Get("ConfigMap", "app")
	a.k.MustBeGone("Job", "migration-one")
	a.Destroy()
	if pods := a.k.List("Pod"); len(pods) > 0 {
		t.Errorf("%d Pods are left", len(pods))
	}
}

func TestKROApplyEndsOnlyOnceKROHasCaughtUp(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter+`
inputs       = { password = { sensitive = true } }
status       = { edition = "$${config.data.edition}", here = "$${config.data.edition + '!'}", constant = "yes" }
status_modes = { here = "client-only" }`,
		kroInstance("shop", `secrets_wo = { password = "old-password" }`+"\n"+`secret_versions = { password = "v1" }`))
	a.edit("# resources", `login = { template = { apiVersion = "v1", kind = "Secret", metadata = { name = "login" }, stringData = { password = "$${inputs.password}" } } }`)
	a.Apply()
	a.k.Get(a.kind, "shop").MustHave(".status.edition", "first").MustHave(".status.here", "").MustHave(".status.constant", "")

	// Neither edit changes the instance's generation, so its Ready condition stays as it is.
	a.edit(`"first"`, `"second"`)
	a.Apply().MustHaveWarning(diag.InstancesRolled, "/shop")
	a.k.Get("ConfigMap", "shop").MustHave(".data.edition", "second")
	if status := a.status(); status["edition"] != "second" || status["here"] != "second!" || status["constant"] != "yes" {
		t.Errorf("the status is %v", status)
	}
	a.edit("old-password", "new-password", `"v1" }`, `"v2" }`)
	a.Apply()
	a.k.Get("Secret", "login").MustHave(".data.password", "bmV3LXBhc3N3b3Jk")

	a.k.Patch(a.kind, "shop", "metadata: {annotations: {kro.run/reconcile: suspended}}")
	a.try(`"second"`, `"third"`, "# instance", kroShortTimeouts)
	a.ApplyFails("TIMED_OUT", "with "+shop)
	a.k.Get("ConfigMap", "shop").MustHave(".data.edition", "second")
}

// A change of a singleton alters neither the graph nor the instance of its consumer.
func TestKROApplyEndsOnlyOnceTheChildrenFollowTheirSingleton(t *testing.T) {
	t.Parallel()
	k := kube.New(t, cluster.Shared(t))
	s := newSharedCache(t, policy.KRO, k)
	// The wait for a status that reads the singleton would hide the fault.
	config := replaced(t, localCache+cacheUser("shop", "local.cache", "small", "east"), `status = { size = "$${cache.status.size}",`, "status = {")
	s.configure(config)
	s.Apply()
	k.Webhook("configmaps", func(object *unstructured.Unstructured) error {
		if size, _, _ := unstructured.NestedString(object.Object, "data", "size"); object.GetName() == "east" && size == "large" {
			time.Sleep(2 * time.Second) // KRO is still at work, and its last word is Ready
		}
		return nil
	})
	s.configure(config, `"small"`, `"large"`)
	s.applyWithoutWarning()
	s.mustServe("large", "east")
}

// KRO runs no pass for an edit of an instance's metadata alone.
func TestKROInstanceLabelsReachTheChildren(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter, kroInstance("shop", `labels = { tier = "gold" }`))
	a.edit(`"first"`, `"$${schema.metadata.labels.tier}"`)
	a.Apply()
	a.edit("gold", "silver")
	a.Apply()
	a.k.Get("ConfigMap", "shop").MustHave(".data.edition", "silver")
}

func TestKROReplacingAnInstanceKeepsItsRecordOfChildren(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter, kroInstance("shop", `labels = { tier = "gold" }`+"\n"+`apply = { strategy = "replace" }`))
	a.Apply()
	a.edit("gold", "silver")
	a.Apply()
	a.k.Get(a.kind, "shop").MustHave(".metadata.labels.tier", "silver").MustHave(`.metadata.annotations.applyset\.kubernetes\.io/contains-group-kinds`, "ConfigMap")
	a.Destroy()
	a.k.MustBeGone("ConfigMap", "shop")
}

func TestKRODriftOfOuterArtifactsIsPutBack(t *testing.T) {
	a := parallelKROApp(t)
	a.UseCLI(tfcli.Terraform)
	a.define(kroGreeter, kroInstance("shop", `spec = { greeting = "hi" }`))
	a.Apply()

	a.k.Patch("ConfigMap", "shop", "data: {edition: changed}")
	a.MustBeQuiet()
	a.k.AwaitField("ConfigMap", "shop", ".data.edition", "first")

	a.k.Patch(a.kind, "shop", "spec: {greeting: changed}")
	a.k.Patch(rgdKind, a.name, `spec: {resources: [{id: config, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {edition: changed}}}]}`)
	a.k.AwaitField("ConfigMap", "shop", ".data.edition", "changed")
	a.Apply().MustSay(`greeting = "changed" -> "hi"`)
	a.k.Get("ConfigMap", "shop").MustHave(".data.greeting", "hi").MustHave(".data.edition", "first")

	// Now the definition alone drifts, and the instance has nothing to change.
	a.k.Patch(rgdKind, a.name, `spec: {resources: [{id: config, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {edition: changed}}}]}`)
	a.k.AwaitField("ConfigMap", "shop", ".data.edition", "changed")
	var refusing atomic.Bool
	refusing.Store(true)
	a.k.Webhook("configmaps", func(object *unstructured.Unstructured) error {
		if object.GetName() == "shop" && refusing.Load() {
			return errors.New("not yet")
		}
		return nil
	})
	applying := a.StartApply()
	a.k.AwaitField(a.kind, "shop", ".status.typekro.graph", "repairing")
	refusing.Store(false)
	applying.Wait().MustSucceed().MustNotSay("KRO_REPAIR_UNCONFIRMED")
	a.k.Get("ConfigMap", "shop").MustHave(".data.edition", "first")

	a.k.Delete(a.kind, "shop")
	a.k.AwaitGone(a.kind, "shop")
	a.k.Delete(rgdKind, a.name)
	a.k.AwaitGone(rgdKind, a.name)
	a.Apply()
	a.k.Get("ConfigMap", "shop").MustHave(".data.greeting", "hi")
	a.MustBeQuiet()
}

func TestKROBundleIsWrittenAndDeletedInOrder(t *testing.T) {
	a, widget := parallelKROApp(t), kube.NewWidget()
	applied := `apply = { strategy = "server-side-apply", field_manager = "operator" }`
	a.define(applied+`
prerequisites = [`+tfcli.Quote(widget.CRD)+`]
generated_crd = "delete-when-unused"
inputs        = { password = { sensitive = true } }
resources = {
  space = { template = { apiVersion = "v1", kind = "Namespace", metadata = { name = "_NAMESPACE_-own" } } }
  login = {
    template = {
      apiVersion = "v1", kind = "Secret", metadata = { name = "login", namespace = "$${space.metadata.name}" }
      stringData = { password = "$${inputs.password}" }
    }
  }
  `+widgetNode(widget, "size = 1")+`
}`, kroInstance("shop", applied+"\n"+`secrets_wo = { password = "a-password" }`))
	own, pinned, plural := a.k.In(a.k.Namespace+"-own"), "typekro-"+strings.ToLower(a.kind)+"-shop-inputs", strings.ToLower(a.kind)+"s"
	a.Apply()
	a.mustSendInOrder("patch customresourcedefinitions", "patch resourcegraphdefinitions", "patch namespaces", "patch "+plural)
	a.mustSendInOrder("patch resourcegraphdefinitions", "create secrets", "patch "+plural)

	for _, outer := range []*kube.Object{a.k.Get(crdKind, widget.CRDName), a.k.Get(rgdKind, a.name), a.k.Get("Namespace", own.Namespace), a.k.Get(a.kind, "shop")} {
		if managers := strings.Fields(outer.Field(".metadata.managedFields[*].manager")); !slices.Contains(managers, "operator") || slices.Contains(managers, "kro.run/applyset") {
			t.Errorf("%s was written by %q", outer.GetKind(), managers)
		}
	}
	own.Get("Secret", "login").MustHave(".metadata.managedFields[*].manager", "kro.run/applyset")
	a.k.Get(widget.Kind, "one").MustHave(".metadata.managedFields[*].manager", "kro.run/applyset")
	a.MustBeQuiet()

	a.proxy.Reset()
	a.Destroy()
	a.mustSendInOrder("delete "+plural, "delete namespaces", "delete resourcegraphdefinitions", "delete customresourcedefinitions")
	a.mustSendInOrder("delete "+plural, "delete secrets", "delete resourcegraphdefinitions")
	a.k.MustBeGone("Secret", pinned)
	a.k.MustBeGone("Namespace", own.Namespace)
	a.k.MustBeGone(crdKind, widget.CRDName)
	a.k.MustBeGone(crdKind, a.crdName())
}
