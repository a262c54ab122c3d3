package compile_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const (
	partialSchema = `{image: "string | default=web:1", fast: "boolean | default=true", host: string, sidecars: '[]string | default=["log"]',
		notes: 'map[string]string | default={"b":"2","a":"1"}', tags: '[]string | uniqueItems=true default=["x"]'}`
	partialInputs = `{password: {sensitive: true}, zone: {value: eu}}`
	partialNodes  = `svc: {template: {<<Service svc>>, spec: {ports: [{port: 80}]}}},
		pair: {for_each: [{side: [l, r]}], template: {<<Service ${side}>>, spec: {ports: [{port: 80}]}}}`
)

// withCEL and withHCL return a composition whose node out has the expression as spec.value.
func withCEL(source string) string {
	return `{schema: ` + partialSchema + `, inputs: ` + partialInputs + `, resources: {` + partialNodes +
		`, out: {template: {<<Widget out>>, spec: {value: ` + strconv.Quote("${"+source+"}") + `}}}}}`
}

func withHCL(source string) string {
	return `{name: app, kind: App, schema: ` + partialSchema + `, inputs: ` + partialInputs + `, resources: {` + partialNodes + `}, source_hcl: ` + strconv.Quote(`
locals {
  ip   = svc.spec.clusterIP
  loud = upper("${schema.spec.image}@${local.ip}")
}
resource "out" {
  template = { apiVersion = "example.com/v1", kind = "Widget", metadata = { name = "out" }, spec = { value = `+source+` } }
}`) + `}`
}

func previewedValue(t sketch.T, composition, instance string) any {
	t.Helper()
	value, _ := expr.Keys("spec", "value").Get(deploy(t, policy.Direct, composition, instance).preview.Objects["out"].Objects[0])
	return value
}

func TestOnlyTheLiveLeafOfCELStaysAnExpression(t *testing.T) {
	for source, want := range map[string]string{
		`[{"image": schema.spec.image, "ip": svc.spec.clusterIP}] + schema.spec.sidecars.map(s, {"image": s})`: `[{image: "web:1", ip: "${svc.spec.clusterIP}"}, {image: log}]`,
		`schema.spec.notes.merge({"a": svc.spec.clusterIP})`:                                                   `{a: "${svc.spec.clusterIP}", b: "2"}`,
		`schema.spec.notes.transformList(k, v, k + "=" + v + "@" + svc.spec.clusterIP)`:                        `["a=1@${svc.spec.clusterIP}", "b=2@${svc.spec.clusterIP}"]`,
		`schema.spec.fast ? schema.spec.image : svc.spec.clusterIP`:                                            `"web:1"`,
		`schema.spec.?host.orValue(svc.spec.clusterIP)`:                                                        `"${svc.spec.clusterIP}"`,
		`{?"host": schema.spec.?host, "ip": svc.spec.clusterIP, "gone": omit()}`:                               `{ip: "${svc.spec.clusterIP}"}`,
		`cel.bind(s, svc.spec, [s.ports[0].port, has(s.clusterIP)])`:                                           `[80, "${has(svc.spec.clusterIP)}"]`,
		`(pair + [svc]).map(s, s.metadata.name + "=" + s.spec.clusterIP)`:                                      `["l=${pair[0].spec.clusterIP}", "r=${pair[1].spec.clusterIP}", "svc=${svc.spec.clusterIP}"]`,
		`json.marshal({"image": schema.spec.image, "ip": svc.spec.clusterIP})`:                                 `'${json.marshal({"image": "web:1", "ip": svc.spec.clusterIP})}'`,
		`svc.spec.clusterIPs.map(schema_, schema_ + schema.spec.image)`:                                        `'${svc.spec.clusterIPs.map(schema_, schema_ + "web:1")}'`,
		`schema.spec.sidecars.filter(s, s != svc.spec.clusterIP)`:                                              `'${["log"].filter(s, s != svc.spec.clusterIP)}'`,
		`svc.spec.ports + [dyn({"port": svc.spec.ports[0].nodePort})]`:                                         `'${svc.spec.ports + [{"port": svc.spec.ports[0].nodePort}]}'`,
		`[schema.spec.image, "p:" + inputs.password] + [svc.spec.clusterIP]`:                                   `["web:1", <sensitive>, "${svc.spec.clusterIP}"]`,
	} {
		t.Run(source, func(t *testing.T) { sketch.WantTree(t, previewedValue(t, withCEL(source), ""), want) })
	}
}

