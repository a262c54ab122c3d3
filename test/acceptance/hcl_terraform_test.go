package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestHCLFunctionsGiveWhatOpenTofuGives(t *testing.T) {
	t.Parallel()
	table, err := os.ReadFile("testdata/functions.txt")
	if err != nil {
		t.Fatal(err)
	}
	functions := maps.Clone(tffunc.Functions)
	for name := range functions {
		if !strings.Contains("\n"+string(table), "\n"+name+"(") {
			t.Errorf("no line calls %s", name)
		}
	}
	functions["try"] = tryfunc.TryFunc
	calls := slices.Collect(strings.Lines(string(table)))
	var all strings.Builder
	for _, call := range calls {
		fmt.Fprintf(&all, "try([%s], \"fails\"),\n", strings.TrimSpace(call))
	}
	source := "jsonencode([" + all.String() + "])"

	w := tfcli.New(t, tfcli.Tofu)
	w.Write("main.tf", "output \"results\" {\nvalue = "+source+"\n}\n")
	w.Apply()
	parsed, problems := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	result, problems := parsed.Value(&hcl.EvalContext{Functions: functions})
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	var theirs, ours []any
	for text, into := range map[*string]*[]any{new(w.Output("results").(string)): &theirs, new(result.AsString()): &ours} {
		if err := json.Unmarshal([]byte(*text), into); err != nil {
			t.Fatal(err)
		}
	}
	for i, call := range calls {
		if !cmp.Equal(ours[i], theirs[i]) {
			t.Errorf("%s  gives    %v\n  OpenTofu %v", call, ours[i], theirs[i])
		}
	}
}

func TestHCLAsInAModuleRunsOnBothTargets(t *testing.T) {
	t.Parallel()
	onEachTargetWithHCL(t, "Shop", func(t *testing.T, w *tfcli.Workspace, k *kube.Client) {
		const config = `
variable "target" {}
variable "namespace" {}
resource "typekro_composition" "shop" {
  source_file = "shop.hcl"
  revision    = "1"
  target      = var.target
}
resource "typekro_instance" "shop" {
  composition = typekro_composition.shop
  name        = "shop"
  namespace   = var.namespace
  spec        = { services = { api = tomap({ image = "api:1", replicas = 2 }), mail = { image = "mail:1" } } }
}
output "api" { value = typekro_instance.shop.status.api }`
		const containers = ".spec.template.spec.containers"
		w.Config(config)
		w.Apply()
		k.Get("Deployment", "shop-api").MustHave(".spec.replicas", "2").MustHave(containers+"[*].securityContext.runAsNonRoot", "true")
		k.Get("Deployment", "shop-mail").MustHave(".spec.replicas", "1").MustHave(containers+"[0].image", "mail:1")
		k.MustBeGone("Secret", "shop-metrics")
		if got := w.Output("api"); got != "shop-api" {
			t.Errorf("api is %v", got)
		}
		w.MustBeQuiet()

		t.Log("the token is needed once the sidecar is switched on")
		w.Config(config, "{ services =", `{ metrics = "true", services =`)
		w.PlanFails(string(diag.UnboundInput), `"metrics_token"`)
		w.Config(config, "{ services =", `{ metrics = "true", services =`, `, mail = { image = "mail:1" } } }`, " } }\nsecrets_wo = { metrics_token = \"a b&c\" }")
		w.Apply()
		k.Get("Deployment", "shop-api").MustHave(containers+"[*].name", "api metrics").MustHave(containers+"[*].securityContext.runAsNonRoot", "true true")
		k.Get("Secret", "shop-metrics").MustHave(".data.url", inBase64("https://metrics.example.com/?token=a+b%26c"))
		k.AwaitGone("Deployment", "shop-mail")

		t.Log("its pinned value outlasts a time without it")
		w.Config(config)
		w.Apply()
		k.AwaitGone("Secret", "shop-metrics")
		w.Config(config, "{ services =", `{ metrics = true, services =`, `"mail:1" } } }`, "\"mail:1\" } } }\nsecrets_wo = { metrics_token = \"other\" }")
		w.Write("shop.hcl", replaced(t, w.Read("shop.hcl"), "stringData = {", "stringData = { config = yamlencode(keys(schema.spec.services)),"))
		if strings.HasSuffix(t.Name(), "kro") {
			w.PlanFails(string(diag.Unsupported), "yamlencode(keys(schema.spec.services))", "jsonencode()")
			w.Write("shop.hcl", replaced(t, w.Read("shop.hcl"), "yamlencode", "jsonencode"))
			w.Apply()
		} else {
			w.Apply()
			k.Get("Secret", "shop-metrics").MustHave(".data.config", inBase64("- \"api\"\n- \"mail\"\n"))
		}
		k.Get("Secret", "shop-metrics").MustHave(".data.url", inBase64("https://metrics.example.com/?token=a+b%26c"))
		w.Destroy()
	})
}
