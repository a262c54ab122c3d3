package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

var exampleModules = []exampleModule{{
	name: "web-app", composition: "web-app", instance: "module.shop.typekro_instance.this",
	objects: []string{"default Deployment shop", "default Service shop", "default Ingress shop"},
	check: func(_ *testing.T, r moduleRun) {
		r.k.Get("Deployment", "shop").MustHave(".spec.replicas", "2").MustHave(".spec.template.spec.containers[0].env[0].value", "hello")
		r.k.Get("Ingress", "shop").MustHave(".spec.rules[0].http.paths[0].backend.service.name", "shop")
	},
	outputs: `{"available": 2}`,
}, {
	name: "app-with-database", composition: "app-with-database", instance: "module.orders.typekro_instance.this",
	objects: []string{
		"default Secret orders-database", "default Service orders-database", "default StatefulSet orders-database",
		"default Job orders-migrate-*", "default Deployment orders",
	},
	kept:    []string{"default PersistentVolumeClaim data-orders-database-0"},
	prepare: provideVolume,
	check: func(t *testing.T, r moduleRun) {
		r.k.Get("StatefulSet", "orders-database").MustHave(".spec.template.spec.containers[0].image", "postgres:17").
			MustHave(".spec.volumeClaimTemplates[0].spec.resources.requests.storage", "10Gi")
		if got, want := secretText(t, r.k, "orders-database", "url"), "postgres://postgres:"+databasePassword(t, r)+"@orders-database/postgres"; got != want {
			t.Errorf("the url is %q, want %q", got, want)
		}
	},
	outputs: `{"available": 1, "secret_name": "orders-database"}`,
	secret:  databasePassword, bindings: `secrets_wo = { password = var.secret }, secret_versions = { password = "1" }`,
	update: rerunMigration, directYAMLRefusal: string(policy.FeatureReadyEdge),
}, {
	name: "operator", composition: "backup-operator", instance: "module.backups.typekro_instance.this",
	objects: []string{
		"default ServiceAccount nightly-operator", "default Role nightly-operator", "default RoleBinding nightly-operator",
		"default Deployment nightly-operator", "default BackupSchedule.backup.example.com nightly",
	},
	crd: "backupschedules.backup.example.com",
	prepare: func(t *testing.T, r moduleRun) {
		reportReady(t, r.unique("backup.example.com/v1"), "backupschedules", r.k.Namespace, "nightly")
	},
	check: func(_ *testing.T, r moduleRun) {
		r.k.Get(r.unique("BackupSchedule.backup.example.com"), "nightly").MustHave(".spec.schedule", "0 3 * * *")
	},
	outputs: `{"available": 1}`, directYAMLRefusal: string(policy.FeatureReadyEdge),
}, {
	name: "broker", composition: "broker", instance: "module.orders.typekro_instance.this", directOnly: true,
	// The chart's Secret and Deployment hold generated values, which differ from run to run.
	objects: []string{"default Queue.broker.example.com orders"},
	kept:    []string{"- CustomResourceDefinition queues.broker.example.com"},
	check: func(_ *testing.T, r moduleRun) {
		r.k.Get("Deployment", "orders").MustHave(".spec.replicas", "2")
		r.k.Get(r.unique("Queue.broker.example.com"), "orders").MustHave(".spec.size", "100")
	},
	update: func(t *testing.T, r moduleRun, w *tfcli.Workspace) {
		password := secretText(t, r.k, "orders", "password")
		edit(t, w, "main.tf", "replicas  = 2", "replicas  = 3")
		w.Apply()
		r.k.Get("Deployment", "orders").MustHave(".spec.replicas", "3")
		r.k.Get("Secret", "orders").MustHave(".data.password", inBase64(password))
	},
	outputs:  `{"available": 2}`,
	secret:   func(t *testing.T, r moduleRun) string { return secretText(t, r.k, "orders", "license") },
	bindings: `secrets_wo = { license = var.secret }`, directYAMLRefusal: string(policy.FeatureReadyEdge),
}, {
	name: "helm-releases", composition: "chart-release", instance: `module.releases.typekro_instance.this["cache"]`,
	objects: []string{"default HelmRelease cache", `typekro-singletons HelmRepository "charts"`},
	prepare: standInForFlux,
	check: func(_ *testing.T, r moduleRun) {
		r.k.Get("HelmRelease", "cache").MustHave(".spec.values.replicaCount", "3").
			MustHave(".spec.chart.spec.sourceRef.namespace", policy.SingletonNamespace).MustHave(".spec.chart.spec.sourceRef.name", "charts"+r.id)
	},
	outputs: `{"revisions": {"cache": "1.2.0", "queue": "2.0.1"}}`,
	update: func(t *testing.T, r moduleRun, w *tfcli.Workspace) {
		singletons := r.k.In(policy.SingletonNamespace)
		uid := singletons.UID("HelmRepository", "charts"+r.id)
		edit(t, w, "main.tf", "    queue =", "    # queue =")
		w.Apply()
		r.k.MustBeGone("HelmRelease", "queue")
		singletons.Get("HelmRepository", "charts"+r.id).MustHave(".metadata.uid", uid)
	},
}, {
	name: "tenants", composition: "tenant", instance: `module.tenants.typekro_instance.this["acme"]`,
	objects: []string{"- Namespace tenant-acme", `tenant-acme ResourceQuota "tenant"`, "tenant-acme Deployment portal"},
	check: func(_ *testing.T, r moduleRun) {
		r.k.Get("Namespace", r.unique("tenant-acme")).MustHave(".metadata.labels.environment", "production").
			MustHave(`.metadata.labels.kro\.run/node-id`, "")
		r.k.In(r.unique("tenant-acme")).Get("Deployment", "portal").MustHave(".spec.replicas", "2").
			MustHave(".spec.template.spec.containers[0].resources.requests.cpu", "250m").
			MustHave(".spec.template.spec.containers[0].env[*].value", r.unique("acme warn"))
	},
	outputs: `{"namespaces": {"acme": "tenant-acme", "globex": "tenant-globex"}}`,
	update: func(t *testing.T, r moduleRun, w *tfcli.Workspace) {
		edit(t, w, "main.tf", `"production"`, `"staging"`)
		w.Apply()
		r.k.In(r.unique("tenant-globex")).Get("Deployment", "portal").MustHave(".metadata.labels.environment", "staging").
			MustHave(".spec.template.spec.containers[0].resources.requests", "").
			MustHave(".spec.template.spec.containers[0].env[*].value", r.unique("globex debug"))
	},
}, {
	name: "private-image", composition: "private-app", instance: "module.billing.typekro_instance.this",
	objects:  []string{"default Secret billing-pull", "default Deployment billing", "default Service billing"},
	standIns: registryStandIns,
	checkPlan: func(t *testing.T, plan *tfcli.Plan, address string) {
		change := plan.Change(address)
		known, unknown := change.After.(map[string]any)["objects"].(map[string]any), change.AfterUnknown.(map[string]any)["objects"].(map[string]any)
		if known["service"] == nil || unknown["deployment"] != true || unknown["pullSecret"] != true {
			t.Errorf("want the Service shown, and what reads an artifact unknown: %s", plan)
		}
	},
	check: func(t *testing.T, r moduleRun) {
		r.k.Get("Deployment", "billing").MustHave(".spec.template.spec.containers[0].image", "harbor.example.com/apps/billing@"+imageDigest)
		want := `{"auths":{"harbor.example.com":{"password":"` + robotToken + `","username":"robot$apps+billing"}}}`
		if got := secretText(t, r.k, "billing-pull", ".dockerconfigjson"); got != want {
			t.Errorf("the pull Secret holds %s, want %s", got, want)
		}
	},
	outputs: `{"available": 1}`,
	secret:  func(*testing.T, moduleRun) string { return robotToken },
	bindings: `secrets_wo = { token = var.secret }, secret_versions = { token = "/robots/7" }, artifacts = {
  image = { ref = "harbor.example.com/apps/billing@` + imageDigest + `" }
  robot = { registry = "harbor.example.com", name = "robot$apps+billing" }
}`,
}, {
	name: "gitops", composition: "scheduled-report", rendersOnly: true,
	objects: []string{"default ConfigMap sales", "default CronJob sales"},
	check: func(_ *testing.T, r moduleRun) {
		r.k.Get("CronJob", "sales").MustHave(".spec.schedule", "0 6 * * 1")
		r.k.Get("ConfigMap", "sales").MustHave(".data.QUERY", "SELECT sum(total) FROM orders")
	},
}}

