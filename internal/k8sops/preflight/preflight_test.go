package preflight

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

func parse(t *testing.T, text string) cluster.Object {
	t.Helper()
	var parsed cluster.Object
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = kjson.Unmarshal(encoded, &parsed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// compileWidgets compiles a graph whose one kind comes from a prerequisite.
func compileWidgets(t *testing.T, status, resources string) (*compiled, error) {
	t.Helper()
	known := &catalog{schemas: map[schema.GroupVersionKind]*spec.Schema{}, mapper: meta.NewDefaultRESTMapper(nil)}
	known.addPrerequisite(parse(t, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget}
  versions:
    - name: v1
      served: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {type: integer}
            ready: {type: boolean}
            inner: {type: object, x-kubernetes-embedded-resource: true, properties: {size: {type: integer}}}`))
	return compile(parse(t, `
metadata: {name: app}
spec:
  schema: {group: kro.run, apiVersion: v1alpha1, kind: App, spec: {enabled: boolean, suffix: string}, status: `+status+`}
  resources: `+resources), known)
}

func widget(name, fields string) string {
	return `template: {apiVersion: example.com/v1, kind: Widget, metadata: {name: "` + name + `"}, ` + fields + `}`
}

func TestRefusalsNameTheNodeAndTheField(t *testing.T) {
	for name, test := range map[string]struct{ status, fields, want string }{
		"an embedded object": {"{}", "inner: {apiVersion: v1, kind: Any, metadata: {name: a}}", ""},
		"an unknown field":   {"{}", "inner: {sise: 1}", "one inner.sise"},
		"a mistyped literal": {"{}", "size: large", "one size"},
		"a mistyped result":  {"{}", `size: "${schema.spec.suffix}"`, "one size"},
		"a status field":     {`{deep: {size: "${one.sise}"}}`, "", " status.deep.size"},
	} {
		_, err := compileWidgets(t, test.status, "[{id: one, "+widget("one", test.fields)+"}]")
		got := ""
		for _, problem := range diag.From(err, diag.GraphRefused) {
			got = problem.Node + " " + problem.Path
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q: %v", name, got, test.want, err)
		}
	}
}

func TestAPassLooksThroughWaits(t *testing.T) {
	graph, err := compileWidgets(t, "{}", `
    - {id: slow, readyWhen: ["${slow.ready}"], `+widget("slow", "")+`}
    - {id: gated, includeWhen: ['${`+artifact.GatePrefix+`slow.ready ? "ok" : "wait"]}'], `+widget("gated", "")+`}
    - {id: optional, includeWhen: ["${schema.spec.enabled}"], `+widget("${gated.metadata.name}-optional", "")+`}
    - {id: lacking, `+widget("lacking", `size: "${slow.size}"`)+`}
    - {id: unnamed, `+widget("a-${schema.spec.suffix}", "")+`}`)
	if err != nil {
		t.Fatal(err)
	}
	got, err := graph.pass(parse(t, "{metadata: {name: shop, namespace: here}, spec: {enabled: false}}"), func(desired cluster.Object) cluster.Object { return desired })
	if err != nil {
		t.Fatal(err)
	}
	var children []string
	for _, child := range got.children {
		children = append(children, child.node+": "+child.String())
	}
	slices.Sort(children)
	if diff := cmp.Diff([]string{"gated: Widget here/gated", "lacking: Widget here/lacking", "slow: Widget here/slow"}, children); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(map[string]bool{"slow": false, "gated": false, "optional": false, "lacking": false, "unnamed": true}, got.undecided); diff != "" {
		t.Error(diff)
	}
}

func TestASparseObjectIsCheckedAsItWasWritten(t *testing.T) {
	got := spelledOut(parse(t, `
sparse: '${dyn(dyn({?"a": x.?a, "b": [1, true, "text", {"c": dyn(dyn({?"d": x.?d}))}], "shell": "${HOME}", "keyed": {x.k: 1}}))}'
untyped: '${dyn({"a": 1})}'`))
	want := parse(t, `
sparse: {a: "${x.?a}", b: [1, true, text, {c: {d: "${x.?d}"}}], shell: '${"${HOME}"}', keyed: "${{x.k: 1}}"}
untyped: '${dyn({"a": 1})}'`)
	if diff := cmp.Diff(any(want), got); diff != "" {
		t.Error(diff)
	}
}
