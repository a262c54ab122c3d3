package acceptance

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// newChartExample calls examples/modules/broker as its usage does, with a group of its own for the CRD.
func newChartExample(t *testing.T, w *tfcli.Workspace) (*kube.Client, string) {
	t.Helper()
	run := moduleRun{module: exampleModule{name: "broker"}, target: policy.Direct, k: kube.New(t, cluster.Shared(t)), id: cluster.Unique("")}
	run.copyTo(t, w, "module")
	w.Connect(cluster.Shared(t).Config())
	w.Config(w.Read("module/usage/main.tf"), `"../"`, `"./module"`)
	return run.k, run.unique("broker.example.com")
}

// runHelm runs the helm CLI in a workspace, against the test's namespace.
func runHelm(t *testing.T, w *tfcli.Workspace, k *kube.Client, args ...string) (string, error) {
	t.Helper()
	program, err := toolchain.Path(t.Context(), toolchain.Helm)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), program, append(args, "--namespace", k.Namespace)...)
	command.Dir, command.Env = w.Dir, []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + cluster.WriteKubeconfig(t, cluster.Shared(t).Config())}
	output, err := command.CombinedOutput()
	return string(output), err
}

func mustRunHelm(t *testing.T, w *tfcli.Workspace, k *kube.Client, args ...string) {
	t.Helper()
	output, err := runHelm(t, w, k, args...)
	if err != nil {
		t.Fatalf("helm %v: %v\n%s", args, err, output)
	}
}

