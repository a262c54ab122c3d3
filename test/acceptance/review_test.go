package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// reviewedChange is a change in the JSON of typekro changes.
type reviewedChange struct {
	Address, Node, Action, RestartsPods string
	Resource                            artifact.Ref
	Certain                             bool
	After                               map[string]any
}

// review runs typekro changes on a saved plan, and leaves the plan's JSON in plan.json.
func review(w *tfcli.Workspace, plan *tfcli.Plan) []reviewedChange {
	w.Write("plan.json", w.Run("show", "-json", plan.File).MustSucceed().Stdout)
	var document struct{ Changes []reviewedChange }
	w.Standalone("changes", "plan.json", "-o", "json").MustSucceed().Decode(&document)
	return document.Changes
}

// mustReview requires these changes, each spelled as in "may update Deployment web, restarts". KRO's instance is left out.
func mustReview(t *testing.T, w *tfcli.Workspace, plan *tfcli.Plan, want ...string) {
	t.Helper()
	var got []string
	for _, change := range review(w, plan) {
		line := map[bool]string{false: "may "}[change.Certain] + change.Action + " " + change.Resource.Kind + " " + change.Resource.Name
		if !strings.HasPrefix(change.Node, "@") {
			got = append(got, strings.TrimSpace(line)+map[string]string{"yes": ", restarts", "maybe": ", may restart"}[change.RestartsPods])
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("typekro changes (-want +got):\n%s\n%s", diff, plan)
	}
}

// reviewedApp is a composition with one instance, on either target.
type reviewedApp struct {
	*tfcli.Workspace
	t *testing.T
	k *kube.Client
}

// newReviewedApp takes the composition's resources as YAML, which app.yaml then holds, and further arguments of each resource.
func newReviewedApp(t *testing.T, cli toolchain.Tool, target policy.Target, k *kube.Client, resources, composition, instance string) reviewedApp {
	a := reviewedApp{tfcli.New(t, cli), t, k}
	a.Connect(cluster.Shared(t).Config())
	a.Write("app.yaml", resources)
	a.Config(fmt.Sprintf(`
resource "typekro_composition" "app" {
  name      = %q
  kind      = %q
  revision  = "1"
  target    = %q
  resources = yamldecode(file("app.yaml"))
  %s
}
resource "typekro_instance" "shop" {
  composition = typekro_composition.app
  name        = "shop"
  namespace   = %q
  %s
}`, cluster.Unique("app"), cluster.Unique("App"), target, composition, k.Namespace, instance))
	return a
}

func (a reviewedApp) edit(file string, oldNew ...string) {
	a.t.Helper()
	edit(a.t, a.Workspace, file, oldNew...)
}

func (a reviewedApp) named(kind, name string) string { return kind + " " + a.k.Namespace + "/" + name }

func TestAPlanNamesWhatItDeletesAndPreventDeletionRefusesIt(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		a := newReviewedApp(t, cliFor(target), target, k,
			pvcEntry("data", "${schema.spec.disk}")+pvcEntry("cache", "cache", `include_when: ["${schema.spec.cached}"]`)+configMapEntry("settings", `mode: "${schema.spec.mode}"`),
			`schema = { disk = "string", cached = "boolean", mode = "string" }`,
			`spec = { disk = "one", cached = true, mode = "a" }`+"\n"+`prevent_deletion = ["data"]`)
		a.Apply()
		uid := k.UID(pvcKind, "one")

		a.Run("plan", "-replace="+shop).MustFail("DELETION_PREVENTED", a.named(pvcKind, "one"))
		a.StartApply("-destroy", "-refresh=false").Wait().MustFail("DELETION_PREVENTED", a.named(pvcKind, "one"))
		a.edit("main.tf", `"one"`, `"two"`)
		a.PlanFails("DELETION_PREVENTED", a.named(pvcKind, "one"))
		k.Get(pvcKind, "one").MustHave(".metadata.uid", uid)

		// An unknown value in a field is an ordinary update, and one in a condition is not.
		a.Write("later.tf", `resource "terraform_data" "later" { input = { cached = false, mode = "b" } }`)
		a.edit("main.tf", `"two"`, `"one"`, `mode = "a"`, "mode = terraform_data.later.output.mode")
		plan := a.Plan()
		mustReview(t, a.Workspace, plan, "may update ConfigMap settings")
		mustNotWarn(t, plan.Result)
		a.edit("main.tf", `"one"`, `"two"`, "cached = true", "cached = terraform_data.later.output.cached", `["data"]`, "[]")
		plan = a.Plan()
		mustWarnOnce(t, plan.Result, diag.DestructivePlan, a.named(pvcKind, "one")+" will be deleted", a.named(pvcKind, "cache")+" may be deleted")
		a.Apply(plan.File)
		k.AwaitGone(pvcKind, "one")
		k.AwaitGone(pvcKind, "cache")

		a.Destroy().MustSay("DESTRUCTIVE_PLAN", a.named(pvcKind, "two"))
	})
}

