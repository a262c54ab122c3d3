package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

const shop = "typekro_instance.shop"

// onEachTarget runs test as a parallel subtest for each target, in a namespace of its own.
func onEachTarget(t *testing.T, test func(t *testing.T, target policy.Target, k *kube.Client)) {
	t.Helper()
	t.Parallel()
	for _, target := range policy.Direct.Values() {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			test(t, target, kube.New(t, cluster.Shared(t)))
		})
	}
}

// cliFor gives each target one of the two CLIs, so that a test covers both at no further cost.
func cliFor(target policy.Target) toolchain.Tool {
	if target == policy.Direct {
		return tfcli.Terraform
	}
	return tfcli.Tofu
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// replaced returns text with each old replaced by its new. Every old must be there.
func replaced(t *testing.T, text string, oldNew ...string) string {
	t.Helper()
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			t.Fatalf("want %q in:\n%s", oldNew[i], text)
		}
	}
	return strings.NewReplacer(oldNew...).Replace(text)
}

// edit replaces each old with its new in a file of the workspace, and returns the function that undoes that.
func edit(t *testing.T, w *tfcli.Workspace, file string, oldNew ...string) (undo func()) {
	t.Helper()
	before := w.Read(file)
	w.Write(file, replaced(t, before, oldNew...))
	return func() { w.Write(file, before) }
}

func jsonText(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func secretText(t *testing.T, k *kube.Client, name, key string) string {
	t.Helper()
	encoded, _ := k.Get("Secret", name).Object["data"].(map[string]any)[key].(string)
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(text) == 0 {
		t.Fatalf("want %s in the Secret %s: %v", key, name, err)
	}
	return string(text)
}

// mustHaveJSON requires each key of the JSON object want to be the same in got.
func mustHaveJSON(t *testing.T, got map[string]any, want string) {
	t.Helper()
	var fields map[string]any
	if err := json.Unmarshal([]byte(want), &fields); err != nil {
		t.Fatal(err)
	}
	for key, value := range fields {
		if diff := cmp.Diff(value, got[key]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}

// previewFields flattens the attribute objects to "id: path" and value.
func previewFields(t *testing.T, attributes any) map[string]any {
	t.Helper()
	fields := map[string]any{}
	for id, entry := range attributes.(map[string]any)["objects"].(map[string]any) {
		var object any
		if text, active := entry.(string); active {
			if err := json.Unmarshal([]byte(text), &object); err != nil {
				t.Fatal(err)
			}
		}
		for path, leaf := range expr.FromJSON(object).Leaves() {
			fields[id+": "+path.String()] = leaf.Literal
		}
	}
	return fields
}

// changedFields lists the fields of objects that a plan changes.
func changedFields(t *testing.T, plan *tfcli.Plan, address string) []string {
	t.Helper()
	before, after := previewFields(t, plan.Change(address).Before), previewFields(t, plan.Change(address).After)
	all := maps.Clone(before)
	maps.Copy(all, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(field string) bool { return before[field] == after[field] })
}

// mustNotWarn requires a run without warnings.
func mustNotWarn(t *testing.T, result tfcli.Result) {
	t.Helper()
	if len(result.Warnings()) > 0 {
		t.Errorf("want no warning: %s", result)
	}
}

// mustWarnOnce requires that the only warning has the code, and that the output names the objects.
func mustWarnOnce(t *testing.T, result tfcli.Result, code diag.Code, objects ...string) {
	t.Helper()
	if warnings := result.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], string(code)) {
		t.Fatalf("want the one warning %s: %s", code, result)
	}
	result.MustSay(objects...)
}