func TestAChartKeepsItsSecretsOutOfPlanAndStateFromCreateToDestroy(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	k, group := newChartExample(t, w)
	w.Var("license", firstCanary)
	log := w.Trace()
	created := w.Apply()
	k.Get("Deployment", "orders").MustHave(".spec.replicas", "2")
	k.Get("Queue."+group, "orders")
	k.MustBeGone("Job", "orders-migrate")
	password, key := secretText(t, k, "orders", "password"), secretText(t, k, "orders", "tls.key")
	if len(password) != 24 || secretText(t, k, "orders", "license") != firstCanary || !strings.Contains(key, "PRIVATE KEY-----\nMII") {
		t.Fatal("the Secret does not hold the real values")
	}
	const checksumPath = ".spec.template.metadata.annotations.checksum/secret"
	checksum := k.Get("Deployment", "orders").Field(checksumPath)
	search := newLeakSearch(t, firstCanary, password, key, checksum)
	search.output(created)
	w.MustBeQuiet()

	// An upgrade runs its hook, repairs drift, and finds lost pins again in the objects.
	w.Write("module/chart/templates/old.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: old}, data: {a: "{{ .Capabilities.APIVersions.Has "kro.run/v1alpha1" }}"}}`)
	k.Delete("Secret", "orders.broker.typekro-secrets")
	edit(t, w, "main.tf", "replicas  = 2", "replicas  = 3")
	plan := search.plan(w)
	plan.MustSay("2 -> 3", "pre-upgrade: Job orders-migrate", "CHART_CAPABILITIES")
	search.output(w.Apply(plan.File))
	k.Get("Job", "orders-migrate").MustHave(".status.succeeded", "1")
	k.Get("Deployment", "orders").MustHave(checksumPath, checksum)
	if secretText(t, k, "orders", "password") != password || secretText(t, k, "orders", "tls.key") != key {
		t.Error("an upgrade changed a generated value")
	}
	search.state(w)

	w.Write("module/chart/templates/old.yaml", "{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition, metadata: {name: olds.example.com}}")
	w.Plan().MustHaveWarning(diag.KindMissing, "v1beta1")

	// An object that only leaves the chart also runs the hook, and can be protected.
	w.Write("module/chart/templates/old.yaml", "")
	search.plan(w).MustHaveWarning(diag.ChartHook, "orders-migrate").MustHaveWarning(diag.DestructivePlan, "ConfigMap")
	unprotect := edit(t, w, "module/main.tf", "  chart_secrets_version", "  prevent_deletion = [\"app\"]\n  chart_secrets_version")
	w.PlanFails().MustHaveError(diag.DeletionPrevented, "ConfigMap")
	unprotect()

	edit(t, w, "main.tf", "replicas  = 3", "replicas  = 3\n  secrets_version = 2")
	search.output(w.Apply())
	if secretText(t, k, "orders", "password") == password || k.Get("Deployment", "orders").Field(checksumPath) == checksum {
		t.Error("a new version did not replace the password and restart the Pods")
	}
	k.MustBeGone("ConfigMap", "old")
	search.traces = append(search.traces, tracesOf(secretText(t, k, "orders", "password"))...)
	search.state(w)
	search.tree("inventory", k.Get("ConfigMap", "typekro-broker-orders").Object)
	search.output(w.Destroy())
	search.text("trace log", log())
	if len(search.found) > 0 {
		t.Errorf("a secret is in %q", search.found)
	}
	k.MustBeGone("Job", "orders-migrate")
	k.Get("CustomResourceDefinition", "queues."+group)
	if left := k.List("Secret"); len(left) > 0 {
		t.Errorf("%d Secrets are left", len(left))
	}
}

// hookChart has hooks that stay, so that their resource versions tell the order in which they were written.
const hookChart = `
{{- range $name, $hook := dict "a-late" "pre-install,pre-upgrade/5" "b-early" "pre-install/-1" "c-same" "pre-install,pre-upgrade/5" "d-after" "post-install,post-upgrade/0" "e-leaving" "pre-delete/0" "f-left" "post-delete/0" "g-test" "test/0" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {watched: "yes"}
  annotations: {helm.sh/hook: {{ dir $hook | quote }}, helm.sh/hook-weight: {{ base $hook | quote }} }
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: check
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded}
spec: {backoffLimit: 0, ttlSecondsAfterFinished: {{ .Values.ttl | default 0 }}, template: {spec: {restartPolicy: Never, containers: [{name: main, image: {{ .Values.image | default "app" }} }]}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: object, labels: {watched: "yes"}}
data: {step: {{ .Values.step | quote }} }
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: checker, annotations: {helm.sh/hook: pre-install}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}
`

func writeOrder(k *kube.Client) string {
	version := func(object *kube.Object) int {
		number, _ := strconv.Atoi(object.Field(".metadata.resourceVersion"))
		return number
	}
	objects := slices.DeleteFunc(k.List("ConfigMap"), func(object *kube.Object) bool { return object.GetLabels()["watched"] == "" })
	slices.SortFunc(objects, func(a, b *kube.Object) int { return cmp.Compare(version(a), version(b)) })
	var names []string
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	return strings.Join(names, " ")
}

func TestHooksRunInHelmsOrder(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	w, ours, helms := tfcli.New(t, tfcli.Tofu), kube.New(t, c), kube.New(t, c)
	w.ConnectAmbient(c.Config())
	w.Write("hooks/Chart.yaml", "{apiVersion: v2, name: hooks, version: 1.0.0}")
	w.Write("hooks/templates/all.yaml", hookChart)
	deploy := func(values string) tfcli.Result {
		w.Write("app.yaml", "{name: app, kind: App, revision: '1', resources: {app: {chart: {path: hooks, values: "+values+"}}}}")
		return w.Standalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", ours.Namespace)
	}
	mustAgree := func(want string) {
		t.Helper()
		if got, helm := writeOrder(ours), writeOrder(helms); got != helm || got != want {
			t.Fatalf("the order is %q, Helm's is %q, want %q", got, helm, want)
		}
		ours.MustBeGone("Job", "check")
	}

	deploy("{step: one, image: "+cluster.ImageFails+"}").MustFail("HOOK_FAILED", "pre-install")
	ours.MustBeGone("ConfigMap", "object")
	deploy("{step: one}").MustSucceed()
	mustRunHelm(t, w, helms, "install", "shop", "hooks", "--set", "step=one,ttl=60")
	mustAgree("b-early a-late c-same object d-after")
	first := ours.UID("ConfigMap", "a-late")
	deploy("{step: one}").MustSucceed()
	if ours.UID("ConfigMap", "a-late") != first {
		t.Error("a hook ran although nothing had changed")
	}

	deploy("{step: two}").MustSucceed()
	mustRunHelm(t, w, helms, "upgrade", "shop", "hooks", "--set", "step=two,ttl=60")
	mustAgree("b-early a-late c-same object d-after")
	if ours.UID("ConfigMap", "a-late") == first {
		t.Error("the upgrade hook did not run")
	}

	// The chart leaves the instance, which needs no more of it than a deletion does.
	w.Write("app.yaml", "{name: app, kind: App, revision: '1', resources: {other: {template: {apiVersion: v1, kind: ServiceAccount, metadata: {name: other}}}}}")
	w.Standalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", ours.Namespace).MustSucceed()
	mustRunHelm(t, w, helms, "uninstall", "shop")
	mustAgree("b-early a-late c-same d-after e-leaving f-left")
	ours.Get("ServiceAccount", "kept")
	ours.MustBeGone("ServiceAccount", "checker")

	deploy("{step: three}").MustSucceed()
	w.Standalone("delete", "App/shop", "-n", ours.Namespace).MustSucceed()
	if got, want := writeOrder(ours), "b-early a-late c-same d-after e-leaving f-left"; got != want {
		t.Errorf("after a deletion the order is %q, want %q", got, want)
	}
}

// mustTakeOver requires that an apply changes no password, restarts nothing, runs no hook and leaves Helm nothing to uninstall.
func mustTakeOver(t *testing.T, w *tfcli.Workspace, k *kube.Client) {
	t.Helper()
	secret, deployment := fmt.Sprint(k.Get("Secret", "orders").Object["data"]), k.Get("Deployment", "orders")
	w.Apply().MustSay("HELM_RELEASE")
	if fmt.Sprint(k.Get("Secret", "orders").Object["data"]) != secret {
		t.Error("the takeover changed the Secret")
	}
	k.Get("Deployment", "orders").MustHave(".metadata.uid", deployment.Field(".metadata.uid")).MustHave(".spec.template", deployment.Field(".spec.template"))
	k.Get("Deployment", "orders").MustHave(`.metadata.annotations.meta\.helm\.sh/release-name`, "")
	k.MustBeGone("Job", "orders-migrate")
	w.MustBeQuiet()
	output, err := runHelm(t, w, k, "uninstall", "orders")
	if err == nil {
		t.Errorf("helm uninstall still finds the release: %s", output)
	}
	k.Get("Deployment", "orders")
}

func TestAChartTakesOverAReleaseOfTheHelmCLI(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	k, _ := newChartExample(t, w)
	mustRunHelm(t, w, k, "install", "orders", "module/chart", "--set", "replicas=2,license=trial-license")
	w.PlanFails("OBJECT_EXISTS")
	edit(t, w, "module/main.tf", "  chart_secrets_version", "  apply = { existing_resource = \"patch\" }\n  chart_secrets_version")
	mustTakeOver(t, w, k)
}

// moveHelmRelease installs the example's chart as a helm_release, and writes the moved block. It gives the example's configuration.
func moveHelmRelease(t *testing.T, w *tfcli.Workspace, k *kube.Client) string {
	t.Helper()
	w.Provide("hashicorp/helm", toolchain.HelmProvider)
	example := w.Read("main.tf")
	w.Write("helm.tf", fmt.Sprintf(`provider "helm" { kubernetes = { config_path = %q } }`, cluster.WriteKubeconfig(t, cluster.Shared(t).Config())))
	w.Write("main.tf", fmt.Sprintf(`resource "helm_release" "orders" {
  name      = "orders"
  namespace = %q
  chart     = "./module/chart"
  values    = [yamlencode({ replicas = 2, license = "trial-license" })]
  wait      = false
}`, k.Namespace))
	w.Apply()
	w.Write("moved.tf", w.Read("module/usage/moved.tf.example"))
	return example
}

func TestADestroySaysThatItLeavesAHelmReleaseThatWasNotTakenOver(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	k, _ := newChartExample(t, w)
	w.Config(moveHelmRelease(t, w, k))
	w.Destroy().MustHaveWarning(diag.HelmRelease, "helm uninstall orders")
	k.Get("Deployment", "orders")
}

func TestAHelmReleaseIsMovedToAnInstance(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		k, _ := newChartExample(t, w)
		example := moveHelmRelease(t, w, k)
		w.Config(example, `name      = "orders"`, `name      = "other"`)
		w.PlanFails("HELM_RELEASE")
		w.Config(example)
		mustTakeOver(t, w, k)
	})
}
