package render_test

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestMain(m *testing.M) {
	sketch.SeedProperties(300)
	m.Run()
}

// asKubectl splits and reads documents with the code that kubectl uses.
func asKubectl(t sketch.T, text string) []map[string]any {
	t.Helper()
	var objects []map[string]any
	for reader := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))); ; {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		var object map[string]any
		if err := errors.Join(err, yaml.UnmarshalStrict(document, &object)); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		objects = append(objects, object)
	}
}

var (
	pieces = rapid.SampledFrom([]string{
		"y", "N", "yes", "Off", "NULL", "~", "010", "0x1f", "0o7", "1_000", "1e3", "1:30", ".inf", ".NaN", "2030-01-01", "=", "<<", "---", "...", "a", "é", "😀",
		" ", "\n", "\t", "\r", ":", "#", "-", "?", "!", "&", "*", "|", ">", "%", "@", "`", "'", "\"", "\\", "{", "}", "[", ",", "${a}", "\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff",
		strings.Repeat("long ", 40),
	})
	texts = rapid.OneOf(rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(parts []string) string { return strings.Join(parts, "") }), rapid.String())
)

func trees(depth int) *rapid.Generator[any] {
	leaves := []*rapid.Generator[any]{
		texts.AsAny(), texts.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil),
		rapid.Map(rapid.Float64Range(-1e300, 1e300), func(f float64) any { return expr.Float(f).Literal }),
	}
	if depth > 0 {
		leaves = append(leaves, rapid.SliceOfN(trees(depth-1), 0, 3).AsAny(), rapid.MapOfN(texts, trees(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(leaves...)
}

func TestKubectlReadsBackExactlyWhatIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOfN(texts, trees(2), 10, 30).Draw(t, "object")
		text, err := render.Document(want)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]map[string]any{want, want}, asKubectl(t, text+"---\n"+text)); diff != "" {
			t.Fatalf("%s\n%s", diff, text)
		}
	})
}

func TestYAMLIsWrittenForPeople(t *testing.T) {
	got, _ := render.Document(sketch.Arguments(t, `{data: {script: "a\nb\n", "on": "yes", big: 31536000, image: "nginx:1.27", none: {}}, <<ConfigMap a>>}`).JSON())
	const want = `apiVersion: v1
kind: ConfigMap
metadata:
  name: a
data:
  big: 31536000
  image: nginx:1.27
  none: {}
  "on": "yes"
  script: |
    a
    b
`
	if got != want {
		t.Error(got)
	}
}

func rendered(t *testing.T, composition string, options render.Options) (string, diag.List) {
	t.Helper()
	definition, instance := sketch.Compile(t, sketch.Composition(t, composition), sketch.Instance(t, "namespace: team"))
	return render.YAML(definition, instance, options)
}

func TestSides(t *testing.T) {
	const composition = `
prerequisites: [{<<CustomResourceDefinition c>>, spec: {group: example.com, scope: Cluster, names: {kind: Widget}}}]
resources:
	a: {template: {<<ConfigMap a>>}}
	absent: {include_when: ["${false}"], template: {<<ConfigMap absent>>}}
	gadget: {template: {apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}}}
	one: &repo {singleton: charts, composition: {resources: {a: {template: {<<ConfigMap shared>>}}}}}
	two: *repo
	space: {template: {<<Namespace team>>}}
	theirs: {external_ref: {<<ConfigMap theirs>>}}
	wide: {resource_scope: Cluster, template: {apiVersion: example.com/v1, kind: Gizmo, metadata: {name: g}}}
	widget: {template: {<<Widget w>>}}
target: `
	const crd, singletons = "CustomResourceDefinition c", "Namespace typekro-singletons"
	kroDefinition := []string{crd, "ResourceGraphDefinition part", "ResourceGraphDefinition app"}
	kroInstance := []string{singletons, "Part typekro-singletons/charts", "Namespace team", "App team/shop"}
	direct := []string{"Namespace team", "ConfigMap team/a", "Gadget team/g", singletons, "ConfigMap typekro-singletons/shared", "Gizmo g", "Widget w"}
	for _, c := range []struct {
		target string
		side   render.Side
		want   []string
	}{
		{"direct", render.DefinitionSide, []string{crd}},
		{"direct", render.InstanceSide, direct},
		{"direct", "", append([]string{crd}, direct...)},
		{"kro", render.DefinitionSide, kroDefinition},
		{"kro", render.InstanceSide, kroInstance},
		{"kro", render.Bundle, slices.Concat(kroDefinition, kroInstance)},
	} {
		text, problems := rendered(t, composition+c.target, render.Options{Side: c.side})
		sketch.WantProblems(t, problems)
		var got []string
		for _, object := range asKubectl(t, text) {
			got = append(got, artifact.RefOf(object).String())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s, %s: got %q, want %q", c.target, c.side, got, c.want)
		}
	}
}

