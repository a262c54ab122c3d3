package plan_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func configMapText(data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {" + data + "}\n"
}

func TestRepeatsInManifestsReadAsForKubectl(t *testing.T) {
	const object = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"k": "old", "k": "new"}}`
	clean := sketch.Composition(t, `resources: {all: {manifests: `+strconv.Quote(configMapText("k: new"))+`}}`)
	for name, test := range map[string]struct{ text, warning string }{
		"an object, alike":   {configMapText("k: new") + "---\n" + configMapText("k: new"), ""},
		"an object, changed": {configMapText("k: old, gone: x") + "---\n" + configMapText("k: new"), "warning: |DUPLICATE_OBJECT|line 6"},
		"a key, alike":       {configMapText("k: new, k: new"), ""},
		"a key, changed":     {configMapText("k: old, k: new"), "warning: |DUPLICATE_KEY|line 4"},
		"a map, changed":     {configMapText("gone: x") + "data: {k: new}\n", "warning: |DUPLICATE_KEY|line 5"},
		"a key in JSON":      {"[" + object + "]", "warning: |DUPLICATE_KEY"},
	} {
		t.Run(name, func(t *testing.T) {
			c, problems := sketch.Capture(sketch.Arguments(t, `resources: {all: {manifests: `+strconv.Quote(test.text)+`}}`))
			sketch.WantProblems(t, problems, strings.FieldsFunc(test.warning, func(r rune) bool { return r == '\n' })...)
			if c == nil || c.Digest != clean.Digest {
				t.Errorf("it reads as %v", c)
			}
		})
	}
}

func TestWhatKubectlsLeniencyDoesNotCover(t *testing.T) {
	checkAll(t, map[string]faulty{
		"no separator": says(`resources: {all: {manifests: `+strconv.Quote(configMapText("")+configMapText(""))+`}}`,
			`error: |"apiVersion"|---`, `"kind"`, `"metadata"`, `"data"`),
		"two entries":   says(`resources: {a: {manifests: [{<<ConfigMap a>>}]}, b: {manifests: [{<<ConfigMap a>>}]}}`, `error: |INVALID_ID`),
		"no namespaces": says(`prerequisites: [{<<ConfigMap a>>}, {<<Service b>>}, {<<Secret c>>}]`, `error: |INVALID_TEMPLATE|At prerequisites.0`),
	})
}

func TestTheNamespaceOfAClusterScopedObjectIsDropped(t *testing.T) {
	const crd = `crd: {template: {<<CustomResourceDefinition widgets.example.com>>, spec: {group: example.com, scope: Cluster, names: {kind: Widget}}}}`
	for _, kind := range []string{"ClusterRole", "Widget"} {
		with := func(namespace string) string {
			return `resources: {` + crd + `, a: {template: {<<` + kind + `>>, metadata: {name: a` + namespace + `}}}}`
		}
		c, problems := sketch.Capture(sketch.Arguments(t, with(`, namespace: "${schema.metadata.namespace}"`)))
		sketch.WantProblems(t, problems, "warning: |INVALID_TEMPLATE|At resources.a.template.metadata.namespace")
		if c.Digest != sketch.Composition(t, with("")).Digest {
			t.Errorf("taking the namespace off a %s changes the composition", kind)
		}
	}
}

func TestTheRemediesForSecretsWork(t *testing.T) {
	const (
		bundle   = `resources: {all: {manifests: [{<<Secret a>>, stringData: {k: v}}]}}`
		external = `inputs: {p: {sensitive: true}}, resources: {s: {external_ref: {<<Secret s>>}}, `
		gated    = external + `a: {include_when: ["${string(s.data.mode) == 'on'}"], template: {<<ConfigMap a>>}}}`
		allowed  = `, allow_inline_secrets: true}`
	)
	checkAll(t, map[string]faulty{
		"in manifests":         says(`{`+bundle+`}`, `error: |INLINE_SECRET|template|allow_inline_secrets`),
		"in manifests, let be": says(`{` + bundle + allowed),
		"a switch":             says(`{`+gated+`}`, `error: |SENSITIVE_VALUE|allow_inline_secrets`),
		"a switch, let be":     says(`{`+gated+allowed, `warning: |SENSITIVE_VALUE`),
		"a sensitive input": says(`{`+external+`a: {include_when: ["${string(s.data.mode) == inputs.p}"], template: {<<ConfigMap a>>}}}`+allowed,
			`error: |SENSITIVE_VALUE|"p"|"a", at include_when`),
	})
}
