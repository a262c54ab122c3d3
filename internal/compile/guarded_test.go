package compile_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const guardedSchema = `{extra: "boolean | default=false", other: "boolean | default=false", names: '[]string | default=[]'}`

func guardedInHCL(value string) string {
	return inHCL(guardedSchema, `{}`, configMapInHCL("extra", `include_when = [schema.spec.extra]`, `{ k = "${schema.metadata.name}!" }`)+
		configMapInHCL("app", "", `{ v = `+value+` }`)+configMapInHCL("last", "", `{ v = app.metadata.name }`))
}

func TestAGuardedReferenceInHCLGivesTerraformsResult(t *testing.T) {
	const on, off = `{extra: {k: shop!}, last: {v: app}, app: {v: %}}`, `{last: {v: app}, app: {v: %}}`
	for value, want := range map[string][2]string{
		`jsonencode(schema.spec.extra ? [{ name = extra.metadata.name }] : [])`:  {`'[{"name":"extra"}]'`, `'[]'`},
		`!schema.spec.extra ? "none" : "${extra.metadata.name}/${extra.data.k}"`: {`extra/shop!`, `none`},
		`try(extra.metadata.name, "none")`:                                       {`extra`, `none`},
		`tostring(can(extra.data.k))`:                                            {`"true"`, `"false"`},
		`schema.spec.extra == true ? extra.data.k : "none"`:                      {`shop!`, `none`},
		`join(",", [for n in schema.spec.names : extra.metadata.name])`:          {`""`, `""`},
	} {
		t.Run(value, func(t *testing.T) {
			checkParity(t, guardedInHCL(value),
				outcome{instance: `spec: {extra: true}`, objects: strings.Replace(on, "%", want[0], 1)},
				outcome{objects: strings.Replace(off, "%", want[1], 1)})
		})
	}
}

func TestAGuardedReferenceThatIsReadStillSwitchesItsNodeOff(t *testing.T) {
	checkParity(t, guardedInHCL(`schema.spec.other ? extra.metadata.name : "none"`),
		outcome{instance: `spec: {other: true}`, objects: `{}`},
		outcome{objects: `{app: {v: none}, last: {v: app}}`})
	if entry := deploy(t, policy.Direct, guardedInHCL(`schema.spec.other ? extra.metadata.name : "none"`), `spec: {other: UNKNOWN}`).preview.Objects["app"]; !entry.Unknown {
		t.Errorf("behind an unknown guard, got %+v", entry)
	}
}

func TestAGuardedReferenceThatCannotBeKeptGetsAWarning(t *testing.T) {
	inCEL := func(options, value string) string {
		return `{schema: ` + guardedSchema + `, resources: {extra: {include_when: ["${schema.spec.extra}"], template: {<<ConfigMap extra>>}},
			app: {template: {<<ConfigMap app>>, data: {v: ` + strconv.Quote(value) + `}}, ` + options + `}}}`
	}
	const guarded = `${schema.spec.extra ? extra.metadata.name : "none"}`
	live := guardedInHCL(`schema.spec.extra ? extra.metadata.uid : "none"`)
	for name, test := range map[string]struct {
		target          policy.Target
		composition     string
		inactive, warns bool
	}{
		"CEL":                 {policy.Direct, inCEL("", guarded), true, true},
		"CEL on kro":          {policy.KRO, inCEL("", guarded), true, true},
		"CEL that says so":    {policy.Direct, inCEL(`include_when: ["${schema.spec.extra}"]`, guarded), true, false},
		"no guard":            {policy.Direct, inCEL("", "${extra.metadata.name}"), true, false},
		"a live field":        {policy.Direct, live, false, false},
		"a live field on kro": {policy.KRO, live, true, true},
	} {
		inactive := deploy(t, test.target, test.composition, "").preview.Objects["app"].Inactive
		warns := refusals(t, test.target, test.composition, "").Has(diag.InactiveByReference)
		if inactive != test.inactive || warns != test.warns || refusals(t, test.target, test.composition, "spec: {extra: true}").Has(diag.InactiveByReference) {
			t.Errorf("%s: inactive is %t, and warns %t", name, inactive, warns)
		}
	}
}

func TestAGuardHoldsForANodeThatLiveDataSwitchesOff(t *testing.T) {
	composition := inHCL(`{}`, `{}`, `resource "flags" {
		external_ref = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "flags" } }
	}
	`+configMapInHCL("extra", `include_when = [flags.data.extra == "y"]`, `{}`)+configMapInHCL("app", "", `{ v = flags.data.extra == "y" ? extra.metadata.name : "none" }`))
	for _, target := range []policy.Target{policy.Direct, policy.KRO} {
		if entry := deploy(t, target, composition, "").preview.Objects["app"]; entry.Undecided != "" {
			t.Errorf("on %s, it depends on %s", target, entry.Undecided)
		}
	}
}

