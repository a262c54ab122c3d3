package compile_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// namedInHCL is configMapInHCL with a computed name.
func namedInHCL(id, options, name, data string) string {
	return strings.Replace(configMapInHCL(id, options, data), `name = "`+id+`"`, "name = "+name, 1)
}

func TestSnakeCaseIDsAreRenamedOnlyForKRO(t *testing.T) {
	d := deploy(t, policy.KRO, inHCL(`{names: '[]string | default=["x"]'}`, `{}`,
		namedInHCL("web_app", "", `"a"`, `{ k = "a" }`)+
			namedInHCL("webApp", `after_ready = ["web_app"]`, `"b"`, `{ k = "b${web_app.data.k}" }`)+
			namedInHCL("api_version", "", `"c"`, `{ k = join("", [for webApp2 in schema.spec.names : "${webApp2}${web_app.data.k}${webApp.data.k}"]) }`)+
			namedInHCL("per_name", `for_each = { the_name = schema.spec.names }`, `the_name`, `{ k = api_version.data.k }`)+
			`status { last = per_name[0].data.k }`), "")
	outcome := d.reconcile(t, "")
	for id, want := range map[string]string{"webApp2": "a", "webApp": "ba", "apiVersion2": "xaba", "perName": "xaba"} {
		sketch.WantTree(t, outcome.Objects[id][0]["data"], `{k: `+want+`}`)
	}
	sketch.WantTree(t, outcome.Status["last"], `xaba`)
	sketch.WantTree(t, d.children()["per_name"][0]["data"], `{k: xaba}`)
	graph := resourceOf(t, d.definition, artifact.GraphID).Desired.JSON().(map[string]any)
	if renamed := artifact.RenamedIn(graph); renamed.InGraph("web_app") != "webApp2" || renamed.AsWritten("webApp2") != "web_app" || renamed.AsWritten("webApp") != "webApp" {
		t.Errorf("the RGD says that it has renamed %v", renamed)
	}
}

func TestForEachGoesThroughAMapOrASet(t *testing.T) {
	const schema = `{names: '[]string | default=["b","a","b"]', tags: "[]string | uniqueItems=true", sizes: 'map[string]integer | default={"z":1,"m":2}', more: "map[string]string"}`
	composition := inHCL(schema, `{zones: {value: [eu, us]}, teams: {value: {red: {size: 1}}}}`, `locals {
		services = { api = { port = 80, public = true }, worker = { port = 90 } }
	}
	`+namedInHCL("set", `for_each = toset(schema.spec.names)`, `"set-${each.key}${each.value}"`, `{}`)+
		namedInHCL("tags", `for_each = schema.spec.tags`, `"tag-${each.value}"`, `{}`)+
		namedInHCL("sized", `for_each = schema.spec.sizes`, `"${each.key}-${each.value + 1}"`, `{ k = each.key }`)+
		namedInHCL("more", `for_each = schema.spec.more`, `each.value`, `{}`)+
		namedInHCL("mixed", `for_each = local.services`, `"${each.key}-${each.value.port}-${try(each.value.public, false)}"`, `{}`)+
		namedInHCL("written", `for_each = { p = ["x"], q = ["w", "v"] }`, `"${each.key}-${join("", each.value)}"`, `{}`)+
		namedInHCL("filtered", `for_each = { for k, v in schema.spec.sizes : k => { size = v } if v > 1 }`, `"big-${each.key}${each.value.size}"`, `{}`)+
		namedInHCL("switched", `for_each = length(schema.spec.names) > 1 ? toset(["on"]) : []`, `each.key`, `{}`)+
		namedInHCL("zones", `for_each = toset(inputs.zones)`, `each.key`, `{}`)+
		namedInHCL("teams", `for_each = inputs.teams`, `"${each.key}${each.value.size}"`, `{}`)+
		namedInHCL("none", `for_each = {}`, `each.value.name`, `{}`)+
		namedInHCL("chained", `for_each = sized`, `"after-${each.value.metadata.name}-${sized[each.key].data.k}"`, `{}`)+
		configMapInHCL("reader", "", `{
			byKey  = sized["z"].metadata.name
			dotted = mixed.worker.metadata.name
			pairs  = join(",", [for k, v in sized : "${k}=${v.metadata.name}"])
			keys   = join(",", keys(sized))
			values = join(",", values(sized)[*].data.k)
			count  = tostring(length(sized))
			absent = try(sized["absent"].metadata.name, "none")
		}`))
	const constant = `mixed: [api-80-true, worker-90-false], written: [p-x, q-wv], zones: [eu, us], teams: [red1], none: []`
	checkParity(t, composition,
		outcome{objects: `{` + constant + `, set: [set-aa, set-bb], tags: [], sized: [m-3, z-2], more: [], filtered: [big-m2], switched: ["on"], chained: [after-m-3-m, after-z-2-z],
			reader: {byKey: z-2, dotted: worker-90-false, pairs: "m=m-3,z=z-2", keys: "m,z", values: "m,z", count: "2", absent: none}}`},
		outcome{instance: `spec: {names: [c], tags: [t, s], sizes: {z: 0}, more: {k: v}}`, objects: `{` + constant + `, set: [set-cc], tags: [tag-s, tag-t], sized: [z-1], more: [v],
			filtered: [], switched: [], chained: [after-z-1-z],
			reader: {byKey: z-1, dotted: worker-90-false, pairs: "z=z-1", keys: z, values: z, count: "1", absent: none}}`})
}