func TestOnlyTheLiveLeafOfHCLStaysAnExpressionAsItWasWritten(t *testing.T) {
	for source, want := range map[string]string{
		`concat([{ image = schema.spec.image, env = [{ value = local.ip }] }], [for s in schema.spec.sidecars : { image = s }])`: `[{image: "web:1", env: [{value: "${svc.spec.clusterIP}"}]}, {image: log}]`,
		`concat([for s in schema.spec.sidecars : { image = s }], [{ ip = local.ip, host = schema.spec.host }])`:                  `[{image: log}, {ip: "${svc.spec.clusterIP}"}]`,
		`merge(schema.spec.notes, { ip = svc.spec.clusterIP })`:                                                                  `{a: "1", b: "2", ip: "${svc.spec.clusterIP}"}`,
		`{ for k, v in schema.spec.notes : upper(k) => "${v}:${svc.spec.ports[0].nodePort}" }`:                                   `{A: "1:${svc.spec.ports[0].nodePort}", B: "2:${svc.spec.ports[0].nodePort}"}`,
		`flatten([for s in pair : [s.metadata.name, s.spec.clusterIP]])`:                                                         `[l, "${pair[0].spec.clusterIP}", r, "${pair[1].spec.clusterIP}"]`,
		`concat([{ image = schema.spec.image }], [{ ip = svc.spec.clusterIP }])`:                                                 `[{image: "web:1"}, {ip: "${svc.spec.clusterIP}"}]`,
		`"${schema.spec.image}@${svc.spec.clusterIP}"`:                                                                           `"web:1@${svc.spec.clusterIP}"`,
		`jsonencode([schema.spec.image, svc.spec.clusterIP])`:                                                                    `'${jsonencode(["web:1", svc.spec.clusterIP])}'`,
		`concat([schema.spec.image], [inputs.password])`:                                                                         `["web:1", <sensitive>]`,
		`try(schema.spec.host, local.ip)`:                                                                                        `"${svc.spec.clusterIP}"`,
		`try(svc.status.loadBalancer.ingress[0].ip, "none")`:                                                                     `'${try(svc.status.loadBalancer.ingress[0].ip, "none")}'`,
		`"http://${svc.spec.ports[0].nodePort + 1}/"`:                                                                            `"http://${svc.spec.ports[0].nodePort + 1}/"`,
		`lower(local.loud)`:                       `'${lower(upper("${"web:1"}@${svc.spec.clusterIP}"))}'`,
		`local.ip == "None" ? inputs.zone : null`: `'${svc.spec.clusterIP == "None" ? "eu" : null}'`,
		`[for ip in svc.spec.clusterIPs : "${ip}/${inputs.zone}" if ip != schema.spec.image]`: `'${[for ip in svc.spec.clusterIPs : "${ip}/${"eu"}" if ip != "web:1"]}'`,
		"jsonencode({\n  # why\n  image = schema.spec.image\n  ip    = local.ip\n})":          `'${jsonencode({ image = "web:1", ip = svc.spec.clusterIP })}'`,
		`join(",", [for s in schema.spec.sidecars : "${s}${local.ip}"])`:                      `'${join(",", [for s in ["log"] : "${s}${svc.spec.clusterIP}"])}'`,
	} {
		t.Run(source, func(t *testing.T) { sketch.WantTree(t, previewedValue(t, withHCL(source), ""), want) })
	}
}

func TestANestedExpressionKeepsItsSpellingAndItsGuard(t *testing.T) {
	inner := inHCL(`{text: string, extra: boolean}`, `{}`, configMapInHCL("base", "", `{}`)+configMapInHCL("extra", `include_when = [schema.spec.extra]`, `{}`)+
		configMapInHCL("app", "", `{ k = upper("${schema.spec.text}${base.metadata.uid}"), name = schema.spec.extra ? extra.metadata.name : "none" }`))
	composition := `{schema: {word: "string | default=a", more: "boolean | default=false"},
		resources: {part: {spec: {text: "${schema.spec.word}", extra: "${schema.spec.more}"}, composition: ` + inner + `}}}`
	for _, target := range []policy.Target{policy.Direct, policy.KRO} {
		objects := deploy(t, target, composition, "").preview.Objects["partApp"].Objects
		if len(objects) != 1 {
			t.Fatalf("on %s, got %v", target, objects)
		}
		sketch.WantTree(t, objects[0]["data"], `{k: '${upper("${"a"}${partBase.metadata.uid}")}', name: none}`)
	}
}

func TestAnItemOfForEachShowsItsKnownPart(t *testing.T) {
	d := deploy(t, policy.Direct, `resources:
	svc: {template: {<<Service svc>>}}
	rows: {for_each: [{row: '${["a"].map(n, {"name": n, "url": n + "@" + svc.spec.clusterIP})}'}], template: {<<ConfigMap ${row.name}>>, data: {url: "${row.url}"}}}`, "")
	sketch.WantTree(t, d.preview.Objects["rows"].Objects, `[{<<ConfigMap>>, metadata: {name: a, namespace: default}, data: {url: "a@${svc.spec.clusterIP}"}}]`)
}

func TestAnUnknownValueThatAPartialResultWouldQuoteMakesItUnknown(t *testing.T) {
	composition := `{schema: {rows: "[]Row"}, types: {Row: {a: string, b: string}}, resources: {svc: {template: {<<Service svc>>}},
		out: {template: {<<Widget out>>, spec: {value: "${schema.spec.rows.filter(r, r.a == svc.spec.clusterIP).map(r, r.a)}"}}}}}`
	if entry := deploy(t, policy.Direct, composition, `spec: {rows: [{a: x, b: UNKNOWN}]}`).preview.Objects["out"]; !entry.Unknown {
		t.Errorf("got %s", entry.JSON())
	}
}

