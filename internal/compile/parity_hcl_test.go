package compile_test

import (
	"strconv"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// inHCL returns the arguments of a composition whose blocks, other than its header, are given.
func inHCL(schema, inputs, blocks string) string {
	return `{name: app, kind: App, schema: ` + schema + `, inputs: ` + inputs + `, source_hcl: ` + strconv.Quote(blocks) + `}`
}

func configMapInHCL(id, options, data string) string {
	return `resource "` + id + `" {
		` + options + `
		template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "` + id + `" }, data = ` + data + ` }
	}
	`
}

func TestHCLIteratesOverItemsWithNulls(t *testing.T) {
	checkParity(t, inHCL(`{limit: string}`, `{}`, `resource "queues" {
		for_each = { q = [{ name = "a", limit = null }, { name = "b", limit = "1" }, { name = "c", limit = schema.spec.limit }] }
		template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "${q.name}-${coalesce(q.limit, "none")}" } }
	}`),
		outcome{objects: `{queues: [a-none, b-1, c-none]}`},
		outcome{instance: `spec: {limit: "2"}`, objects: `{queues: [a-none, b-1, c-2]}`})
}

func TestHCLTakesANullInputAsTerraformDoes(t *testing.T) {
	checkParity(t, inHCL(`{}`, `{none: {value: null}, settings: {value: {labels: null, flag: null, size: 1}}}`,
		configMapInHCL("a", "", `merge(inputs.none, inputs.settings.labels, { args = join(" ", compact(["x", inputs.none, inputs.settings.flag, inputs.settings.size])) })`)),
		outcome{objects: `{a: {args: x 1}}`})
}

// An input is inlined, and then has a type that it did not have while it was lowered.
func TestHCLReadsThePartsOfAnInputWhateverTheirTypes(t *testing.T) {
	const inputs = `{none: {value: null}, rows: {value: [[a], []]}, c: {value: {text: ab, size: 3, flag: true, none: null, names: [a, b], ports: [{port: 1}], limits: {cpu: 1}}}}`
	for source, want := range map[string]string{
		`[length(inputs.c.names), length(inputs.c.text), length(inputs.c.limits)]`:                               `[2,2,1]`,
		`[for p in inputs.c.ports : p.port + 1]`:                                                                 `[2]`,
		`[for names in inputs.rows : length(names)]`:                                                             `[1,0]`,
		`[for i, n in inputs.c.names : "${i}${n}"]`:                                                              `["0a","1b"]`,
		`[for k, v in inputs.c.limits : "${k}${v}"]`:                                                             `["cpu1"]`,
		`[inputs.c.text[*], inputs.c.ports[*].port, inputs.c.none[*]]`:                                           `[["ab"],[1],[]]`,
		`[keys(inputs.c.limits), values(inputs.c.limits), lookup(inputs.c.limits, "x", "none")]`:                 `[["cpu"],[1],"none"]`,
		`[concat(inputs.c.names, [1]), flatten(inputs.c.names), sort(inputs.c.names), distinct(inputs.c.names)]`: `[["a","b",1],["a","b"],["a","b"],["a","b"]]`,
		`[contains(inputs.c.names, "a"), inputs.c.size > 2.5, inputs.c.size == 3, inputs.c.text == 3]`:           `[true,true,true,false]`,
		`[inputs.c.flag ? inputs.c.size : 0, coalesce(inputs.c.none, inputs.c.size), try(inputs.c.other, 1)]`:    `[3,3,1]`,
		`[inputs.none == null ? 0 : length(inputs.none), inputs.c.none != null ? inputs.c.none.x : "x"]`:         `[0,"x"]`,
		`inputs.none == null ? [] : [for x in inputs.none : upper(x)]`:                                           `[]`,
	} {
		t.Run(source, func(t *testing.T) {
			checkParity(t, inHCL(`{}`, inputs, configMapInHCL("a", "", `{ k = jsonencode(`+source+`) }`)), outcome{objects: `{a: {k: '` + want + `'}}`})
		})
	}
}

func TestHCLReadsTheWholeDataOfASecretAsBase64(t *testing.T) {
	secret := func(id, data string) string {
		return `resource "` + id + `" {
			template = { apiVersion = "v1", kind = "Secret", metadata = { name = "` + id + `" }, data = ` + data + ` }
		}
		`
	}
	d := deploy(t, policy.KRO, `{allow_inline_secrets: true, extends: `+inHCL(`{first: "boolean | default=true"}`, `{}`,
		secret("a", `{ k = base64encode("one") }`)+secret("b", `{ k = base64encode("two") }`)+
			secret("copy", `a.data`)+
			secret("merged", `merge(a.data, { more = base64encode("x") })`)+
			secret("chosen", `schema.spec.first ? a.data : b.data`)+
			secret("mixed", `{ for k, v in merge(a.data, { more = base64encode("x") }) : k => base64encode("${base64decode(v)}!") }`)+
			secret("either", `{ k = base64encode("${(schema.spec.first ? a : b).data.k}.") }`))+`}`, ``)
	objects := d.reconcile(t, "").Objects
	for id, want := range map[string]string{
		"copy": `{k: b25l}`, "merged": `{k: b25l, more: eA==}`, "chosen": `{k: b25l}`, "mixed": `{k: b25lIQ==, more: eCE=}`, "either": `{k: YjI1bC4=}`,
	} {
		sketch.WantTree(t, objects[id][0]["data"], want)
	}
}

func TestHCLGuardedFieldsAreTheSameOnBothTargets(t *testing.T) {
	checkParity(t, inHCL(`{host: string, names: "[]string"}`, `{}`, `locals { data = { host = schema.spec.host } }
	`+configMapInHCL("guarded", `include_when = [schema.spec.host != null]`, `local.data`)+
		configMapInHCL("bare", ``, `local.data`)+
		configMapInHCL("sized", `include_when = [length(try(schema.spec.names, [])) > 0]`, `{ first = schema.spec.names[0] }`)),
		outcome{objects: `{bare: {}}`},
		outcome{instance: `spec: {host: h, names: [x]}`, objects: `{guarded: {host: h}, bare: {host: h}, sized: {first: x}}`})
}
