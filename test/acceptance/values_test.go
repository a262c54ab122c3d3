package acceptance

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

const awkwardValues = `
variable "target" {}
variable "namespace" {}

locals {
  script = "echo $${HOME} $${PORT:-80}"
  shop   = { name = "shop", namespace = var.namespace, spec = { seconds = 31536000, big = 9007199254740993, word = "no", script = local.script } }
}

resource "typekro_composition" "values" {
  name     = lower("KIND")
  kind     = "KIND"
  revision = "1"
  target   = var.target
  schema   = { seconds = "integer", big = "integer", word = "string", script = "string" }
  inputs   = { script = { value = local.script } }
  resources = {
    widget = { template = {
      apiVersion = "WIDGET_VERSION", kind = "WIDGET"
      metadata   = { name = "values", labels = { seconds = "$${string(schema.spec.seconds)}" } }
      spec = {
        tls = {}, note = null, list = [], half = 0.5, digits = "8080"
        seconds = "$${schema.spec.seconds}", big = 9007199254740993, bigger = "$${schema.spec.big + 2}"
      }
    } }
    deployment = { template = {
      apiVersion = "apps/v1", kind = "Deployment"
      metadata   = { name = "values", annotations = {} }
      spec = {
        replicas = 0
        selector = { matchLabels = { app = "values" } }
        template = {
          metadata = { labels = { app = "values" } }
          spec     = { containers = [{ name = "a", image = "a", ports = [], env = [{ name = "EMPTY", value = "" }] }] }
        }
      }
    } }
    service = { template = {
      apiVersion = "v1", kind = "Service", metadata = { name = "values" }
      spec       = { ports = [{ name = "a", port = 80, targetPort = 8080 }, { name = "b", port = 81, targetPort = "http" }] }
    } }
    words = { template = {
      apiVersion = "v1", kind = "ConfigMap", metadata = { name = "values" }
      data = {
        off = "yes", no = "$${schema.spec.word}", on = "on", y = "y", octal = "010", exponent = "1e3", nothing = "null", date = "2030-01-01"
        literal = provider::typekro::literal(local.script), input = "$${inputs.script}", spec = "$${schema.spec.script}"
      }
    } }
  }
}

resource "typekro_instance" "shop" {
  composition = typekro_composition.values
  name        = local.shop.name
  namespace   = local.shop.namespace
  spec        = local.shop.spec
}

output "definition" { value = provider::typekro::render(typekro_composition.values, {}, { side = "definition" }) }
output "instance" { value = provider::typekro::render(typekro_composition.values, local.shop, { side = "instance" }) }
`

// Empty and null values, large integers, the words of YAML 1.1 and a literal ${
// reach the cluster as they were written, by apply and by rendered YAML.
func TestAwkwardValuesArriveUnchanged(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		widget, app := k.InstallWidget(), newRenderedApp(t, target, k)
		app.Config(strings.NewReplacer("WIDGET_VERSION", widget.APIVersion, "WIDGET", widget.Kind, "KIND", app.kind).Replace(awkwardValues))
		const script = "echo ${HOME} ${PORT:-80}"
		same := func(got, want any) {
			t.Helper()
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		}
		applied := true
		app.applyBothWays(t, func() {
			same(k.Get(widget.Kind, "values").MustHave(".metadata.labels.seconds", "31536000").Object["spec"], map[string]any{
				"tls": map[string]any{}, "list": []any{}, "half": 0.5, "digits": "8080",
				"seconds": int64(31536000), "big": int64(9007199254740993), "bigger": int64(9007199254740995),
			})
			same(k.Get("ConfigMap", "values").Object["data"], map[string]any{
				"off": "yes", "no": "no", "on": "on", "y": "y", "octal": "010", "exponent": "1e3", "nothing": "null", "date": "2030-01-01",
				"literal": script, "input": script, "spec": script,
			})
			k.Get("Deployment", "values").MustHave(".spec.replicas", "0").MustHave(".spec.template.spec.containers[0].env[0].name", "EMPTY")
			k.Get("Service", "values").MustHave(".spec.ports[*].targetPort", "8080 http")
			if applied {
				app.mustKeepEveryDigit(t)
			}
			applied = false
		}, widget.Kind+"/values", "ConfigMap/values", "Deployment/values", "Service/values")
	})
}

func (a renderedApp) mustKeepEveryDigit(t *testing.T) {
	t.Helper()
	shown := a.Resource("typekro_instance.shop").Attributes["objects"].(map[string]any)["widget"].(string)
	text := shown + a.Output("definition").(string) + a.Output("instance").(string)
	wanted := []string{`"big":9007199254740993`, `"seconds":31536000`, "big: 9007199254740993", "seconds: 31536000", `"off": "yes"`, `octal: "010"`}
	if a.target == policy.KRO {
		wanted = append(wanted, `echo ${\"${HOME}\"}`)
	}
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %s in the state or the YAML:\n%s", want, text)
		}
	}
}

func TestAStatusFieldChoosesBetweenAnActiveNodeAndAnInactiveOne(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		app := newRenderedApp(t, target, k)
		app.Connect(cluster.Shared(t).Config())
		app.Config(strings.ReplaceAll(`
variable "target" {}
variable "namespace" {}
resource "typekro_composition" "app" {
  name     = lower("KIND")
  kind     = "KIND"
  revision = "1"
  target   = var.target
  schema   = { public = "boolean | default=false" }
  resources = {
    inside  = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "inside" } } }
    outside = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "outside" } }, include_when = ["$${schema.spec.public}"] }
  }
  status = { chosen = "$${schema.spec.public ? outside.metadata.uid : inside.metadata.uid}", absent = "$${has(outside.data)}" }
}
resource "typekro_instance" "shop" {
  composition = typekro_composition.app
  name        = "shop"
  namespace   = var.namespace
}`, "KIND", app.kind))
		app.Apply()
		want := map[string]any{"chosen": k.UID("ConfigMap", "inside"), "absent": nil}
		if diff := cmp.Diff(want, app.Resource("typekro_instance.shop").Attributes["status"]); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		app.Destroy()
	})
}