// TestExampleModules runs each module as its README shows, with each host in
// turn and then as YAML. All must give the same objects, on both targets.
func TestExampleModules(t *testing.T) {
	t.Parallel()
	for _, module := range exampleModules {
		t.Run(module.name, func(t *testing.T) {
			var byTarget sync.Map
			t.Cleanup(func() {
				direct, _ := byTarget.Load(policy.Direct)
				kro, _ := byTarget.Load(policy.KRO)
				if diff := cmp.Diff(direct, kro); direct != nil && kro != nil && diff != "" {
					t.Errorf("the targets differ (-direct +kro):\n%s", diff)
				}
			})
			onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
				if module.directOnly && target != policy.Direct {
					run := moduleRun{module: module, target: target, k: k}
					run.workspace(t, ".").Standalone("inspect", "-f", "composition.hcl", "--target", string(target), "--revision", "1").MustFail().MustHaveError(diag.Unsupported)
					return
				}
				seen := &observed{}
				if module.runEverywhere(t, moduleRun{module: module, target: target, k: k, id: cluster.Unique("")}, seen) {
					byTarget.Store(target, seen.objects)
				}
			})
		})
	}
}

func TestExampleModulesAreAllRunAndFormatted(t *testing.T) {
	t.Parallel()
	root, err := toolchain.Root()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(root, "examples", "modules")
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() && !slices.ContainsFunc(exampleModules, func(m exampleModule) bool { return m.name == entry.Name() }) {
			t.Errorf("no test runs the module %s", entry.Name())
		}
	}
	tfcli.New(t, tfcli.Tofu).Run("fmt", "-check", "-recursive", dir).MustSucceed()
}

