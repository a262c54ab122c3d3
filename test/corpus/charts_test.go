//go:build corpus

package corpus

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func isChart(folder string) bool { return exists(filepath.Join(folder, "Chart.yaml")) }

// valuesFor gives the text of the project's values.yaml, if it has one.
func valuesFor(chart string) string {
	text, _ := os.ReadFile(filepath.Join(filepath.Dir(chart), "values.yaml"))
	return cmp.Or(string(text), "{}")
}

// builtInAPIs are those that public charts ask for, and that helm template knows only when it is told.
const builtInAPIs = "policy/v1/PodDisruptionBudget,autoscaling/v2/HorizontalPodAutoscaler,networking.k8s.io/v1/Ingress,networking.k8s.io/v1/IngressClass"

func helmTemplate(t *testing.T, chart, namespace string, flags ...string) []*expr.Value {
	t.Helper()
	helm, err := toolchain.Path(t.Context(), toolchain.Helm)
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"template", "bundle", chart, "-n", namespace, "-f", "-", "--include-crds", "--kube-version", plan.DefaultKubeVersion, "--api-versions", builtInAPIs}
	command := exec.CommandContext(t.Context(), helm, append(args, flags...)...)
	command.Env, command.Stdin, command.Stderr = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + os.DevNull}, strings.NewReader(valuesFor(chart)), t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	return objectsIn(t, string(output))
}

func objectsIn(t *testing.T, text string) []*expr.Value {
	t.Helper()
	objects, problems := document.ReadObjects([]byte(text), diag.Place{})
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return objects
}

func textAt(object *expr.Value, keys ...string) string {
	text, _ := object.Get(keys...).Text()
	return text
}

// mustRenderAsHelm compares all objects but the hooks. A chart that generates values has no two equal renders.
func mustRenderAsHelm(t *testing.T, w *tfcli.Workspace, chart, namespace string) {
	t.Helper()
	w.Write("chart.yaml", fmt.Sprintf("{name: bundle, kind: Bundle, revision: '1', allow_inline_secrets: true, resources: {all: {chart: {path: %q, values: [%q]}}}}", chart, valuesFor(chart)))
	rendered := w.Standalone("render", "-f", "chart.yaml", "--name", "bundle", "-n", namespace, "--allow-plaintext-secrets")
	if rendered.Reports(diag.SeverityError, diag.ChartSecret) {
		t.Logf("%s generates values, and is not compared with helm template", filepath.Base(chart))
		return
	}
	byName := func(objects []*expr.Value) map[string]any {
		found := map[string]any{}
		for _, object := range objects {
			object = object.WithoutNulls().With("status", nil).WithPath(nil, "metadata", "namespace")
			found[textAt(object, "kind")+" "+textAt(object, "metadata", "name")] = object.JSON()
		}
		return found
	}
	ours := objectsIn(t, rendered.MustSucceed().Stdout)
	if diff := gocmp.Diff(byName(helmTemplate(t, chart, namespace, "--no-hooks")), byName(ours)); diff != "" {
		t.Errorf("%s (-helm +ours):\n%s", filepath.Base(chart), diff)
	}
	t.Logf("%s renders %d objects", filepath.Base(chart), len(ours))
}

// noteKept adds what outlives a chart, named as contents does: its CRDs, what it asks to keep, and hooks that may hold data.
func noteKept(t *testing.T, chart, namespace string, kept map[string]bool) {
	t.Helper()
	for _, object := range helmTemplate(t, chart, namespace) {
		kind, name := textAt(object, "kind"), textAt(object, "metadata", "name")
		isHook := textAt(object, "metadata", "annotations", policy.HelmHookAnnotation) != ""
		groupKind := schema.FromAPIVersionAndKind(textAt(object, "apiVersion"), kind).GroupKind()
		if kind == "CustomResourceDefinition" || textAt(object, "metadata", "annotations", policy.HelmResourcePolicyAnnotation) == "keep" ||
			isHook && !kinds.IsDisposableHook(groupKind) {
			kept[kind+" /"+name], kept[kind+" "+namespace+"/"+name] = true, true
		}
		// The API server registers each version of a CRD as an APIService.
		for _, served := range plan.APIVersionsOf([]*expr.Value{object}) {
			parts := strings.Split(served, "/")
			kept["APIService /"+parts[1]+"."+parts[0]] = true
		}
	}
}
