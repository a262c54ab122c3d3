package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestEveryExampleOfKROIsRead(t *testing.T) {
	dir, err := toolchain.KRODir(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	faulty := map[string]string{
		"gcp/gemma-on-tpu/rgd.yaml": `external_ref takes no key "name"`,
	}
	isRGD, read := regexp.MustCompile(`(?m)^kind: ResourceGraphDefinition`), 0
	examples := os.DirFS(filepath.Join(dir, "examples"))
	err = fs.WalkDir(examples, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		data, err := fs.ReadFile(examples, path)
		if err != nil || !isRGD.Match(data) {
			return err
		}
		read++
		arguments, problems := CompositionFile(path, data)
		if arguments != nil {
			_, problems = Composition(arguments)
		}
		if fault := faulty[path]; fault == "" && problems.HasErrors() || !strings.Contains(fmt.Sprint(problems), fault) {
			t.Errorf("%s: %v", path, problems)
		}
		return nil
	})
	if err != nil || read < 20 {
		t.Errorf("read %d examples: %v", read, err)
	}
}

const fullRGD = `apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: web
  labels: {team: shop}
  annotations: {note: hi, kro.run/allow-breaking-changes: "true", typekro.io/revision: "1"}
spec:
  schema:
    apiVersion: v1
    group: example.com
    kind: Web
    scope: Cluster
    spec: {port: Port}
    types: {Port: integer}
    status: {uid: "${web.metadata.uid}"}
    metadata: {labels: {a: b}}
    shortNames: [w]
    categories: [all]
    additionalPrinterColumns: [{name: UID, type: string, jsonPath: .status.uid}]
  resources:
    - id: web
      includeWhen: ["${a}"]
      readyWhen: ["${b}"]
      forEach: [{z: "${c}"}, {a: "${d}"}]
      template:
        name: ${e}
    - id: config
      externalRef: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
`

func TestAnRGDMeansWhatItsArgumentsMean(t *testing.T) {
	got := mustDecode(t, withRGD(t, fullRGD, "{name: shop, revision: 2, resources: {web: {slot: front}}}"))
	want := mustDecode(t, given(t, `
name: shop
revision: 2
kind: Web
api_version: example.com/v1
scope: Cluster
allow_breaking_changes: true
schema: {port: Port}
types: {Port: integer}
status: {uid: "${web.metadata.uid}"}
resources:
  web: {slot: front, include_when: ["${a}"], ready_when: ["${b}"], for_each: [{z: "${c}"}, {a: "${d}"}], template: {name: "${e}"}}
  config: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
`))
	want.KRO.Metadata = given(t, "{labels: {team: shop}, annotations: {note: hi}}")
	want.KRO.Presentation = given(t, `{metadata: {labels: {a: b}}, shortNames: [w], categories: [all],
		additionalPrinterColumns: [{name: UID, type: string, jsonPath: .status.uid}]}`)
	if diff := cmp.Diff(want, got, ignorePlaces); diff != "" {
		t.Error(diff)
	}
	extended := mustDecode(t, given(t, "{}").With("extends", withRGD(t, fullRGD, "{}")))
	if diff := cmp.Diff(want.KRO, extended.KRO); diff != "" {
		t.Errorf("through extends: %s", diff)
	}
}

func TestNothingInAnRGDIsIgnored(t *testing.T) {
	for _, fault := range []struct{ old, replacement, want string }{
		{"readyWhen", "ready_when", `line 23|Did you mean "readyWhen"?`},
		{"shortNames", "shortName", `Did you mean "shortNames"?`},
		{"  labels: {team: shop}", "  finalizers: [a]", `INVALID_ARGUMENT|"finalizers"|line 5`},
		{"  labels: {team: shop}", "  namespace: shop", "INVALID_ARGUMENT|line 5"},
		{"team: shop", "team: 1", "INVALID_ARGUMENT|string|line 5"},
		{"kro.run/v1alpha1", "kro.run/v2", `INVALID_ARGUMENT|"kro.run/v2"|line 1`},
		{"apiVersion: v1\n", "apiVersion: a.io/v1\n", "INVALID_ARGUMENT|apiVersion|v1|a.io|line 9"},
		{"type: string, ", "", "INVALID_ARGUMENT|line 19"},
		{"id: config", "id: web", `INVALID_ID|line 27`},
		{"id: config", "id: config\n      template: {}", "INVALID_ARGUMENT|externalRef|line 27"},
		{"${e}", "${e +}", "At source_yaml, line 26, column 15:\n          name: ${e +}\n                ^"},
		{"name: a}}\n", "name: a}}\n---\nkind: Web\n", "INVALID_ARGUMENT|line 30"},
		{"kind: ResourceGraphDefinition", "kind: Deployment", "INVALID_ARGUMENT|ResourceGraphDefinition|At source_yaml."},
		{"name: web", "name: web\n  name: shop", "DUPLICATE_KEY|line 5"},
	} {
		t.Run(fault.want, func(t *testing.T) {
			_, problems := Composition(withRGD(t, strings.Replace(fullRGD, fault.old, fault.replacement, 1), "{}"))
			wantProblems(t, problems, fault.want)
		})
	}
}
