package compile_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestTheObjectsOfForEachAreAMapEverywhere(t *testing.T) {
	composition := inHCL(`{use: "boolean | default=true", shard: "integer | default=1", shards: 'map[string]string | default={"1":"x","2":"z"}'}`,
		`{none: {value: null}, mixed: {value: [10, "9"]}}`,
		namedInHCL("svc", `for_each = schema.spec.shards`, `"s-${each.key}"`, `{}`)+
			namedInHCL("chosen", `for_each = schema.spec.use ? svc : {}`, `"c-${each.key}-${each.value.metadata.name}"`, `{}`)+
			namedInHCL("looped", `for_each = { for k, v in (true ? svc : null) : k => v if schema.spec.use }`, `"l-${each.key}"`, `{}`)+
			namedInHCL("none", `for_each = inputs.none`, `each.key`, `{}`)+
			namedInHCL("mixed", `for_each = toset(inputs.mixed)`, `"m-${each.key}"`, `{}`)+
			configMapInHCL("reader", "", `{
				constant = svc[1].metadata.name
				computed = svc[schema.spec.shard].metadata.name
				nested   = jsonencode([for group in [svc] : [for k, v in group : k] if schema.spec.shard > 0])
				splat    = join(",", svc[*].metadata.name)
			}`))
	const always = `svc: [s-1, s-2], none: [], mixed: [m-10, m-9], reader: {constant: s-1, computed: s-1, nested: '[["1","2"]]', splat: "s-1,s-2"}`
	checkParity(t, composition,
		outcome{objects: `{` + always + `, chosen: [c-1-s-1, c-2-s-2], looped: [l-1, l-2]}`},
		outcome{instance: `spec: {use: false}`, objects: `{` + always + `, chosen: [], looped: []}`})
}

func TestForEachTakesAMapWithSecretValues(t *testing.T) {
	of := func(blocks string) string {
		return inHCL(`{use: "boolean | default=true", names: '[]string | default=["a"]'}`, `{password: {sensitive: true}}`, `resource "source" {
			external_ref = { apiVersion = "v1", kind = "Secret", metadata = { name = "source" } }
		}
		`+blocks)
	}
	const passwords = `{ for name in schema.spec.names : name => inputs.password }`
	for _, target := range []policy.Target{policy.Direct, policy.KRO} {
		d := deploy(t, target, of(namedInHCL("a", `for_each = schema.spec.use ? `+passwords+` : {}`, `each.key`, `{ k = each.value }`)+
			namedInHCL("copies", `for_each = source.data`, `"copy-${each.key}"`, `{ k = each.value }`)), "")
		sketch.WantTree(t, d.preview.Objects["a"].Objects[0]["data"], `{k: <sensitive>}`)
		sketch.WantTree(t, d.preview.Objects["copies"].Objects[0]["data"], `{k: <sensitive>}`)
	}
	for _, blocks := range []string{
		namedInHCL("a", `for_each = `+passwords, `each.value`, `{}`),
		namedInHCL("a", `for_each = source.data`, `each.value`, `{}`),
		namedInHCL("a", `for_each = { for name in schema.spec.names : name => 1 if name == inputs.password }`, `each.key`, `{}`),
		namedInHCL("a", `for_each = jsondecode(inputs.password)`, `each.key`, `{}`),
	} {
		if _, problems := sketch.Capture(sketch.Arguments(t, of(blocks))); !problems.Has("SENSITIVE_VALUE") {
			t.Errorf("%s gives %v, and discloses a secret", blocks, problems)
		}
	}
}

func TestAnAspectTakesANullFieldOfAComputedItemForAbsent(t *testing.T) {
	checkParity(t, inHCL(`{use: "boolean | default=true"}`, `{side: {value: [{name: side, ports: null, env: null, securityContext: null, resources: null, tty: null}]}}`, `composition {
		aspects = [{ override = {
			"podSpec.containers[*].securityContext"      = { merge = { runAsNonRoot = true } }
			"podSpec.containers[*].env"                  = { append = [{ name = "A" }] }
			"podSpec.containers[*].resources.limits.cpu" = { replace = "1" }
			"podSpec.containers[*].ports[*].protocol"    = { replace = "TCP" }
		} }]
	}
	resource "a" {
		template = { apiVersion = "v1", kind = "Pod", metadata = { name = "a" }, spec = { containers = concat([], schema.spec.use ? inputs.side : []) } }
	}`), outcome{objects: `{a: {containers: [{name: side, securityContext: {runAsNonRoot: true}, env: [{name: A}], resources: {limits: {cpu: "1"}}}]}}`})
}