func TestMapsAreGoneThroughByKeyOnBothTargets(t *testing.T) {
	const instance = `spec: {env: {f: "6", c: "3", a: "1", e: "5", b: "2", d: "4", h: "8", g: "7", j: "0", i: "9"}, groups: [{f: "", c: "", a: "", e: "", b: "", d: "", h: "", g: "", j: "", i: ""}]}`
	for source, want := range map[string]string{
		`schema.spec.env.map(k, k).join("")`:                               `abcdefghij`,
		`schema.spec.env.filter(k, k != "a").join("")`:                     `bcdefghij`,
		`schema.spec.env.transformList(k, v, v).join("")`:                  `"1234567890"`,
		`schema.spec.env.transformList(k, v, v != "1", k).join("")`:        `bcdefghij`,
		`schema.spec.?env.orValue({}).merge({"k": ""}).map(k, k).join("")`: `abcdefghijk`,
		`cel.bind(m, schema.spec.env, m.map(k, m[k])).join("")`:            `"1234567890"`,
		`schema.spec.groups.map(g, g.map(k, k).join("")).join("")`:         `abcdefghij`,
		`keys.map(o, o.metadata.name).join("")`:                            `abcdefghij`,
	} {
		t.Run(source, func(t *testing.T) {
			composition := `{schema: {env: "map[string]string", groups: "[]map[string]string"}, resources: {
				keys: {for_each: [{k: "${schema.spec.env.map(k, k)}"}], template: {<<ConfigMap ${k}>>}},
				a: {template: {<<ConfigMap out>>, data: {v: ` + strconv.Quote("${"+source+"}") + `}}}}}`
			checkParity(t, composition, outcome{instance: instance, objects: `{keys: [a, b, c, d, e, f, g, h, i, j], a: {v: ` + want + `}}`})
		})
	}
}

// A changed RGD would be a change in the plan of a configuration that was right before.
func TestALoopWhoseOrderCannotShowIsLeftAlone(t *testing.T) {
	for _, source := range []string{
		`m.map(k, k).sort()`, `m.filter(k, k != "a").map(k, k + "!").sort()`, `size(m.filter(k, m[k] == ""))`, `"a" in m.map(k, m[k])`,
		`m.map(k, {"name": k}).sortBy(e, e.name)`, `m.transformMap(k, v, v)`, `list.map(x, x)`, `m.map(k, k).sort().map(k, m[k])`,
	} {
		parsed, err := expr.Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := expr.Computed(parsed).WithSortedKeys(func(r expr.Reference) bool { return r.String() == "m" }); !got.Expression.Equal(parsed) {
			t.Errorf("%s became %s", source, got.Expression)
		}
	}
}

func TestASecretsDataCanBeCopied(t *testing.T) {
	composition := func(kind, field, value string) string {
		return `{allow_inline_secrets: true, resources: {source: {template: {<<Secret source>>, data: {host: ZGI=}}},
			copy: {template: {<<` + kind + ` copy>>, ` + field + `: ` + value + `}}}}`
	}
	for _, data := range []string{
		`{host: "${source.data.host}"}`, `{host: "${source.data.?host}"}`, `{host: '${bytes("db")}'}`,
		`"${source.data}"`, `'${{"host": source.data.host}}'`, `"${source.data.transformMap(k, v, v)}"`,
	} {
		t.Run(data, func(t *testing.T) {
			d := deploy(t, policy.KRO, composition("Secret", "data", data), "")
			sketch.WantTree(t, d.reconcile(t, "").Objects["copy"][0]["data"], `{host: ZGI=}`)
		})
	}
	for arguments, want := range map[string]string{
		composition("Secret", "data", `{host: "${base64.decode(string(source.data.host))}"}`):               "error|EXPRESSION_TYPE|${source.data.host}",
		composition("Secret", "stringData", `{host: "${string(base64.decode(string(source.data.host)))}"}`): "warning|DECODED_TWICE|string(source.data.host)",
		composition("Widget", "spec", `{host: "${source.data.host}"}`):                                      "error|EXPRESSION_TYPE|${base64.encode(source.data.host)}",
	} {
		_, problems := sketch.Capture(sketch.Arguments(t, arguments))
		sketch.WantProblems(t, problems, want)
	}
	_, problems := sketch.Capture(sketch.Arguments(t, composition("Secret", "stringData", `{host: "${string(base64.decode(string(dyn(source.data.host))))}"}`)))
	sketch.WantProblems(t, problems)
}
