package source

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// readers take a file of each sort to what it means.
var readers = []struct {
	name, clean string
	read        func(text string) (any, diag.List)
}{
	{"RGD", `apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: web
spec:
  schema: {apiVersion: v1alpha1, kind: Web, spec: {text: string}}
  resources:
    - id: config
      template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {text: "é ${schema.spec.text}"}}
`, func(text string) (any, diag.List) {
		arguments, problems := CompositionFile("rgd.yaml", []byte(text))
		if problems.HasErrors() {
			return nil, problems
		}
		return Composition(arguments)
	}},
	{"manifests", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    é\n    b\n", func(text string) (any, diag.List) {
		var arguments *expr.Value
		return Composition(arguments.With("name", expr.String("web")).With("kind", expr.String("Web")).
			WithPath(expr.String(text).At(diag.Argument("manifests")), "resources", "all", "manifests"))
	}},
	{"instance", "apiVersion: kro.run/v1alpha1\nkind: Web\nmetadata:\n  name: shop\nspec:\n  text: |\n    é\n    b\n", func(text string) (any, diag.List) {
		arguments, _, problems := InstanceFile("shop.yaml", []byte(text))
		if problems.HasErrors() {
			return nil, problems
		}
		return shown(arguments), problems
	}},
}

func savedForms(t *testing.T, clean string) map[string]string {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	asJSON, _ := json.MarshalIndent(given(t, clean).JSON(), "", "\t")
	printed := strings.Replace(clean, "metadata:\n", `metadata:
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
  creationTimestamp: "2030-01-01T00:00:00Z"
  finalizers: [kro.run/finalizer]
  generation: 2
  managedFields: [{manager: kubectl}]
  resourceVersion: "7"
  uid: 0a1b
`, 1) + "status: {state: Active}\n"
	return map[string]string{
		"a byte order mark":      "\ufeff" + clean,
		"UTF-16":                 wide,
		"CRLF":                   crlf,
		"comments":               "# about\n" + strings.Replace(clean, "metadata:\n", "metadata: # why\n# more\n", 1) + "# end",
		"empty documents":        "---\n---\n# nothing\n---\n" + clean + "---\n",
		"anchors and merge keys": strings.Replace(clean, "metadata:\n", "metadata:\n  <<: [&base {name: other}, *base]\n", 1),
		"JSON":                   string(asJSON),
		"a List":                 fmt.Sprintf("apiVersion: v1\nkind: List\nitems: [%s]\n", strings.ReplaceAll(string(asJSON), "\t", " ")),
		"kubectl get":            printed,
		"kubectl get of all":     "apiVersion: v1\nitems:\n- " + strings.ReplaceAll(printed, "\n", "\n  ") + "\nkind: List\nmetadata:\n  resourceVersion: \"\"\n",
	}
}

func TestEachSortOfFileReadsAsPeopleSaveIt(t *testing.T) {
	for _, reader := range readers {
		want, problems := reader.read(reader.clean)
		wantProblems(t, problems)
		for form, text := range savedForms(t, reader.clean) {
			got, problems := reader.read(text)
			if difference := cmp.Diff(want, got, ignorePlaces); difference != "" || len(problems) > 0 {
				t.Errorf("%s with %s: %v\n%s", reader.name, form, problems, difference)
			}
		}
		_, problems = reader.read(strings.Replace(reader.clean, "metadata:\n", "metadata:\n  name: other\n", 1))
		wantProblems(t, problems, `DUPLICATE_KEY|"name"|line 5`)
	}
}
