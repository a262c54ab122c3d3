package acceptance

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestKROChildIsNotPrunedByBecomingAReference(t *testing.T) {
	a := parallelKROApp(t)
	data := kroConfigMap("data", `rows = "many"`)
	a.define("resources = {\ndata = { "+data+" }\nreader = { "+kroConfigMap("reader", `rows = "$${data.data.rows}"`)+" }\n}", kroInstance("shop", ""))
	a.Apply()
	uid := a.k.UID("ConfigMap", "data")

	// The object is the same, however its name is written.
	a.try(data, `external_ref = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "data", namespace = "$${schema.metadata.namespace}" } }`)
	a.PlanFails().MustHaveError(diag.ChildPruned, `"data"`)
	a.try(data, kroConfigMap("other", `rows = "few"`), "# composition", `apply = { existing_resource = "patch" }
prerequisites = [{ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "data", namespace = "_NAMESPACE_" } }]`)
	a.PlanFails().MustHaveError(diag.ChildPruned, `"data"`)

	a.edit(data, `external_ref = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "data" } }`)
	a.PlanFails().MustHaveError(diag.ChildPruned, `"data"`, "ConfigMap "+a.k.Namespace+"/data", "kro.run/reconcile=suspended")

	// The remedy works.
	a.k.Patch(a.kind, "shop", "metadata: {annotations: {kro.run/reconcile: suspended}}")
	a.k.Patch("ConfigMap", "data", "metadata: {labels: {applyset.kubernetes.io/part-of: null}}")
	a.Apply("-target=" + kroComposition)
	a.k.Patch(a.kind, "shop", "metadata: {annotations: {kro.run/reconcile: null}}")
	a.Apply()
	a.Destroy()
	a.k.Get("ConfigMap", "data").MustHave(".metadata.uid", uid)
}

func TestKROChildIsNotPrunedByASpecThatOnlyReadsIt(t *testing.T) {
	a := parallelKROApp(t)
	a.define(`
schema = { existing = "string | default=none" }
resources = {
  own = {
    include_when = ["$${schema.spec.existing == 'none'}"]
    `+kroConfigMap("data", "")+`
  }
  given = {
    include_when = ["$${schema.spec.existing != 'none'}"]
    external_ref = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "$${schema.spec.existing}" } }
  }
}`, kroInstance("shop", "spec = {}"))
	a.Apply()

	a.try("spec = {}", `spec = { existing = "data" }`)
	a.PlanFails().MustHaveError(diag.ChildPruned, `"own"`, "ConfigMap "+a.k.Namespace+"/data")
	a.try("spec = {}", `spec = { existing = "another" }`)
	a.Plan()
}

func TestKROSecretLosesOnlyTheKeysThatLeftItsTemplate(t *testing.T) {
	a := parallelKROApp(t)
	a.k.Webhook("secrets", func(secret *unstructured.Unstructured) error {
		if secret.GetResourceVersion() != "" {
			return nil
		}
		return unstructured.SetNestedField(secret.Object, inBase64("once"), "data", "generated")
	})
	a.define(`
allow_inline_secrets = true
resources = { login = { template = { apiVersion = "v1", kind = "Secret", metadata = { name = "login" }, stringData = { old = "first-value", user = "second-value" } } } }`,
		kroInstance("shop", ""))
	mustNotWarn(t, a.Apply())

	a.edit(`old = "first-value", `, "")
	a.Apply()
	a.k.Get("Secret", "login").MustHave(".data.old", "").MustHave(".data.generated", inBase64("once"))
}

func TestKROClusterScopeWithInputsThatComeAndGo(t *testing.T) {
	a := parallelKROApp(t)
	login := `login = { template = {
  apiVersion = "v1", kind = "Secret", metadata = { name = "login", namespace = "_NAMESPACE_" }, stringData = { password = "$${inputs.password}" }
} }`
	a.define(`
scope  = "Cluster"
inputs = { image = { artifact = { outputs = ["ref"] } }, password = { sensitive = true } }
resources = {
  config = { template = {
    apiVersion = "v1", kind = "ConfigMap", metadata = { name = "config", namespace = "_NAMESPACE_" }, data = { image = "$${inputs.image.ref}", spare = "yes" }
  } }
  `+login+`
}`, `
resource "typekro_instance" "shop" {
  composition = typekro_composition.app
  name        = "shop"
  artifacts   = { image = { ref = "shop:1" } }
  secrets_wo  = { password = "a-password" }
}`)
	system, pinned := a.k.In("typekro-system"), "typekro-"+strings.ToLower(a.kind)+"-shop-inputs"
	a.Apply()
	system.Get("Secret", pinned)
	a.k.Get("Secret", "login")
	a.k.Get("ConfigMap", "config").MustHave(".data.image", "shop:1")

	// Dropping the last sensitive input is no breaking change.
	a.edit(login, "", ", password = { sensitive = true }", "", `secrets_wo  = { password = "a-password" }`, "", "shop:1", "shop:2", `, spare = "yes"`, "")
	a.Apply()
	system.MustBeGone("Secret", pinned)
	a.k.MustBeGone("Secret", "login")
	a.k.Get("ConfigMap", "config").MustHave(".data.image", "shop:2").MustHave(".data.spare", "")
	a.MustBeQuiet()

	a.Destroy()
	a.k.MustBeGone("ConfigMap", "config")
}

func TestKROInstanceNeverWritesItsDefinition(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter, kroInstance("shop", ""))
	a.edit("composition = typekro_composition.app", `composition = { extends = typekro_composition.app, status = { extra = "$${config.metadata.uid}" } }`)
	a.ApplyFails("KRO_GRAPH_MISMATCH")
	a.k.Get(rgdKind, a.name).MustHave(".spec.schema.status.extra", "")
	a.k.MustBeGone(a.kind, "shop")
}

func TestKRONewKindReplacesTheDefinitionAfterItsInstances(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter, kroInstance("shop", ""))
	a.Apply()

	// The retained CRD would refuse this, and only after the instance was gone.
	a.try("# composition", `scope = "Cluster"`, `namespace   = "_NAMESPACE_"`, "", `metadata = { name`, `metadata = { namespace = "_NAMESPACE_", name`)
	a.PlanFails().MustHaveError(diag.KindTaken, "Namespaced")

	a.edit(`"_KIND_"`, `"New_KIND_"`)
	a.Apply()
	a.k.MustBeGone(a.kind, "shop")
	a.k.Get("ConfigMap", "shop").MustHave(`.metadata.labels.kro\.run/instance-kind`, "New"+a.kind)
}

func TestKROStandaloneDeployMustNotPruneUnderTheOldSpec(t *testing.T) {
	a := parallelKROApp(t)
	a.ConnectAmbient(a.proxy.Config())
	deploy := func(condition string, args ...string) tfcli.Result {
		a.Write("app.yaml", a.expand(`
name: _NAME_
kind: _KIND_
revision: "1"
target: kro
schema: {enabled: boolean | default=false}
resources:
  config: {include_when: [`+condition+`], template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}}}`))
		return a.Standalone(append([]string{"deploy", "-f", "app.yaml", "--name", "shop", "-n", a.k.Namespace}, args...)...)
	}
	deploy("").MustSucceed()
	deploy(`"${schema.spec.enabled}"`, "--set", "enabled=true").MustFail("KRO_UNSAFE_TRANSITION")
	a.k.Get(rgdKind, a.name).MustHave(".metadata.generation", "1")
}
