package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

var hclExamples = filepath.Join("..", "..", "examples", "hcl")

// onEachTargetWithHCL runs a test in a copy of the HCL examples, in which the
// composition of the kind has a name and a kind of its own.
func onEachTargetWithHCL(t *testing.T, kind string, test func(*testing.T, *tfcli.Workspace, *kube.Client)) {
	t.Helper()
	for _, target := range []string{"direct", "kro"} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			c := cluster.Shared(t)
			w, k := tfcli.New(t, tfcli.Tofu), kube.New(t, c)
			w.Connect(c.Config())
			w.Copy(hclExamples)
			w.Var("target", target)
			w.Var("namespace", k.Namespace)
			name, unique := strings.ToLower(kind), cluster.Unique(kind)
			w.Write(name+".hcl", strings.NewReplacer(
				fmt.Sprintf("name = %q", name), fmt.Sprintf("name = %q", strings.ToLower(unique)),
				fmt.Sprintf("kind = %q", kind), fmt.Sprintf("kind = %q", unique),
			).Replace(w.Read(name+".hcl")))
			test(t, w, k)
		})
	}
}

func TestHCLSiteRunsOnBothTargets(t *testing.T) {
	t.Parallel()
	onEachTargetWithHCL(t, "Site", func(t *testing.T, w *tfcli.Workspace, k *kube.Client) {
		w.Apply()
		k.Get("ConfigMap", "docs").MustHave(`.data.about\.html`, "<h1>About us</h1>")
		k.Get("Deployment", "docs").MustHave(".status.availableReplicas", "2")
		k.Get("PodDisruptionBudget", "docs").MustHave(".spec.minAvailable", "1")
		k.Get("Ingress", "docs").MustHave(".spec.rules[0].host", "docs.example.com").MustHave(".spec.defaultBackend.service.name", "docs")
		if got := w.Output("url"); got != "http://docs.example.com" {
			t.Errorf("with a host, url is %v", got)
		}
		w.MustBeQuiet()

		w.Config(w.Read("main.tf"), `host  = "docs.example.com"`, "replicas = 1")
		w.Apply()
		k.AwaitGone("Ingress", "docs")
		k.AwaitGone("PodDisruptionBudget", "docs")
		if got, want := w.Output("url"), "http://"+k.Get("Service", "docs").Field(".spec.clusterIP"); got != want {
			t.Errorf("without a host, url is %v, want %s", got, want)
		}

		w.Destroy()
		k.MustBeGone("Deployment", "docs")
	})
}

func TestHCLLoopsAndNullsRunOnBothTargets(t *testing.T) {
	t.Parallel()
	onEachTargetWithHCL(t, "Workers", func(t *testing.T, w *tfcli.Workspace, k *kube.Client) {
		w.Config(`
variable "target" {}
variable "namespace" {}
resource "typekro_composition" "workers" {
  source_hcl = file("workers.hcl")
  revision   = "1"
  target     = var.target
}
resource "typekro_instance" "jobs" {
  composition = typekro_composition.workers
  name        = "jobs"
  namespace   = var.namespace
  spec = {
    queues = [{ name = "mail", weight = 3, region = "eu" }, { name = "audit" }]
    env    = { ZONE = "<b>", A = "1" }
  }
}
output "settings" { value = typekro_instance.jobs.status.settings }`)
		w.Apply()
		k.Get("ConfigMap", "jobs-mail").MustHave(".data.threads", "8").MustHave(".data.region", "EU")
		audit := k.Get("ConfigMap", "jobs-audit").MustHave(".data.threads", "3").MustHave(".data.region", "ANY")
		audit.MustHave(".data.env", "export A=\"1\"\nexport LOG_LEVEL=\"info\"\nexport ZONE=\"\\u003cb\\u003e\"")
		if _, set := audit.GetLabels()["owner"]; set {
			t.Error("the label of a field that is not set was written")
		}
		k.Get("Pod", "jobs").MustHave(".spec.containers[1].env[*].name", "REGION A LOG_LEVEL ZONE").MustHave(".spec.containers[0].env[0].value", "eu")
		if got := w.Output("settings"); got != "jobs-audit,jobs-mail" {
			t.Errorf("settings is %v", got)
		}
		w.Destroy()
	})
}

// The formatter takes a file by its extension, and otherwise only from its standard input.
func TestHCLExamplesAreFormatted(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	for _, name := range []string{"site.hcl", "workers.hcl", "shop.hcl", "main.tf"} {
		text, err := os.ReadFile(filepath.Join(hclExamples, name))
		if err != nil {
			t.Fatal(err)
		}
		w.Write(name+".tf", string(text))
	}
	w.Run("fmt", "-check", "-diff", "site.hcl.tf", "workers.hcl.tf", "shop.hcl.tf", "main.tf.tf").MustSucceed()
}

func TestHCLMistakesAreShownTogetherUnderCarets(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	w.Copy(hclExamples)
	w.Write("site.hcl", strings.NewReplacer("replicas - 1", "replcas - 1", `"nginx:1.27"`, "uuid()").Replace(w.Read("site.hcl")))
	w.PlanFails(`"replicas"`, "HCL_UNSUPPORTED", "line 39, column 28", "image = uuid()", "^")
	w.Standalone("inspect", "-f", "site.hcl").MustFail("site.hcl:39:28", `"replicas"`)
}
