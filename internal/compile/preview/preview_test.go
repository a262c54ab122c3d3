package preview_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func previewOf(t *testing.T, composition, instance string) (*preview.Preview, diag.List) {
	t.Helper()
	_, compiled := sketch.Compile(t, sketch.Composition(t, composition), sketch.Instance(t, instance))
	return preview.Of(compiled)
}

// wantShown checks, for each key, the entry's data, or the whole entry if it has none.
func wantShown(t *testing.T, composition, instance, want string) *preview.Preview {
	t.Helper()
	previewed, problems := previewOf(t, composition, instance)
	got := map[string]any{}
	for key, entry := range sketch.Must(t, previewed, problems).Objects {
		var fields map[string]json.RawMessage
		switch {
		case entry.Unknown:
			got[key] = "unknown"
		case entry.Inactive:
			got[key] = "inactive"
		case json.Unmarshal([]byte(entry.JSON()), &fields) != nil:
			t.Fatalf("%s is %s", key, entry.JSON())
		case fields["data"] != nil:
			got[key] = fields["data"]
		default:
			got[key] = fields
		}
	}
	sketch.WantTree(t, got, want)
	return previewed
}

func TestReferencesShowWhatTheTemplateSetsAndElseTheirText(t *testing.T) {
	wantShown(t, `resources:
	theirs: {external_ref: {<<ConfigMap theirs>>}}
	all: {external_ref: {<<ConfigMap>>, metadata: {selector: {}}}}
	a: {template: {<<ConfigMap a>>, data: {set: x, live: "${theirs.data.k}"}}}
	b:
		template:
			{<<ConfigMap b>>, data: {set: "${a.data.set + '!'}", home: "${a.metadata.namespace}", ref: "${theirs.metadata.name}", uid: "${schema.metadata.uid}",
				mixed: "${a.data.set}/${a.metadata.uid}", unset: "${a.data.?other.orValue('-')}", onward: "${a.data.live}", count: "${string(size(all))}"}}`, "", `{
		a: {set: x, live: "${theirs.data.k}"},
		b: {set: x!, home: default, ref: theirs, uid: "${schema.metadata.uid}", mixed: "x/${a.metadata.uid}",
			unset: '${a.data.?other.orValue("-")}', onward: "${a.data.live}", count: "${string(size(all))}"}}`)
}

func TestOnlyWhatDependsOnAnUnknownIsUnknown(t *testing.T) {
	const composition = `
schema: {text: string, wanted: boolean, names: "[]string"}
resources:
	reads: {template: {<<ConfigMap reads>>, data: {k: "${schema.spec.text}"}}}
	name: {template: {<<ConfigMap name>>, data: {k: "${reads.metadata.name}"}}}
	value: {template: {<<ConfigMap value>>, data: {k: "${reads.data.k}"}}}
	maybe: {include_when: ["${schema.spec.wanted}"], template: {<<ConfigMap maybe>>, data: {k: "${schema.spec.text}"}}}
	after: {template: {<<ConfigMap after>>, data: {k: "${maybe.metadata.name}"}}}
	many: {for_each: [{x: "${schema.spec.names}"}], template: {<<ConfigMap ${x}>>}}`
	wantShown(t, composition, `spec: {text: UNKNOWN, wanted: false, names: []}`,
		`{reads: unknown, name: {k: reads}, value: unknown, maybe: inactive, after: inactive, many: {}}`)
	wantShown(t, composition, `spec: {text: x, wanted: UNKNOWN, names: UNKNOWN}`,
		`{reads: {k: x}, name: {k: reads}, value: {k: x}, maybe: unknown, after: unknown, many: unknown}`)
}

func TestAnUnknownPartOfATemplateMayYetReadAnInactiveNode(t *testing.T) {
	const composition = `
schema: {wanted: boolean}
resources:
	maybe: {include_when: ["${schema.spec.wanted}"], template: {<<ConfigMap maybe>>, data: {}}}
	open: {template: {<<ConfigMap open>>, data: UNKNOWN}}
	reader: {template: {<<ConfigMap reader>>, data: {k: "${open.metadata.name}"}}}`
	wantShown(t, composition, `spec: {wanted: true}`, `{maybe: {}, open: unknown, reader: {k: open}}`)
	wantShown(t, composition, `spec: {wanted: false}`, `{maybe: inactive, open: unknown, reader: unknown}`)
}

func TestCollectionsAreShownByName(t *testing.T) {
	wantShown(t, `resources:
	theirs: {external_ref: {<<ConfigMap theirs>>}}
	names: {for_each: [{x: "${['a', 'b']}"}], template: {<<Namespace ${x}>>}}
	spread: {for_each: [{x: "${['a', 'b']}"}], template: {<<Service>>, metadata: {name: s, namespace: "${x}"}}}
	live: {for_each: [{x: "${theirs.data.k.split(',')}"}], template: {<<Namespace ${x}>>}}`, "", `{
		names: {a: {<<Namespace a>>}, b: {<<Namespace b>>}},
		spread: {a/s: {<<Service>>, metadata: {name: s, namespace: a}}, b/s: {<<Service>>, metadata: {name: s, namespace: b}}},
		live: {"${x}": {<<Namespace ${x}>>}}}`)
}

