package acceptance

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestTheRuntimeOnAServerWithoutThePolicyAPI(t *testing.T) {
	t.Parallel()
	old := cluster.New(t, cluster.Options{APIServerOnly: true, NoPolicyAPI: true})
	r := newRuntimeTest(t, old, tfcli.New(t, tfcli.Terraform), fluxtest.Manifest)
	r.configure("wait = false")

	// Somebody else's Flux is not taken over.
	r.k.Apply("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: crd-controller-flux-system}}")
	r.PlanFails("OBJECT_EXISTS", `flux_installation = "external"`)
	r.ConnectAmbient(old.Config())
	source := "--flux-manifest-url=" + r.mirror.URL
	r.Standalone("bootstrap", "diff", source).MustFail().MustHaveError(diag.ObjectExists, "--flux-installation external")
	r.k.Delete("ClusterRole", "crd-controller-flux-system")

	// The shared cluster is only read.
	r.Write("cluster.tf", exampleFile(t, "data-sources/typekro_cluster/data-source.tf")+
		tfcli.ProviderBlock(cluster.Shared(t).Config(), `alias = "new"`)+`data "typekro_cluster" "new" { provider = typekro.new }`)
	r.Apply().MustSay("LABEL_GUARD_NOT_SERVED").MustNotSay("LABEL_GUARD_DISCOVERY_FAILED")
	r.mustShow(map[string]any{"phase": "Pending", "label_propagation_guard": "unavailable", "rbac": "cluster-admin"})
	for name, want := range map[string][]any{"this": {nil, false}, "new": {"admissionregistration.k8s.io/v1beta1", true}} {
		found := r.Resource("data.typekro_cluster." + name).Attributes
		if got := []any{found["label_guard_api_version"], found["kro_installed"]}; !cmp.Equal(got, want) || !strings.HasPrefix(found["server_version"].(string), "v1.") {
			t.Errorf("the cluster %s is %v", name, found)
		}
	}
	if labels := r.Output("labels_to_filter").([]any); len(labels) != 5 {
		t.Errorf("the labels are %v", labels)
	}
	r.MustBeQuiet()

	r.proxy.Inject(refuseProbes(0))
	r.PlanFails().MustHaveError(diag.GuardDiscoveryFailed)
	r.proxy.Reset()

	r.Write("cluster.tf", "")
	r.Write(tfcli.StateFile, "")
	words := strings.Fields(exampleFile(t, "resources/typekro_runtime_bootstrap/import.sh"))
	r.Import(words[len(words)-2], words[len(words)-1])
	r.proxy.Reset()
	r.Apply()
	if written := r.proxy.Requests(faultproxy.Writes, faultproxy.Resource("deployments")); len(written) > 0 {
		t.Errorf("the apply after an import changed Flux: %v", written)
	}

	r.Standalone("bootstrap", "diff", source).MustSucceed()
	r.Standalone("bootstrap", source, "--wait=false").MustFail("MANAGED_ELSEWHERE")

	// With neither a cache nor the planned bytes, nothing is applied.
	r.configure("wait = false", scopedRBAC)
	plan := r.Plan()
	r.mirror.Replace(strings.ReplaceAll(fluxtest.Manifest, "example.test", "elsewhere.test"))
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME"} {
		r.Setenv(variable, t.TempDir())
	}
	r.proxy.Reset()
	r.StartApply(plan.File).Wait().MustFail("flux_manifest_sha256")
	if written := r.proxy.Requests(faultproxy.Writes); len(written) > 0 {
		t.Errorf("other bytes than those planned were applied: %v", written)
	}

	r.Standalone("bootstrap", source, "--wait=false", "--force", "--rbac=scoped").MustSucceed().MustSay("LABEL_GUARD_NOT_SERVED", "phase: Pending")
	r.mustBindFluxTo("typekro-flux-controllers")
}

func TestTheRuntimeIsPlannedAndRenderedWithoutACluster(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		manifests := fluxtest.Manifests(t)
		w.Write("install.yaml", manifests[len(manifests)-1])
		w.Config(exampleFile(t, "functions/runtime_bootstrap/function.tf") + `
resource "terraform_data" "cluster" {}
provider "typekro" { host = terraform_data.cluster.id }
resource "typekro_runtime_bootstrap" "this" { flux_manifest = file("install.yaml") }
output "late" { value = provider::typekro::runtime_bootstrap({ flux_manifest = terraform_data.cluster.id }) }`)
		plan := w.Plan()
		plan.MustSay("LABEL_GUARD_UNRESOLVED", "TYPEKRO_LABEL_GUARD_API_VERSION")
		unknown := plan.Change(runtimeAddress).AfterUnknown.(map[string]any)["objects"]
		if diff := cmp.Diff(map[string]any{"labelGuard": true, "labelGuardBinding": true}, unknown); diff != "" {
			t.Errorf("want all but the guard known: %s", diff)
		}
		outputs := plan.JSON().OutputChanges
		if yaml, _ := outputs["runtime_yaml"].After.(string); !strings.Contains(yaml, "kind: MutatingAdmissionPolicyBinding") || outputs["late"].AfterUnknown != true {
			t.Errorf("the outputs are %q and %v", yaml, outputs["late"].After)
		}

		w.Setenv("TYPEKRO_LABEL_GUARD_API_VERSION", "admissionregistration.k8s.io/v1")
		w.Connect(faultproxy.Unreachable(t).Config(), "dry_run = false")
		w.Config(`resource "typekro_runtime_bootstrap" "this" { flux_manifest = file("install.yaml") }`)
		first := w.Run("plan").MustSucceed().MustSay(`"admissionregistration.k8s.io/v1"`).MustNotSay("LABEL_GUARD_UNRESOLVED")
		first.MustSay("/helm-controller:", `"(role)" = "cluster-admin"`, `"ServiceAccount flux-system/helm-controller"`, `version = "0.9.4"`)
		// Flux's real manifest alone has over 10,000.
		if lines := strings.Count(first.Stdout, "\n"); lines > 550 {
			t.Errorf("the first plan has %d lines", lines)
		}
	})
}

func TestTheStandaloneHostRendersTheRuntime(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	w.Write("install.yaml", fluxtest.Manifest)
	render := []string{"bootstrap", "render", "--flux-manifest", "install.yaml", "-n", "gitops"}
	w.Standalone(render...).MustSucceed().MustSay("LABEL_GUARD_UNRESOLVED", "namespace: gitops").MustNotSay("kind: MutatingAdmissionPolicy")
	w.Setenv("TYPEKRO_LABEL_GUARD_API_VERSION", "admissionregistration.k8s.io/v1")
	w.Standalone(render...).MustSucceed().MustSay("kind: MutatingAdmissionPolicy").MustNotSay("LABEL_GUARD")
	w.Setenv("TYPEKRO_DISABLE_LABEL_GUARD", "true")
	w.Standalone(render...).MustSucceed().MustNotSay("kind: MutatingAdmissionPolicy", "LABEL_GUARD")
	w.Standalone(append(render, "--kro-version", "latest")...).MustFail().MustHaveError(diag.InvalidArgument, "--kro-version")
}