func TestWhatYAMLCannotHold(t *testing.T) {
	const a = `a: {template: {<<Service a>>}}, `
	for name, c := range map[string]struct{ resources, direct, kro string }{
		"live field":     {a + `b: {template: {<<ConfigMap b>>, data: {ip: "${a.spec.clusterIP}"}}}`, `UNSUPPORTED_CAPABILITY|"b"|${a.spec.clusterIP}|target = "kro"`, ""},
		"live condition": {a + `b: {include_when: ["${a.spec.clusterIP != ''}"], template: {<<ConfigMap b>>}}`, `"b"|a.spec.clusterIP`, ""},
		"owner":          {a + `b: {owned_by: a, template: {<<ConfigMap b>>}}`, `a.metadata.uid`, ""},
		"after_ready":    {a + `b: {after_ready: [a], template: {<<ConfigMap b>>}}`, `UNSUPPORTED_CAPABILITY|"a"|"b"`, ""},
		"after":          {a + `b: {after: [a], template: {<<ConfigMap ${a.metadata.name}>>}}`, "", ""},
		"hook":           {`h: {hook: {command: [x]}}`, `UNSUPPORTED_CAPABILITY|"h"`, `UNSUPPORTED_CAPABILITY|"h"`},
		"satisfied hook": {`h: {hook: {command: [x], satisfied_externally: true}}`, "", ""},
		"lifecycle":      {`s: {lifecycle: {deletion: retain}, template: {<<Namespace s>>}}`, `warning: |UNSUPPORTED_CAPABILITY|"s"`, `warning: |UNSUPPORTED_CAPABILITY|"s"`},
	} {
		t.Run(name, func(t *testing.T) {
			for target, want := range map[string]string{"direct": c.direct, "kro": c.kro} {
				_, problems := rendered(t, `{target: `+target+`, resources: {`+c.resources+`}}`, render.Options{})
				sketch.WantProblems(t, problems, slices.DeleteFunc([]string{want}, func(s string) bool { return s == "" })...)
			}
		})
	}
	_, problems := render.YAML(&artifact.Plan{}, nil, render.Options{})
	sketch.WantProblems(t, problems, "without an instance")
}

func TestSecretsAreRenderedOnlyOnRequest(t *testing.T) {
	with := func(target, template string) string {
		return `{target: ` + target + `, inputs: {p: {sensitive: true}}, resources: {s: {template: ` + template + `}}}`
	}
	const secret = `{<<Secret s>>, stringData: {k: "${inputs.p}"}}`
	given := render.Options{Secrets: map[string]string{"p": "hunter2"}}
	allowed := render.Options{Secrets: given.Secrets, AllowPlaintextSecrets: true}
	for name, c := range map[string]struct {
		composition string
		options     render.Options
		shown       bool
		want        []string
	}{
		"direct":          {with("direct", secret), given, false, []string{`error: |UNBOUND_INPUT|"p"|allow_plaintext_secrets`}},
		"kro":             {with("kro", secret), given, false, nil},
		"direct, allowed": {with("direct", secret), allowed, true, []string{`warning: |PLAINTEXT_SECRET`}},
		"kro, allowed":    {with("kro", secret), allowed, true, []string{`warning: |PLAINTEXT_SECRET`}},
		"not given":       {with("kro", secret), render.Options{AllowPlaintextSecrets: true}, false, []string{`UNBOUND_INPUT|"p"`}},
		"outside the RGD": {with("kro", `{<<Namespace>>, metadata: {name: a, annotations: {k: "${inputs.p}"}}}`), given, false, []string{`error: |UNBOUND_INPUT|"s"`}},
		"in a failure": {
			with("direct", `{<<Secret s>>, stringData: {k: "${ {'a': 'b'}[inputs.p] }"}}`), allowed, false,
			[]string{`PLAINTEXT_SECRET`, `EXPRESSION_FAILED|"s", at stringData.k`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			text, problems := rendered(t, c.composition, c.options)
			sketch.WantProblems(t, problems, c.want...)
			if strings.Contains(text, "hunter2") != c.shown || strings.Contains(text, expr.MaskText) || strings.Contains(sketch.JSON(t, problems), "hunter2") {
				t.Errorf("%s\n%v", text, problems)
			}
		})
	}
}

func TestMermaid(t *testing.T) {
	got := render.Mermaid(sketch.Composition(t, `resources:
	end: {external_ref: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}}
	hook: {hook: {command: [x]}}
	many:
		for_each: [{x: "${['a']}"}]
		include_when: ["${true}"]
		after: [hook]
		after_ready: [repo]
		owned_by: end
		delete_after: [z]
		template: {<<ConfigMap ${x}>>, data: {k: "${end.spec['a|<b>;#']}"}}
	repo: {singleton: k, composition: {}}
	z: {template: {<<Service z>>}}`))
	const want = `flowchart TD
  n0(["end<br>Widget, external-reference"])
  n1{{"hook<br>hook"}}
  n2[["repo<br>Part, singleton"]]
  n3["many<br>ConfigMap, collection, conditional"]
  n4["z<br>Service"]
  n0 -->|"output: spec#91;#34;a#124;#60;b#62;#59;#35;#34;#93;"| n3
  n0 --o|"ownership"| n3
  n1 -.->|"existence"| n3
  n2 ==>|"ready"| n3
  n3 --x|"delete-after"| n4
`
	if got != want {
		t.Error(got)
	}
}

func TestMermaidDrawsEveryKindOfNode(t *testing.T) {
	for _, kind := range plan.ResourceNode.Values() {
		got := render.Mermaid(&plan.Composition{Graph: plan.Graph{Nodes: []plan.Node{{ID: "app", Kind: kind}}}})
		if !regexp.MustCompile(`^flowchart TD\n  n0[\[({/]+"app<br>[a-z-]*"[/})\]]+\n$`).MatchString(got) {
			t.Errorf("a %s is drawn as %q", kind, got)
		}
	}
}