func TestSecretsAreMasked(t *testing.T) {
	const composition = `
allow_inline_secrets: true
inputs: {p: {sensitive: true}}
schema: {token: string}
resources:
	s: {template: {<<Secret s>>, stringData: {literal: hunter2, mixed: "hunter2-${schema.metadata.name}", spec: "${schema.spec.token}", input: "${inputs.p}"}}}
	c: {template: {<<ConfigMap c>>, data: {url: "db://${inputs.p}@${s.metadata.name}", copy: "${s.stringData.literal}", name: "${s.metadata.name}"}}}
target: `
	for _, target := range []string{"direct", "kro"} {
		definition, instance := sketch.Compile(t, sketch.Composition(t, composition+target), sketch.Instance(t, "spec: {token: hunter2}"))
		for _, p := range []*artifact.Plan{definition, instance} {
			previewed, problems := preview.Of(p)
			for key, entry := range sketch.Must(t, previewed, problems).Objects {
				if strings.Contains(entry.JSON(), "hunter2") {
					t.Errorf("on %s, %s shows %s", target, key, entry.JSON())
				}
			}
			if p == instance {
				sketch.WantTree(t, previewed.Objects["c"].Objects[0]["data"], `{url: <sensitive>, copy: <sensitive>, name: s}`)
			}
		}
	}
}

func TestBulkIsShownAsSizeAndDigest(t *testing.T) {
	shown := func(filler string) string {
		previewed, problems := previewOf(t, `resources:
	c: {template: {<<ConfigMap c>>, data: {big: `+strings.Repeat(filler, 20_000)+`}}}
	crd: {template: {<<CustomResourceDefinition c>>, spec: {versions: [{schema: {openAPIV3Schema: {description: `+strings.Repeat(filler, 2000)+`}}}]}}}`, "")
		return sketch.Must(t, previewed, problems).Objects["c"].JSON() + previewed.Objects["crd"].JSON()
	}
	a, b := shown("a"), shown("b")
	if len(a) > 500 || a == b || !strings.Contains(a, `"big":"<20000 bytes, sha256:`) || !strings.Contains(a, `"openAPIV3Schema":"<2018 bytes`) {
		t.Errorf("%s\n%s", a, b)
	}
}

func TestStatusIsKnownOnlyWhereApplyMustAgree(t *testing.T) {
	previewed, problems := previewOf(t, `
schema: {note: string, wanted: "boolean | default=false"}
resources: {a: {template: {<<Service a>>}}, b: {include_when: ["${schema.spec.wanted}"], template: {<<Service b>>}}}
status: {fixed: 1, name: "${schema.metadata.name}", unset: "${schema.spec.note}", inactive: "${b.spec.clusterIP}", live: "${a.spec.clusterIP}", uid: "${schema.metadata.uid}"}`, "")
	if !expr.FromJSON(sketch.Must(t, previewed, problems).Status).Equal(sketch.Arguments(t, `{fixed: 1, name: shop, unset: null, inactive: null, live: UNKNOWN, uid: UNKNOWN}`)) {
		t.Errorf("got %#v", previewed.Status)
	}
}

func TestASingletonShowsItsObjects(t *testing.T) {
	wantShown(t, `resources:
	repo: {singleton: k, spec: {url: u}, composition: {schema: {url: string}, resources: {a: {template: {<<ConfigMap a>>, data: {url: "${schema.spec.url}"}}}},
		status: {url: "${schema.spec.url}", uid: "${a.metadata.uid}", home: "${a.metadata.namespace}/${a.metadata.name}"}}}
	user: {template: {<<ConfigMap user>>, data: {url: "${repo.status.url}", uid: "${repo.status.uid}", home: "${repo.status.home}"}}}`, "",
		`{repo/a: {url: u}, user: {url: u, uid: "${repo.status.uid}", home: typekro-singletons/a}}`)
}

func TestWhatIsSureToFailFailsAtPlan(t *testing.T) {
	for resources, want := range map[string]string{
		`a: {template: {<<ConfigMap a>>, data: {k: "${schema.spec.note}"}}}`:                          `"a", at data.k|no such key: note|At resources.a.template.data.k.|has()`,
		`a: {template: {<<Widget a>>, spec: {k: "${1 / schema.spec.zero}"}}}`:                         `division by zero`,
		`a: {include_when: ["${schema.spec.note == ''}"], template: {<<ConfigMap a>>}}`:               `no such key: note|At resources.a.include_when.0.`,
		`a: {template: {<<ConfigMap ${schema.spec.?note.orValue('')}>>}}`:                             `INVALID_TEMPLATE|"a", at metadata.name`,
		`a: {template: {<<ConfigMap My ${schema.metadata.name}>>}}`:                                   `INVALID_TEMPLATE|"My shop"|ConfigMap|At resources.a.template.metadata.name.`,
		`a: {template: {<<Widget a/b>>}}`:                                                             `INVALID_TEMPLATE|'/'|"a", at metadata.name`,
		`a: {template: {<<ConfigMap shop>>}}, b: {template: {<<ConfigMap ${schema.metadata.name}>>}}`: `DUPLICATE_OBJECT|"a"|ConfigMap|default/shop|"b", at metadata.name`,
		`a: {for_each: [{x: "${['p', 'p']}"}], template: {<<ConfigMap ${x}>>}}`:                       `DUPLICATE_OBJECT|"a", at metadata.name`,
		`a: {for_each: [{x: "${lists.range(10001)}"}], template: {<<ConfigMap ${string(x)}>>}}`:       `LIMIT_EXCEEDED|10000|At resources.a.for_each.0.x.`,
	} {
		_, problems := previewOf(t, `{schema: {note: string, zero: "integer | default=0"}, resources: {`+resources+`}}`, "")
		sketch.WantProblems(t, problems, want)
	}
	_, problems := previewOf(t, `{target: kro, resources: {a: {for_each: [{x: "${lists.range(1001)}"}], template: {<<ConfigMap ${string(x)}>>}}}}`, "")
	sketch.WantProblems(t, problems, "the limit is 1000\n")
}
