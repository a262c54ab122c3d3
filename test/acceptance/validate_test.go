package acceptance

import (
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// mustReport requires, for each list of phrases, one diagnostic that has them all, and no other.
func mustReport(t *testing.T, diagnostics []tfjson.Diagnostic, wanted ...[]string) {
	t.Helper()
	var texts []string
	for _, d := range diagnostics {
		texts = append(texts, d.Summary+"\n"+d.Detail)
	}
	for _, phrases := range wanted {
		found := slices.IndexFunc(texts, func(text string) bool {
			return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) })
		})
		if found < 0 {
			t.Errorf("no diagnostic says %q", phrases)
		} else {
			texts = slices.Delete(texts, found, found+1)
		}
	}
	for _, text := range texts {
		t.Errorf("unwanted diagnostic: %s", text)
	}
}

func TestValidateReportsEveryProblemInOneRun(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		w.Config(`
resource "typekro_composition" "faulty" {
  name     = "faulty"
  kind     = "Faulty"
  revision = "1"
  target   = "direct"
  schema = {
    image    = "string"
    replicas = "integer"
    port     = "integer | defalt=80"
  }
  resources = {
    config = {
      template = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "config" }
        data = {
          id     = "$${frist.metadata.name}"
          field  = "$${schema.spec.imgae}"
          syntax = "$${schema.spec.image +}"
          type   = "$${schema.spec.image + schema.spec.replicas}"
        }
      }
    }
    first  = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "$${second.metadata.name}" } } }
    second = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "$${first.metadata.name}" } } }
  }
}`)
		diagnostics := w.Validate()
		mustReport(t, diagnostics,
			[]string{"UNKNOWN_REFERENCE", "resources.config.template.data.id", `"first"`},
			[]string{"UNKNOWN_REFERENCE", "resources.config.template.data.field", `"image"`},
			[]string{"EXPRESSION_SYNTAX", "resources.config.template.data.syntax"},
			[]string{"EXPRESSION_TYPE", "resources.config.template.data.type"},
			[]string{"DEPENDENCY_CYCLE", "first", "second"},
			[]string{"INVALID_SCHEMA", "schema.port", `"default"`},
		)
		for _, d := range diagnostics {
			if strings.Contains(d.Summary, "INVALID_SCHEMA") && (d.Range == nil || d.Range.Start.Line != 10) {
				t.Errorf("the bad marker is shown at %+v, not on its line", d.Range)
			}
		}
	})
}

func TestValidateGivesTheLinesOfAYAMLSource(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	w.Write("rgd.yaml", `apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: faulty
spec:
  schema:
    apiVersion: v1alpha1
    kind: Faulty
    spec:
      image: string
      port: integer | defalt=80
  resources:
  - id: config
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: ${schema.spec.imgae}
      data:
        syntax: ${1 +}
`)
	w.Config(`
resource "typekro_composition" "faulty" {
  source_yaml = file("rgd.yaml")
  revision    = "1"
  target      = "kro"
}`)
	mustReport(t, w.Validate(),
		[]string{"INVALID_SCHEMA", "source_yaml, line 11", `"default"`},
		[]string{"UNKNOWN_REFERENCE", "source_yaml, line 18", `"image"`},
		[]string{"EXPRESSION_SYNTAX", "source_yaml, line 20"},
	)
}

func TestAWarningIsNotRepeatedForEachInstance(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	w.Connect(faultproxy.Unreachable(t).Config(), "dry_run = false")
	w.Config(newWebExample("default", policy.Direct).config(t),
		`replicas = "$$`, `replica = "$$`,
		`name = "shop"`, "count = 50\nname = \"shop-${count.index}\"",
		"shop.status", "shop[0].status")
	// Once by validate and once by plan, which are two processes.
	if plan := w.Run("plan", "-json").MustSucceed(); !slices.Contains([]int{1, 2}, strings.Count(plan.Stdout, `"summary":"Unknown field`)) {
		t.Errorf("want the warning once for each walk: %s", plan)
	}
}

func TestABadSpecFailsThePlanBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		c := cluster.Shared(t)
		proxy := faultproxy.New(t, c.Config())
		w.Connect(proxy.Config(), "dry_run = false")
		w.Config(newWebExample(kube.New(t, c).Namespace, policy.KRO).config(t), `image = "nginx:1.27"`, `replica = 1, expose = "maybe"`)
		w.ApplyFails("INVALID_SPEC", "spec.image", "spec.replica", `"replicas"`, "spec.expose")
		if writes := proxy.Requests(faultproxy.Writes); len(writes) > 0 {
			t.Errorf("the failed plan wrote %v", writes)
		}
	})
}