func TestAFunctionThatCELLacksIsRefusedOnlyOnKRO(t *testing.T) {
	of := func(data string) string {
		return inHCL(`{size: "integer | default=2"}`, `{config: {value: {a: [1]}}, zones: {value: "[eu]"}}`, configMapInHCL("a", "", data))
	}
	dependent := of(`{ k = yamlencode({ size = schema.spec.size }) }`)
	sketch.WantTree(t, deploy(t, policy.Direct, dependent, "").children()["a"][0]["data"], `{k: "\"size\": 2\n"}`)
	sketch.WantProblems(t, refusals(t, policy.KRO, dependent, ""), `UNSUPPORTED_CAPABILITY|"a", at data.k|yamlencode({ size = schema.spec.size })|jsonencode()|direct|line 3`)

	// An input is the same for every instance.
	checkParity(t, of(`{ k = "${yamlencode(inputs.config)}${schema.spec.size}", zones = join("", [for z in yamldecode(inputs.zones) : sha1(z)]) }`),
		outcome{objects: `{a: {k: "\"a\":\n- 1\n2", zones: 608e01334f5575f10813efa40ce0102f2dc0a75e}}`})
	checkParity(t, inHCL(`{}`, `{zones: {value: "[us, eu]"}}`, namedInHCL("a", `for_each = toset(yamldecode(inputs.zones))`, `each.key`, `{}`)), outcome{objects: `{a: [eu, us]}`})
}

func TestAStringIsConvertedToTheTypeOfItsField(t *testing.T) {
	const fields = `{count: integer, ratio: float, flag: boolean, text: string, sizes: "map[string][]integer", free: object}`
	const given = `{count: "3", ratio: "0.5", flag: "true", text: "3", sizes: {a: ["1e2"]}, free: {k: "1"}}`
	const want = `{count: 3, ratio: 0.5, flag: true, text: "3", sizes: {a: [100]}, free: {k: "1"}}`
	widget := `resources: {a: {template: {<<Widget a>>, spec: "${schema.spec}"}}}`
	checkParity(t, `{schema: `+fields+`, `+widget+`}`, outcome{instance: `spec: ` + given, objects: `{a: ` + want + `}`})
	checkParity(t, `resources: {inner: {spec: `+given+`, composition: {name: b, kind: B, schema: `+fields+`, `+widget+`}}}`, outcome{objects: `{innerA: ` + want + `}`})
	for _, spec := range []string{`count: "1.5"`, `count: three`, `count: ""`, `ratio: Inf`, `flag: "yes"`, `count: "1e99"`} {
		sketch.WantProblems(t, refusals(t, policy.Direct, `{schema: `+fields+`}`, `spec: {`+spec+`}`), `INVALID_SPEC`)
	}
}

