//go:build flux

// Package bootstrap runs the runtime bootstrap end to end: Flux's real controllers
// install KRO's chart from a repository on loopback, and that KRO runs a composition.
package bootstrap

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

const (
	fluxNamespace = "flux-system"
	kroNamespace  = "kro-system"
)

const configuration = `
variable "kro_version" {}
variable "repository" {}

resource "typekro_runtime_bootstrap" "this" {
  flux_manifest        = file("install.yaml")
  kro_version          = var.kro_version
  kro_chart_repository = var.repository
  _RBAC_
}

resource "typekro_composition" "greeter" {
  depends_on = [typekro_runtime_bootstrap.this]

  name     = "greeter"
  kind     = "Greeter"
  revision = "1"
  target   = "kro"
  schema   = { from = "string" }
  resources = {
    config = { template = {
      apiVersion = "v1", kind = "ConfigMap", metadata = { name = "greeting" }
      data       = { from = "$${schema.spec.from}" }
    } }
  }
}

resource "typekro_instance" "hello" {
  composition = typekro_composition.greeter
  name        = "hello"
  namespace   = "_NAMESPACE_"
  spec        = { from = var.kro_version }
}`

// ownRole is a role that a user might write for rbac_cluster_role.
const ownRole = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: chart-installer}, rules: [
	{apiGroups: ["", apps, apiextensions.k8s.io, rbac.authorization.k8s.io], resources: ["*"], verbs: ["*"]}]}`

func TestFluxInstallsUpgradesAndUninstallsKRO(t *testing.T) {
	for role, argument := range map[string]string{
		"cluster-admin":            `rbac = "cluster-admin"`,
		"typekro-flux-controllers": `rbac = "scoped"`,
		"chart-installer":          `rbac_cluster_role = "chart-installer"`,
	} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			c := cluster.New(t, cluster.Options{NoKRO: true})
			k, w := kube.New(t, c), tfcli.New(t, tfcli.Tofu)
			k.Apply(ownRole)
			runControllers(t, c)
			w.Connect(c.Config())
			w.Write("install.yaml", fluxManifest(t))
			w.Config(configuration, "_RBAC_", argument, "_NAMESPACE_", k.Namespace)
			w.Var("repository", serveChart(t, "0.9.3", "0.9.4"))

			applyVersion(t, w, k, "0.9.3")
			k.Get("ClusterRoleBinding", "cluster-reconciler").MustHave(".roleRef.name", role)
			controller, child := k.In(kroNamespace).UID("Deployment", "kro"), k.UID("ConfigMap", "greeting")

			applyVersion(t, w, k, "0.9.4")
			if k.In(kroNamespace).UID("Deployment", "kro") != controller || k.UID("ConfigMap", "greeting") != child {
				t.Error("the upgrade recreated KRO's Deployment or a child")
			}

			// The plan names the instance's objects. Any other warning is about something that was kept.
			if result := w.Destroy().MustHaveWarning(diag.DestructivePlan); len(result.Warnings()) > 1 {
				t.Error(result)
			}
			mustBeUninstalled(t, k)
		})
	}
}

func applyVersion(t *testing.T, w *tfcli.Workspace, k *kube.Client, version string) {
	t.Helper()
	w.Var("kro_version", version)
	w.Apply()
	if phase := w.Resource("typekro_runtime_bootstrap.this").Attributes["phase"]; phase != "Ready" {
		t.Fatalf("the phase is %v", phase)
	}
	k.In(kroNamespace).Get("HelmRelease", "kro").MustHave(".status.history[0].chartVersion", version).MustHave(".status.history[0].status", "deployed")
	k.In(kroNamespace).Get("Deployment", "kro").MustHave(`.metadata.labels.app\.kubernetes\.io/version`, version)
	k.Get("ConfigMap", "greeting").MustHave(".data.from", version)
	w.MustBeQuiet()
}

func mustBeUninstalled(t *testing.T, k *kube.Client) {
	t.Helper()
	k.MustBeGone("ConfigMap", "greeting")
	k.MustBeGone("Namespace", kroNamespace)
	k.MustBeGone("Namespace", fluxNamespace)
	k.MustBeGone("CustomResourceDefinition", "helmreleases.helm.toolkit.fluxcd.io")
	k.MustBeGone("ClusterRoleBinding", "cluster-reconciler")
	// These are outside the Namespaces, so only Flux can have removed them.
	for _, kind := range []string{"ClusterRole", "ClusterRoleBinding"} {
		for _, object := range k.List(kind, "helm.toolkit.fluxcd.io/name=kro") {
			t.Errorf("the chart's %s %s is still there", kind, object.GetName())
		}
	}
}
