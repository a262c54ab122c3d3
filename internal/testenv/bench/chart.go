package bench

import (
	"context"
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// chartApps makes a chart of about 50 objects.
const chartApps = 13

var helmProvider = &plugin{toolchain.HelmProvider, "helm", "hashicorp/helm", "kubernetes = { config_path = %s }"}

// chartFiles is a chart of the workload's objects and the bundle's CRDs. Its value release is in every Deployment.
func (w Workload) chartFiles() Files {
	return Files{
		"chart/Chart.yaml":          "{apiVersion: v2, name: apps, version: 1.0.0}",
		"chart/values.yaml":         "release: none",
		"chart/crds/crds.yaml":      asDocuments(w.largeCRDs("1")),
		"chart/templates/apps.yaml": asDocuments(w.objectsOfRelease("release-{{ .Values.release }}")),
	}
}

func withChart(ctx context.Context, t *trial) error {
	return t.measureChart(ctx, ours, inTurn(), t.tofu("destroy", "-auto-approve"), func(release string) string {
		return fmt.Sprintf(`
resource "typekro_composition" "apps" {
  name      = %q
  kind      = %q
  revision  = "1"
  target    = "direct"
  resources = { apps = { chart = { path = "chart", values = { release = %q } } } }
}
resource "typekro_instance" "apps" {
  composition = typekro_composition.apps
  name        = "apps"
  namespace   = %q
}
`, t.compositionName(), t.Kind, release, t.Namespace)
	})
}

// withHelmRelease has the manifest diff on only for the plan, which without it would compare no objects.
func withHelmRelease(ctx context.Context, t *trial) error {
	withDiff := func(kubeconfig string) action {
		return t.write(Files{"provider.tf": helmProvider.block(kubeconfig, "experiments = { manifest = true }")})
	}
	// What is not measured goes past the relay.
	apart := func(command string) action {
		return inTurn(withDiff(t.cluster.Kubeconfig), t.tofu(command, "-auto-approve"), withDiff(t.kubeconfig))
	}
	return t.measureChart(ctx, helmProvider, apart("apply"), apart("destroy"), func(release string) string {
		return fmt.Sprintf(`
resource "helm_release" "apps" {
  name      = "apps"
  namespace = %q
  chart     = "./chart"
  values    = [yamlencode({ release = %q })]
}
`, t.Namespace, release)
	})
}

func (t *trial) measureChart(ctx context.Context, provider *plugin, beforePlan, uninstall action, module func(release string) string) error {
	t.Spread = false
	if err := t.install(ctx, provider); err != nil {
		return err
	}
	return inTurn(
		t.createNamespaces, t.write(t.chartFiles()), t.write(Files{"main.tf": module("one")}), t.tofu("init"),
		t.measure(apply, t.tofu("apply", "-auto-approve")), t.expect(t.Apps),
		t.write(Files{"main.tf": module("two")}), t.measure(upgrade, t.tofu("apply", "-auto-approve")),
		beforePlan, t.measure(replan, t.tofu("plan", "-detailed-exitcode")),
		uninstall, t.expect(0),
	)(ctx)
}