func TestADestroyAfterARefusedApplySucceeds(t *testing.T) {
	a := newDirectApp(t)
	// The dry run cannot see a value that is not known yet. One instance then fails halfway, and one at its first object.
	a.Write("later.tf", `
resource "typekro_composition" "earlier" {
  name      = "earlier"
  kind      = "Earlier"
  target    = "direct"
  revision  = "1"
  resources = { unused = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "unused" } } } }
}
resource "terraform_data" "later" { input = "not a label value, and ${typekro_composition.earlier.phase}" }`)
	refused := `refused: {after: [%s], template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${schema.metadata.name}", labels: {tier: "${schema.metadata.annotations.tier}"}}}}`
	const later = "annotations = { tier = terraform_data.later.output }"
	a.instance("shop", configMapEntry("first", "")+fmt.Sprintf(refused, "first"), later)
	a.instance("empty", fmt.Sprintf(refused, ""), later)
	a.ApplyFails("WRITE_REFUSED")
	a.k.Get("ConfigMap", "first")
	a.Plan().MustSay("WRITE_REFUSED")

	a.Destroy()
	a.k.MustBeGone("ConfigMap", "first")
	a.mustEqual("resources in state", 0, len(a.Resources()))
}

func TestTheGuideToReviewingAPlan(t *testing.T) {
	a := newDirectApp(t)
	for _, file := range []string{"main.tf", "review.sh", "policy.jq"} {
		a.Write(file, exampleFile(t, "guides/review/"+file))
	}
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	if err := yaml.Unmarshal([]byte(exampleFile(t, "guides/review/workflow.yml")), &workflow); err != nil {
		t.Fatal(err)
	}
	// The provider under test needs no init.
	steps := slices.DeleteFunc(workflow.Jobs["review"].Steps, func(step struct{ Run string }) bool {
		return step.Run == "" || strings.HasPrefix(step.Run, "tofu init")
	})
	a.Setenv("GITHUB_STEP_SUMMARY", "summary.md")
	a.Apply()

	a.Var("image", "nginx:1.28")
	a.Shell(steps[0].Run+" && "+steps[1].Run, toolchain.Tofu, toolchain.JQ).MustSucceed()
	if summary := a.Read("summary.md"); strings.Count(summary, "nginx:1.28") != 1 || strings.Count(summary, "| update |") != 2 {
		t.Errorf("want two objects, and their change once:\n%s", summary)
	}

	a.Var("disk", "scratch")
	a.Shell(steps[0].Run, toolchain.Tofu, toolchain.JQ).MustFail("PersistentVolumeClaim north-cache would lose its data")
	shown := a.Standalone("changes", "plan.json", "--fail-on", "delete")
	a.mustEqual("exit code", 1, shown.Code)
	guide := fileText(t, "../../docs/guides/review.md")
	for line := range strings.Lines(strings.ReplaceAll(shown.Stdout, a.k.Namespace, "shop")) {
		if !strings.Contains(strings.Join(strings.Fields(guide), " "), strings.Join(strings.Fields(line), " ")) {
			t.Errorf("the guide does not show %q of:\n%s", line, shown.Stdout)
		}
	}
}

func TestPreventDeletionCoversAnEntryThatAFailedUpdateAdded(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", configMapEntry("config", ""))
	a.Apply()
	const added = `
db: {manifests: "{apiVersion: v1, kind: ConfigMap, metadata: {name: data}}"}
late: {ready_when: ["${has(late.data.ready)}"], template: {apiVersion: v1, kind: ConfigMap, metadata: {name: late}}}
`
	a.instance("shop", configMapEntry("config", "")+added, `prevent_deletion = ["db"]`, `timeouts { update = "5s" }`)
	a.ApplyFails()
	a.DestroyFails("DELETION_PREVENTED")
	a.k.Get("ConfigMap", "data")
}

func TestThePlanForATaintedInstanceNamesWhatItReplaces(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", configMapEntry("config", ""))
	a.Apply()
	a.Run("taint", shop).MustSucceed()
	a.Plan().MustSay("DESTRUCTIVE_PLAN", a.k.Namespace+"/config will be deleted and recreated")
}
