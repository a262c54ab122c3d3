//go:build !unit

package engine

import (
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

const betaGuard = "admissionregistration.k8s.io/v1beta1"

func clusterAt(t *testing.T, config *rest.Config) *Cluster {
	client := cluster.ForConfig(config)
	t.Cleanup(client.Close)
	return &Cluster{client: client, executor: k8sops.New(client)}
}

// TestTheRuntimeOnAnAPIServer has one server for all its parts, as what they install is cluster-wide.
func TestTheRuntimeOnAnAPIServer(t *testing.T) {
	t.Setenv(DisableGuardVariable, "")
	t.Setenv(PinGuardVariable, "")
	server := testcluster.New(t, testcluster.Options{APIServerOnly: true})
	t.Run("the probe", func(t *testing.T) { testProbe(t, server) })

	request := bootstrapRequest(t, map[string]any{"flux_manifest": fluxtest.Manifest, "rbac": "scoped"}, betaGuard)
	prepared, problems := new(Engine).Bootstrap(t.Context(), request)
	if prepared == nil {
		t.Fatal(problems)
	}
	if _, problems := clusterAt(t, server.Config()).Apply(t.Context(), prepared.Deployment, k8sops.ApplyOptions{Caller: k8sops.Caller{Host: policy.Standalone}}); problems != nil {
		t.Fatal(problems)
	}
	t.Run("a failed probe keeps the guard", func(t *testing.T) { testFailedProbeKeepsTheGuard(t, server) })
	t.Run("the guard", func(t *testing.T) { testGuard(t, server) })
	t.Run("the status", func(t *testing.T) { testStatus(t, server) })
	t.Run("the chart", func(t *testing.T) { testChart(t, server) })
}

func testStatus(t *testing.T, server *testcluster.Cluster) {
	k := kube.New(t, server)
	release, flux := k.In("kro-system"), k.In("flux-system")
	report := func(generation int64, conditions []fluxtest.Condition) func() {
		return func() { release.SetStatus("HelmRelease", "kro", fluxtest.Status(generation, conditions)) }
	}
	start := func(name string) func() {
		return func() { flux.SetStatus("Deployment", name, "{replicas: 1, readyReplicas: 1, availableReplicas: 1}") }
	}
	for _, step := range []struct {
		name      string
		do        func()
		phase     bootstrap.Phase
		flux, kro bool
	}{
		{"one controller runs", start("source-controller"), bootstrap.Pending, false, false},
		{"both run", start("helm-controller"), bootstrap.Pending, true, false},
		{"Flux is at work", report(1, fluxtest.Working), bootstrap.Installing, true, false},
		{"it tries again", report(1, fluxtest.Retrying), bootstrap.Installing, true, false},
		{"it gives up", report(1, fluxtest.GaveUp), bootstrap.Failed, true, false},
		{"it succeeds", report(1, fluxtest.Succeeded), bootstrap.Ready, true, true},
		{"the release is edited", func() { release.Patch("HelmRelease", "kro", "spec: {maxHistory: 3}") }, bootstrap.Upgrading, true, false},
		{"Flux upgrades", func() {
			release.SetStatus("HelmRelease", "kro", fluxtest.Status(2, fluxtest.Working)+"history: [{status: deployed}]")
		}, bootstrap.Upgrading, true, false},
		{"a controller is deleted", func() { flux.Delete("Deployment", "source-controller") }, bootstrap.Upgrading, false, false},
	} {
		step.do()
		state, problems := clusterAt(t, server.Config()).Refresh(t.Context(), BootstrapOwner(), k8sops.Caller{Host: policy.Standalone})
		want := bootstrap.Status{Phase: step.phase, Components: bootstrap.Components{FluxSystem: step.flux, KROSystem: step.kro}, Guard: "active"}
		if got := bootstrap.StatusOf(expr.FromJSON(state.Status)); got != want || problems != nil {
			t.Errorf("%s: got %+v, want %+v: %v", step.name, got, want, problems)
		}
	}
}

// testChart does what helm-controller would: it renders KRO's chart with the release's values, and creates the result with Flux's permissions.
func testChart(t *testing.T, server *testcluster.Cluster) {
	k := kube.New(t, server).In("kro-system")
	module, err := toolchain.KRODir(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	chart := runTool(t, toolchain.Helm, k.Get("HelmRelease", "kro").Field(".spec.values"),
		"template", "kro", filepath.Join(module, "helm"), "--namespace=kro-system", "--include-crds", "--values=-")
	asFlux := []string{"--kubeconfig=" + server.Kubeconfig, "--cache-dir=" + t.TempDir(), "--as=system:serviceaccount:flux-system:helm-controller"}
	runTool(t, toolchain.Kubectl, chart, append(asFlux, "create", "--filename=-")...)

	controller := k.Get("Deployment", "kro").MustHave(".spec.template.spec.serviceAccountName", "kro")
	if args := controller.Field(".spec.template.spec.containers[0].args[*]"); !strings.Contains(args, "--feature-gates CELOmitFunction=true") {
		t.Errorf("the controller lacks the feature gate: %s", args)
	}
	k.Get("ClusterRole", "kro-cluster-role").MustHave(".rules[0].verbs[0]", "*")

	config := server.Config()
	config.Impersonate.UserName = "system:serviceaccount:flux-system:helm-controller"
	if _, err := clusterAt(t, config).client.Get(t.Context(), artifact.Ref{APIVersion: "v1", Kind: "Node", Name: "any"}); !cluster.Is(err, cluster.Forbidden) {
		t.Errorf("want scoped permissions to exclude Nodes, got %v", err)
	}
}

func runTool(t *testing.T, tool toolchain.Tool, input string, args ...string) string {
	t.Helper()
	path, err := toolchain.Path(context.Background(), tool)
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), path, args...)
	command.Env, command.Stdin, command.Stderr = []string{"HOME=" + t.TempDir()}, strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, &stderr)
	}
	return string(output)
}

func codesOf(problems diag.List) (codes []diag.Code) {
	for _, problem := range problems {
		codes = append(codes, problem.Code)
	}
	return codes
}