func TestAnAspectReachesComputedContainersOnBothTargets(t *testing.T) {
	pod := func(id, containers string) string {
		return `resource "` + id + `" {
			template = { apiVersion = "v1", kind = "Pod", metadata = { name = "` + id + `" }, spec = { containers = ` + containers + ` } }
		}
		`
	}
	composition := `{types: {Sidecar: {name: string, image: string, env: "[]object"}}, extends: ` + inHCL(`{proxy: "boolean | default=false", sidecars: "[]Sidecar", tag: string}`, `{}`, `composition {
		aspects = [
			{ override = { "podSpec.containers[*].securityContext" = { merge = { runAsNonRoot = true } } } },
			{ override = { "podSpec.containers[name=proxy].image" = { replace = schema.spec.tag }, "podSpec.containers[*].env[*].value" = { replace = "v" } } },
		]
	}
	`+pod("a", `concat([{ name = "main" }], [schema.spec.proxy ? { name = "proxy", image = "old" } : null], try(schema.spec.sidecars, []))`)+
		pod("b", `schema.spec.sidecars`)) + `}`
	const hardened = `securityContext: {runAsNonRoot: true}`
	const sidecar = `{name: log, env: [{name: A, value: v}], ` + hardened + `}`
	checkParity(t, composition,
		outcome{objects: `{a: {containers: [{name: main, ` + hardened + `}]}, b: {}}`},
		outcome{instance: `spec: {proxy: true}`, objects: `{a: {containers: [{name: main, ` + hardened + `}, {name: proxy, ` + hardened + `}]}, b: {}}`},
		outcome{instance: `spec: {proxy: true, tag: new, sidecars: [{name: log, env: [{name: A}]}]}`,
			objects: `{a: {containers: [{name: main, ` + hardened + `}, {name: proxy, image: new, ` + hardened + `}, ` + sidecar + `]}, b: {containers: [` + sidecar + `]}}`})
	if text := graphText(t, composition); strings.Contains(text, "omit(") {
		t.Errorf("the RGD needs the feature gate: %s", text)
	}
}

func TestAnAspectOnComputedContainersHidesNoKnownField(t *testing.T) {
	d := deploy(t, policy.Direct, inHCL(`{sidecars: '[]string | default=["log"]'}`, `{password: {sensitive: true}}`, `composition {
		aspects = [{ where = { id = "a" }, override = { "podSpec.containers[*].env[*].name" = { replace = "P" }, "podSpec.containers[*].tty" = { replace = true } } }]
	}
	resource "a" {
		template = { apiVersion = "v1", kind = "Pod", metadata = { name = "a" }, spec = {
			containers = concat([{ name = "main", env = [{ value = inputs.password }, { value = b.metadata.uid }] }], [for name in schema.spec.sidecars : { name = name }])
		} }
	}
	`+configMapInHCL("b", "", "{}")), "")
	sketch.WantTree(t, d.preview.Objects["a"].Objects[0]["spec"],
		`{containers: [{name: main, tty: true, env: [{name: P, value: <sensitive>}, {name: P, value: "${b.metadata.uid}"}]}, {name: log, tty: true}]}`)
}

func TestASensitiveInputIsUnreadUnlessSomethingActiveReadsIt(t *testing.T) {
	composition := inHCL(`{use: "boolean | default=false", names: "[]string | default=[]"}`,
		`{node: {sensitive: true}, reader: {sensitive: true}, branch: {sensitive: true}, item: {sensitive: true}, fixed: {sensitive: true}, live: {sensitive: true}, never: {sensitive: true}}`,
		configMapInHCL("a", `include_when = [schema.spec.use]`, `{ k = inputs.node }`)+
			configMapInHCL("b", "", `{ k = inputs.reader, other = a.metadata.name }`)+
			configMapInHCL("c", "", `{ k = schema.spec.use ? "x${inputs.branch}" : "none" }`)+
			namedInHCL("d", `for_each = toset(schema.spec.names)`, `each.key`, `{ k = "${each.key}${inputs.item}", fixed = inputs.fixed }`)+
			configMapInHCL("e", `include_when = [c.metadata.uid != ""]`, `{ k = inputs.live }`))
	for _, test := range []struct {
		target policy.Target
		use    *expr.Value
		names  string
		want   string
	}{
		{policy.Direct, nil, `[]`, "live"},
		{policy.KRO, nil, `[]`, "fixed live"},
		{policy.Direct, expr.UnknownValue(), `[]`, "live"},
		{policy.Direct, expr.Bool(true), `[x]`, "branch fixed item live node reader"},
		{policy.KRO, expr.Bool(true), `[x]`, "branch fixed item live node reader"},
	} {
		in := sketch.Instance(t, `spec: {names: `+test.names+`}`)
		in.Spec = in.Spec.With("use", test.use)
		compiled, problems := compile.Instance(capture(t, test.target, sketch.Arguments(t, composition)), in)
		needed := strings.Fields(test.want)
		sketch.WantProblems(t, compile.CheckSecrets(sketch.Must(t, compiled, problems), needed))
		sketch.WantProblems(t, compile.CheckSecrets(compiled, nil), "UNBOUND_INPUT|"+diag.Quoted(needed))
	}
}

