package plan_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const databaseCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: databases.example.test},
	spec: {group: example.test, scope: Namespaced, names: {kind: Database, plural: databases}, versions: [
		{name: v1beta1, served: false, storage: false},
		{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
			metadata: {type: object},
			spec: {type: object, properties: {
				size: {type: integer}, port: {x-kubernetes-int-or-string: true}, ratio: {type: number},
				tags: {type: object, additionalProperties: {type: string}}, any: {x-kubernetes-preserve-unknown-fields: true},
				open: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: string}}}}},
			status: {type: object, properties: {endpoint: {type: string}, port: {type: integer}}}}}}}]}}`

// withDatabase gives a composition whose ConfigMap holds a value that is read from a Database. Its CRD is where crds says.
func withDatabase(crds, spec, value string) string {
	return `{` + strings.ReplaceAll(crds, "CRD", databaseCRD) + ` schema: {text: string}, status: {port: "${db.status.port}"}, resources: {
		db: {template: {apiVersion: example.test/v1, kind: Database, metadata: {name: db, labels: {a: b}}, spec: {` + spec + `}}},
		config: {template: {<<ConfigMap a>>, data: {value: "` + value + `"}}}}}`
}

func TestCustomKindsAreCheckedAgainstTheirCRDs(t *testing.T) {
	const named, carried, right = "crds: [CRD],", "prerequisites: [CRD],", "${db.status.endpoint}"
	const everything = `size: 1, port: http, ratio: 1, tags: {a: b}, any: [1], open: {known: a, more: 1}`
	other := func(apiVersion, kind string) string {
		return `{crds: [` + databaseCRD + `], resources: {a: {template: {apiVersion: ` + apiVersion + `, kind: ` + kind + `, metadata: {name: a}}}}}`
	}
	checkAll(t, map[string]faulty{
		"all is right":       says(withDatabase(named, everything, "${db.metadata.name}${db.spec.open.more}${db.spec.tags.a}${db.spec.any.b}")),
		"no CRD":             says(withDatabase("", `sise: big`, "${db.status.endpiont}")),
		"field":              says(withDatabase(named, `sise: 1`, right), `warning: |UNKNOWN_FIELD|Did you mean "size"?`),
		"literal":            says(withDatabase(named, `size: big`, right), `error: |FIELD_TYPE|spec.size`),
		"expression":         says(withDatabase(named, `size: "${schema.spec.text}"`, right), `error: |EXPRESSION_TYPE`),
		"reference":          says(withDatabase(named, ``, "${db.status.endpiont}"), `warning: |UNKNOWN_FIELD|Did you mean "endpoint"?`),
		"reference's type":   says(withDatabase(named, ``, "${db.status.port}"), `error: |EXPRESSION_TYPE|string()`),
		"carried, right":     says(withDatabase(carried, everything, right)),
		"carried literal":    says(withDatabase(carried, `size: big`, right), `warning: |FIELD_TYPE`),
		"carried references": says(withDatabase(carried, ``, "${db.status.port}${db.status.endpiont}"), `warning: |EXPRESSION_TYPE`, `warning: |Did you mean "endpoint"?`),
		"named and carried":  says(withDatabase(named+carried, `sise: 1`, right), `warning: |Did you mean "size"?`),
		"named inside":       says(`resources: {app: {composition: `+withDatabase(named, `sise: 1`, right)+`}}`, `"appDb", at spec.sise`),
		"named outside":      says(`{crds: [`+databaseCRD+`], resources: {app: {composition: `+withDatabase("", `size: big`, right)+`}}}`, `error: |"appDb", at spec.size`),
		"carried inside":     says(`resources: {app: {composition: `+withDatabase(carried, `size: big`, right)+`}}`, `warning: |"appDb", at spec.size`),
		"version":            says(other("example.test/v1beta1", "Database"), `warning: |UNKNOWN_KIND|example.test/v1?|"a", at kind`),
		"kind":               says(other("example.test/v1", "Databse"), `warning: |Did you mean Database`),
		"group":              says(other("exampel.test/v1", "Database"), `warning: |UNKNOWN_KIND|example.test/v1?|"a", at kind`),
		"another kind":       says(other("example.test/v1", "Queue")),
		"no CRD in crds":     says(`crds: [{<<ConfigMap a>>}]`, `INVALID_ARGUMENT|At crds`),
		"malformed schema":   says(strings.Replace(withDatabase(named, ``, right), "size: {type: integer}", "size: 3", 1), `INVALID_SCHEMA|At crds|at /properties/spec/properties/size`),
	})
}

func TestCRDsThatAreNotNamedChangeNoStatusType(t *testing.T) {
	statusSchema := func(crds string) string {
		c, _ := sketch.Capture(sketch.Arguments(t, withDatabase(crds, "", "a")))
		return c.Schemas.PersistedStatusDigest
	}
	if statusSchema("") != statusSchema("prerequisites: [CRD],") || statusSchema("") == statusSchema("crds: [CRD],") {
		t.Error("only crds may give the status its types")
	}
}

func TestAClustersSchemasGiveOnlyNewWarnings(t *testing.T) {
	c, _ := sketch.Capture(sketch.Arguments(t, strings.Replace(withDatabase("", "", "a"), " data: {", " dta: {", 1)))
	kind := schema.GroupVersionKind{Group: "example.test", Version: "v1", Kind: "Database"}
	if got := c.NodesOfOtherCRDs(); len(got) != 1 || got[0].ID != "db" {
		t.Fatalf("the nodes of other CRDs are %v", got)
	}
	carrier, _ := sketch.Capture(sketch.Arguments(t, withDatabase("prerequisites: [CRD],", "", "a")))
	if got := carrier.NodesOfOtherCRDs(); len(got) != 0 {
		t.Errorf("with the CRD among the prerequisites, they are %v", got)
	}
	object := func() *spec.Schema { return new(spec.Schema).Typed("object", "") }
	published := object().SetProperty("spec", *spec.StringProperty()).SetProperty("status", *object().SetProperty("ports", *spec.Int64Property()))
	published.AddExtension("x-kubernetes-preserve-unknown-fields", true)
	sketch.WantProblems(t, c.CheckAgainst(plan.KindSchemas{kind: published}), `warning: |FIELD_TYPE`, `warning: |status.port|Did you mean "ports"?`)
}

func TestAClustersSchemasLeaveTheCompositionAsItIs(t *testing.T) {
	c := sketch.Composition(t, `resources:
	db: {external_ref: {apiVersion: example.test/v1, kind: Database, metadata: {name: db}}}
	copy: {template: {apiVersion: v1, kind: Secret, metadata: {name: copy}, data: {key: "${db.key}"}}}`)
	before := sketch.JSON(t, c.Nodes)
	published := new(spec.Schema).Typed("object", "").SetProperty("key", *spec.StrFmtProperty("byte"))
	c.CheckAgainst(plan.KindSchemas{{Group: "example.test", Version: "v1", Kind: "Database"}: published})
	if after := sketch.JSON(t, c.Nodes); after != before {
		t.Errorf("the nodes were\n%s\nand are\n%s", before, after)
	}
}

func TestAfterReadyWarnsOfAKindWithoutARule(t *testing.T) {
	after := func(options, kind string) string {
		return `resources: {a: {` + options + `template: {` + kind + `, metadata: {name: a}}}, b: {after_ready: [a], template: {<<ConfigMap b>>}}}`
	}
	const widget = "apiVersion: example.test/v1, kind: Widget"
	checkAll(t, map[string]faulty{
		"unknown":    says(after("", widget), `warning: |WAITS_FOR_NOTHING|"a"`),
		"strategy":   says(after("readiness: ready-condition, ", widget)),
		"ready_when": says(after(`ready_when: ["${a.status.up == true}"], `, widget)),
		"known":      says(after("", "apiVersion: cert-manager.io/v1, kind: Certificate")),
	})
}
