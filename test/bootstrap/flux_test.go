//go:build flux

package bootstrap

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// controllerRules complete the role of the small manifest. They are what the two
// controllers need for themselves, and allow nothing that KRO's chart holds.
const controllerRules = `
  - apiGroups: [""]
    resources: [namespaces, secrets, configmaps, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [create, patch]
`

// fluxManifest returns Flux's real manifest if one is given. Otherwise it returns
// the small one, with the CRDs of the controllers that run.
func fluxManifest(t *testing.T) string {
	if manifests := fluxtest.Manifests(t); len(manifests) > 1 {
		return manifests[1]
	}
	var documents []string
	for document := range strings.SplitSeq(fluxtest.Manifest, "---\n") {
		if strings.Contains(document, "\nkind: ClusterRole\n") {
			document += controllerRules
		}
		if !strings.Contains(document, "\nkind: CustomResourceDefinition\n") {
			documents = append(documents, document)
		}
	}
	for _, controller := range []toolchain.Tool{toolchain.SourceController, toolchain.HelmController} {
		module, err := toolchain.FluxDir(t.Context(), controller)
		check(t, err)
		crds, err := filepath.Glob(filepath.Join(module, "config", "crd", "bases", "*.yaml"))
		check(t, err)
		for _, crd := range crds {
			text, err := os.ReadFile(crd)
			check(t, err)
			documents = append(documents, string(text))
		}
	}
	return strings.Join(documents, "---\n")
}

// runControllers runs Flux's controllers and KRO's for as long as their Deployments exist.
// All listen on loopback alone, and send events nowhere.
func runControllers(t *testing.T, c *cluster.Cluster) {
	storage := cluster.FreeAddress(t)
	c.RunForDeployment(t, fluxNamespace, "source-controller", toolchain.SourceController, "--metrics-addr=0", "--health-addr=0",
		"--storage-path="+t.TempDir(), "--storage-addr="+storage, "--storage-adv-addr="+storage)
	c.RunForDeployment(t, fluxNamespace, "helm-controller", toolchain.HelmController, "--metrics-addr=0", "--health-addr=0")
	c.RunForDeployment(t, kroNamespace, "kro", toolchain.KRO, "-metrics-bind-address=0", "-health-probe-bind-address=0")
}

// serveChart packs KRO's chart under each of the versions, and returns the address of a repository that has them.
func serveChart(t *testing.T, versions ...string) string {
	module, err := toolchain.KRODir(t.Context())
	check(t, err)
	chart, repository := filepath.Join(t.TempDir(), "kro"), t.TempDir()
	check(t, os.CopyFS(chart, os.DirFS(filepath.Join(module, "helm"))))
	// KRO's release process fills in the image's tag. Without one, it is the chart's appVersion.
	values, err := os.ReadFile(filepath.Join(chart, "values.yaml"))
	check(t, err)
	check(t, os.WriteFile(filepath.Join(chart, "values.yaml"), []byte(strings.ReplaceAll(string(values), "${VERSION}", `""`)), 0o600))

	server := httptest.NewServer(http.FileServer(http.Dir(repository)))
	t.Cleanup(server.Close)
	for _, version := range versions {
		helm(t, "package", chart, "--version", version, "--app-version", version, "--destination", repository)
	}
	helm(t, "repo", "index", repository, "--url", server.URL)
	return server.URL
}

func helm(t *testing.T, args ...string) {
	t.Helper()
	path, err := toolchain.Path(t.Context(), toolchain.Helm)
	check(t, err)
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("helm %s: %v\n%s", args[0], err, out)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