func TestErrorsAreInHCL(t *testing.T) {
	generated := regexp.MustCompile(`CEL|dyn\(|has\(|orValue|\.\?|cel\.bind|\bstring\(|\bint\(|size\(|timestamp|transform|overload|eachKey|terraform_|no such key`)
	deployment := func(spec string) string {
		return `resource "a" {
			template = { apiVersion = "apps/v1", kind = "Deployment", metadata = { name = "a" }, spec = ` + spec + ` }
		}`
	}
	for blocks, want := range map[string]string{
		configMapInHCL("a", "", `{ k = "${upper(schema.spec.tag)}-${schema.spec.size}" }`):        `"${upper(schema.spec.tag)}-${schema.spec.size}"|"tag" is not set|try(`,
		configMapInHCL("a", "", `{ k = schema.spec.names[schema.spec.size] }`):                    `schema.spec.names[schema.spec.size]: the list has no item 2`,
		configMapInHCL("a", "", `{ k = tostring(length(slice(schema.spec.names, 0, 5))) }`):       `tostring(length(slice(schema.spec.names, 0, 5))): the start and the end`,
		configMapInHCL("a", "", `{ k = cidrhost(schema.metadata.name, 1) }`):                      `cidrhost(schema.metadata.name, 1): cidrhost(): "shop" is not a prefix`,
		configMapInHCL("a", "", `{ k = upper(inputs.config.list) }`):                              `upper(inputs.config.list): a value has the wrong type`,
		configMapInHCL("a", "", `{ for n in schema.spec.names : n => length(n) }`):                `{ for n in schema.spec.names : n => length(n) } does not fit|map(number)|tostring()`,
		deployment(`{ replicas = lower(schema.metadata.name) }`):                                  `lower(schema.metadata.name) does not fit|tonumber()`,
		deployment(`{ paused = [for n in schema.spec.names : n] }`):                               `[for n in schema.spec.names : n] does not fit|list(string)`,
		configMapInHCL("a", `for_each = toset(schema.spec.names)`, `{ k = each.key }`):            `does not use each.key or each.value`,
		namedInHCL("a", `for_each = schema.spec.names`, `each.key`, `{}`):                         `this is a list|toset(LIST)`,
		namedInHCL("a", `for_each = ["x"]`, `each.key`, `{}`):                                     `this is a list|toset(LIST)`,
		namedInHCL("a", `for_each = toset([1])`, `each.key`, `{}`):                                `is a number|tostring()`,
		namedInHCL("a", `for_each = { x = 1 }`, `each.name`, `{}`):                                `no attribute "name"`,
		namedInHCL("a", `for_each = a`, `each.key`, `{}`):                                         `line 2`,
		namedInHCL("a", "for_each = { x = 1 }\nready_when = [each.value == 1]", `each.key`, `{}`): `ready_when cannot read each.value`,
		configMapInHCL("a", "", `{ k = each.key }`):                                               `resource with for_each`,
		`status { length = length(inputs.password) }`:                                             `SENSITIVE_VALUE|can()`,
	} {
		c, problems := sketch.Capture(sketch.Arguments(t, inHCL(`{tag: string, size: "integer | default=2", names: '[]string | default=["a"]'}`,
			`{config: {value: {list: [1]}}, password: {sensitive: true}}`, blocks)))
		if c != nil {
			compiled, faults := compile.Instance(c, sketch.Instance(t, ""))
			_, problems = preview.Of(sketch.Must(t, compiled, faults))
		}
		text := ""
		if problems.HasErrors() {
			text = problems.Err().Error()
		}
		if slices.ContainsFunc(strings.Split(want, "|"), func(part string) bool { return !strings.Contains(text, part) }) || generated.MatchString(text) {
			t.Errorf("%s\n  gives %s\n  want %s, and no CEL", blocks, text, want)
		}
	}
}