func TestTheFirstReleasesPreviewCanStillBeComputed(t *testing.T) {
	const source = `[schema.spec.image] + [svc.spec.clusterIP]`
	earlier, problems := preview.OfFirstRelease(deploy(t, policy.Direct, withCEL(source), "").instance)
	sketch.WantTree(t, sketch.Must(t, earlier, problems).Objects["out"].Objects[0]["spec"], `{value: "${`+source+`}"}`)
}

// partialHCL draws an expression of a type: text, list (of texts), map (of texts) or test.
func partialHCL(t *rapid.T, kind string, depth int) string {
	forms := map[string][]string{
		"text": {`schema.spec.image`, `svc.spec.clusterIP`, `"k"`, `svc.metadata.name`, `"${<text>}-${<text>}"`, `upper(<text>)`, `(<test> ? <text> : <text>)`,
			`join("+", <list>)`, `lookup(<map>, "a", <text>)`, `try(schema.spec.host, <text>)`, `tostring(length(<list>))`, `concat([<text>], <list>)[0]`},
		"list": {`schema.spec.sidecars`, `svc.spec.clusterIPs`, `[for s in pair : s.spec.clusterIP]`, `schema.spec.tags`, `[<text>, <text>]`, `concat(<list>, <list>)`,
			`[for x in <list> : "${x}.${<text>}"]`, `[for x in <list> : x if x != <text>]`, `values(<map>)`, `keys(<map>)`, `flatten([<list>, [<text>]])`, `(<test> ? <list> : <list>)`},
		"map": {`schema.spec.notes`, `{ a = svc.spec.clusterIP }`, `{ c = "3" }`, `{ a = schema.spec.image }`, `{ a = <text>, d = <text> }`, `merge(<map>, <map>)`,
			`{ for k, v in <map> : "${k}x" => "${v}${<text>}" }`, `{ for i, x in <list> : "k${i}" => x }`},
		"test": {`schema.spec.fast`, `!schema.spec.fast`, `svc.spec.clusterIP == "ip"`, `can(svc.spec.clusterIP)`, `(<test> && <test>)`, `(<test> || <test>)`, `contains(<list>, <text>)`},
	}[kind]
	if depth == 0 {
		forms = forms[:4]
	}
	return regexp.MustCompile(`<(text|list|map|test)>`).ReplaceAllStringFunc(rapid.SampledFrom(forms).Draw(t, kind), func(hole string) string {
		return partialHCL(t, strings.Trim(hole, "<>"), depth-1)
	})
}

// agrees reports whether each known part of a preview is in the value.
func agrees(previewed, value any) bool {
	switch previewed := previewed.(type) {
	case expr.Symbolic:
		known, _, _ := strings.Cut(previewed.Text, "${")
		return strings.HasPrefix(fmt.Sprint(value), known)
	case []any:
		list, isList := value.([]any)
		for i := range min(len(list), len(previewed)) {
			isList = isList && agrees(previewed[i], list[i])
		}
		return isList && len(list) == len(previewed)
	case map[string]any:
		object, isObject := value.(map[string]any)
		for key, field := range previewed {
			isObject = isObject && agrees(field, object[key])
		}
		return isObject && len(object) == len(previewed)
	default:
		return previewed == value
	}
}

// KRO's own runtime gives the objects.
func TestAPartialPreviewIsTrueAndShowsEachChange(t *testing.T) {
	const live = `{svc: {spec: {clusterIP: ip, clusterIPs: [ip, ip6]}}, pair: {spec: {clusterIP: other}}}`
	rapid.Check(t, func(t *rapid.T) {
		source := partialHCL(t, rapid.SampledFrom([]string{"text", "list", "map"}).Draw(t, "kind"), 3)
		c := capture(t, policy.KRO, sketch.Arguments(t, withHCL(source)).With("inputs", nil))
		edit := rapid.SampledFrom([]string{`image: new`, `fast: false`, `sidecars: [a, b]`, `notes: {a: z}`, `host: h`}).Draw(t, "edit")
		var shown, made []string
		for _, instance := range []string{"", "spec: {" + edit + "}"} {
			d := deployCaptured(t, c, sketch.Instance(t, instance))
			previewed, value := d.preview.Objects["out"].Objects[0]["spec"], d.reconcile(t, live).Objects["out"][0]["spec"]
			if !agrees(previewed, value) {
				t.Fatalf("%s with %q\npreview: %v\nKRO: %v", source, instance, previewed, value)
			}
			shown, made = append(shown, fmt.Sprint(previewed)), append(made, fmt.Sprint(value))
		}
		if shown[0] == shown[1] && made[0] != made[1] {
			t.Fatalf("%s hides %s: %s", source, edit, shown[0])
		}
	})
}