const (
	imageDigest = "sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
	robotToken  = "the-token-of-the-robot"
)

// registryStandIns gives outputs that are unknown until apply, as those of Harbor's and Docker's providers are.
var registryStandIns = standIns{
	config: `
resource "terraform_data" "image" {
  input = { name = "harbor.example.com/apps/billing", sha256_digest = "` + imageDigest + `" }
}
resource "terraform_data" "robot" {
  input = { id = "/robots/7", full_name = "robot$apps+billing", secret = "` + robotToken + `" }
}`,
	oldNew: []string{"docker_registry_image.app", "terraform_data.image.output", "harbor_robot_account.pull", "terraform_data.robot.output"},
}

func databasePassword(t *testing.T, r moduleRun) string {
	return secretText(t, r.k, "orders-database", "password")
}

// provideVolume does a provisioner's work for the database's PVC.
func provideVolume(_ *testing.T, r moduleRun) {
	r.k.Apply(fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %s}
spec:
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /data}
  claimRef: {namespace: %[1]s, name: data-orders-database-0}`, r.k.Namespace))
}

// rerunMigration rolls out a new image, whose migration must finish before the app changes.
func rerunMigration(t *testing.T, r moduleRun, w *tfcli.Workspace) {
	password, first := databasePassword(t, r), r.k.List("Job")[0].GetName()
	edit(t, w, "main.tf", "registry.example.com/orders:1.0", cluster.ImageNeverReady)
	apply := w.StartApply()

	var second string
	kube.Eventually(t, func() error {
		for _, job := range r.k.List("Job") {
			second = job.GetName()
			if second != first && job.Field(".status.active") == "1" {
				return nil
			}
		}
		return fmt.Errorf("no Job but %s has started", first)
	})
	const image = ".spec.template.spec.containers[0].image"
	r.k.Get("Deployment", "orders").MustHave(image, "registry.example.com/orders:1.0")
	r.k.ReleasePods("job-name=" + second)
	kube.Eventually(t, func() error {
		if pods := r.k.List("Pod", "app.kubernetes.io/name=orders"); len(pods) < 2 {
			return fmt.Errorf("the app has %d Pods, and so no new one", len(pods))
		}
		return nil
	})
	r.k.ReleasePods("app.kubernetes.io/name=orders")

	apply.Wait().MustSucceed()
	r.k.Get("Deployment", "orders").MustHave(image, cluster.ImageNeverReady)
	r.k.AwaitGone("Job", first)
	if databasePassword(t, r) != password {
		t.Error("the password has changed")
	}
}

// standInForFlux serves the two kinds of Flux, whose controllers cannot run here, and reports for them.
func standInForFlux(t *testing.T, r moduleRun) {
	const source, helm = "source.toolkit.fluxcd.io/v1", "helm.toolkit.fluxcd.io/v2"
	for _, kind := range []kube.Widget{kube.WidgetOf(source, "HelmRepository", "helmrepositories"), kube.WidgetOf(helm, "HelmRelease", "helmreleases")} {
		if r.k.Find("CustomResourceDefinition", kind.CRDName) == nil {
			r.k.Apply(kind.CRD)
		}
		r.k.Resource(kind.Kind)
	}
	reportReady(t, source, "helmrepositories", policy.SingletonNamespace, "charts"+r.id)
	reportReady(t, helm, "helmreleases", r.k.Namespace, "cache", `"lastAttemptedRevision": "1.2.0"`)
	reportReady(t, helm, "helmreleases", r.k.Namespace, "queue", `"lastAttemptedRevision": "2.0.1"`)
}
