package acceptance

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

const previewHCL = `
composition {
  schema = { image = "string", extra = "boolean", sidecars = "[]string | default=[\"log\"]", env = "map[string]string" }
}
resource "svc" {
  template = { apiVersion = "v1", kind = "Service", metadata = { name = "web" }, spec = { ports = [{ port = 80 }] } }
}
resource "extra" {
  include_when = [schema.spec.extra]
  template     = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "extra" } }
}
resource "web" {
  template = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "web" }
    spec = {
      replicas = 0
      selector = { matchLabels = { app = "web" } }
      template = {
        metadata = { labels = { app = "web" } }
        spec = {
          containers = concat([{
            name    = "main"
            image   = schema.spec.image
            env     = [{ name = "IP", value = svc.spec.clusterIP }]
            envFrom = schema.spec.extra ? [{ configMapRef = { name = extra.metadata.name } }] : []
          }], [for name in schema.spec.sidecars : { name = name, image = name }])
        }
      }
    }
  }
}
status {
  host       = svc.metadata.name
  address    = svc.spec.clusterIP
  uid        = web.metadata.uid
  generation = web.metadata.generation
}`

const previewConfig = `
resource "typekro_composition" "app" {
  source_file = "app.hcl"
  name        = lower("_KIND_")
  kind        = "_KIND_"
  revision    = "1"
  target      = "_TARGET_"
  resources = {
    source = { external_ref = { apiVersion = "v1", kind = "Secret", metadata = { name = "source" } } }
    copy   = { template = { apiVersion = "v1", kind = "Secret", metadata = { name = "copy" }, data = { host = "$${source.data.host}" } } }
    sorted = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "sorted" }, data = { keys = "$${schema.spec.env.map(k, k).join('')}" } } }
  }
}
resource "typekro_instance" "shop" {
  composition = typekro_composition.app
  name        = "shop"
  namespace   = "_NAMESPACE_"
  spec        = { image = "web:1", extra = true, env = { for key in split("", "jihgfedcba") : key => "" } }
}
resource "terraform_data" "dependent" {
  triggers_replace = [typekro_instance.shop.status.host, typekro_instance.shop.status.address, typekro_instance.shop.status.uid]
}`

func TestAPlanShowsAllThatIsKnown(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		w := tfcli.New(t, cliFor(target))
		w.Connect(cluster.Shared(t).Config())
		k.Apply("{apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {host: db}}")
		w.Write("app.hcl", previewHCL)
		w.Config(previewConfig, "_KIND_", cluster.Unique("App"), "_TARGET_", string(target), "_NAMESPACE_", k.Namespace)
		w.Apply().MustSay(`+ host = "web"`)
		k.Get("Secret", "copy").MustHave(".data.host", "ZGI=")
		k.Get("ConfigMap", "sorted").MustHave(".data.keys", "abcdefghij")
		uid := k.UID("Deployment", "web")

		w.Config(w.Read("main.tf"), `image = "web:1", extra = true`, `image = "web:2", extra = false`)
		plan := w.Plan()
		plan.MustSay(`"web:1" -> "web:2"`)
		if action := plan.Action("terraform_data.dependent"); action != "no-op" {
			t.Errorf("what reads the status gets a %s: %s", action, plan)
		}
		unknown, _ := plan.Change(shop).AfterUnknown.(map[string]any)
		if diff := cmp.Diff(map[string]any{"generation": true}, unknown["status"]); diff != "" {
			t.Error(diff)
		}
		w.Apply(plan.File).MustNotSay("STATUS_DIFFERS")
		k.AwaitGone("ConfigMap", "extra")
		k.Get("Deployment", "web").MustHave(".metadata.uid", uid).MustHave(mainContainer+".image", "web:2").
			MustHave(mainContainer+".env[0].value", k.Get("Service", "web").Field(".spec.clusterIP"))
		w.Destroy()
	})
}

func TestAMorePrecisePreviewIsNoChange(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", configMapEntry("a", "")+configMapEntry("b", `k: '${"at " + a.metadata.uid}'`))
	a.Apply()
	// State holds the entry as JSON within JSON.
	twice := func(text string) string {
		for range 2 {
			encoded, _ := json.Marshal(text)
			text = strings.TrimSuffix(strings.TrimPrefix(string(encoded), `"`), `"`)
		}
		return text
	}
	a.edit(tfcli.StateFile, "at ${a.metadata.uid}", twice(`${"at " + a.metadata.uid}`))
	a.MustBeQuiet()
}
