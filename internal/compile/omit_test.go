package compile_test

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func graphText(t *testing.T, composition string) string {
	t.Helper()
	return sketch.JSON(t, resourceOf(t, deploy(t, policy.KRO, composition, "").definition, artifact.GraphID).Desired.JSON())
}

func widgetInHCL(id, options, spec string) string {
	return `resource "` + id + `" {
		` + options + `
		template = { apiVersion = "example.com/v1", kind = "Widget", metadata = { name = "` + id + `" }, spec = ` + spec + ` }
	}
	`
}

func TestHCLLeavesNullsOutWithoutOmit(t *testing.T) {
	composition := inHCL(`{note: string, names: '[]string | default=["n"]', base: 'map[string]string | default={"note":"old"}'}`, `{none: {value: null}}`, `
	composition {
		aspects = [{ where = { id = "edited" }, override = {
			"spec.env"  = { merge_by_name = [{ name = "n", value = schema.spec.note }, { name = "new", value = schema.spec.note }] }
			"spec.base" = { merge = { note = schema.spec.note } }
			"spec.more" = { append = [schema.spec.note] }
		} }]
	}
	`+widgetInHCL("written", "", `{ note = schema.spec.note, args = ["a", schema.spec.note], deep = [{ note = schema.spec.note }], input = schema.spec.note != null ? inputs.none : null }`)+
		widgetInHCL("looped", "", `{ items = [for n in schema.spec.names : schema.spec.note], byName = { for n in schema.spec.names : n => schema.spec.note } }`)+
		widgetInHCL("merged", "", `merge(schema.spec.base, { note = schema.spec.note }, { k = "v" })`)+
		widgetInHCL("edited", "", `{ env = [for n in schema.spec.names : { name = n, value = "old" }], base = schema.spec.base, more = schema.spec.names }`))
	checkParity(t, composition,
		outcome{objects: `{written: {args: [a], deep: [{}]}, looped: {items: [], byName: {}}, merged: {k: v},
			edited: {env: [{name: "n"}, {name: new}], base: {}, more: ["n"]}}`},
		outcome{instance: `spec: {note: hi}`, objects: `{written: {note: hi, args: [a, hi], deep: [{note: hi}]}, looped: {items: [hi], byName: {"n": hi}}, merged: {note: hi, k: v},
			edited: {env: [{name: "n", value: hi}, {name: new, value: hi}], base: {note: hi}, more: ["n", hi]}}`})
	if text := graphText(t, composition); strings.Contains(text, "omit(") {
		t.Errorf("the RGD needs the feature gate: %s", text)
	}
}

func TestOmitStaysWhereNothingElseLeavesAFieldOut(t *testing.T) {
	const schema = `{note: string, more: "map[string]string"}`
	for composition, want := range map[string]bool{
		inHCL(schema, `{}`, configMapInHCL("a", "", `schema.spec.more`)):                                                             false,
		inHCL(schema, `{}`, widgetInHCL("a", "", `schema.spec.more`)):                                                                true,
		inHCL(schema, `{}`, configMapInHCL("a", "", `{ k = schema.spec.note, long = "`+strings.Repeat("x", 100_000)+`" }`)):          true,
		`{schema: ` + schema + `, resources: {a: {template: {<<ConfigMap a>>, data: {k: "${schema.spec.?note.orValue(omit())}"}}}}}`: true,
	} {
		if got := strings.Contains(graphText(t, composition), "omit("); got != want {
			t.Errorf("%.300s: has omit() is %t, want %t", composition, got, want)
		}
	}
}
