package compile_test

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestANullFieldIsLeftOutOnBothTargets(t *testing.T) {
	const composition = `
schema: {note: string, names: '[]string | default=["n"]', limits: {cpu: string}}
resources:
	a: {template: {<<ConfigMap a>>, data: {note: "${schema.spec.?note}", text: 'in ${"${HOME}"} of ${schema.metadata.name}'}}}
	b:
		template:
			apiVersion: example.com/v1
			kind: Widget
			metadata: {name: b}
			spec:
				below: ${schema.spec.?limits.cpu}
				first: ${schema.spec.names.filter(name, name == "x").first()}
				chosen: '${has(schema.spec.note) ? dyn(schema.spec.note) : null}'
				fallback: ${schema.spec.?note.orValue(dyn(null))}
				bound: ${cel.bind(spec_, schema.spec, spec_.?note)}
				fixed: {ratio: 0.5, items: [1, {note: "${schema.spec.?note}"}]}
	c: {template: {<<Widget c>>, spec: {items: '${schema.spec.names.map(name, {"name": name, "note": schema.spec.?note})}'}}}
	d: {template: {<<Widget d>>, spec: {text: '${json.marshal({"note": schema.spec.?note})}'}}}`
	checkParity(t, composition,
		outcome{objects: `{a: {text: "in ${HOME} of shop"}, b: {fixed: {ratio: 0.5, items: [1, {}]}}, c: {items: [{name: "n"}]}, d: {text: '{"note":null}'}}`},
		outcome{instance: `spec: {note: hi, names: [x], limits: {cpu: one}}`, objects: `{a: {note: hi, text: "in ${HOME} of shop"},
			b: {below: one, first: x, chosen: hi, fallback: hi, bound: hi, fixed: {ratio: 0.5, items: [1, {note: hi}]}},
			c: {items: [{name: x, note: hi}]}, d: {text: '{"note":"hi"}'}}`})
}

func TestLeavingANullOutNeedsNoFeatureGate(t *testing.T) {
	d := deploy(t, policy.KRO, `
schema: {tier: string}
resources:
	a: {template: {<<ConfigMap a>>, data: {tier: "${schema.spec.?tier}"}}}
	b: {external_ref: {<<ConfigMap>>, metadata: {selector: {matchLabels: {tier: "${schema.spec.?tier}"}}}}}`, "")
	sketch.WantTree(t, resourceOf(t, d.definition, artifact.GraphID).Desired.Get("spec", "resources").JSON(), `[
		{id: a, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: '${dyn(dyn({?"tier": schema.spec.?tier}))}'}},
		{id: b, externalRef: {apiVersion: v1, kind: ConfigMap, metadata: {selector: {matchLabels: '${dyn(dyn({?"tier": schema.spec.?tier}))}'}}}}]`)
}

func TestANullThatKROMayStillSendIsReported(t *testing.T) {
	for template, want := range map[string][]string{
		`<<ConfigMap a>>, data: "${schema.spec.?more}"`:                                               nil,
		`<<Widget a>>, spec: "${schema.spec.?more}"`:                                                  {`warning: |KRO_NULL_SENT|"a", at spec:|orValue`},
		`<<Widget a>>, spec: {m: '${dyn(schema.spec.more).merge({"k": schema.spec.?note})}'}`:         {`KRO_NULL_SENT|spec.m|"a", at spec.m`},
		`<<Widget a>>, spec: {m: '${schema.spec.more.transformMap(k, v, schema.spec.?note)}'}`:        {`KRO_NULL_SENT|spec.m|"a", at spec.m`},
		`<<ConfigMap a>>, data: {k: "${schema.spec.?note}", l: ` + strings.Repeat("x", 100_000) + `}`: {`KRO_NULL_SENT|data.k|"a", at data.k`},
	} {
		composition := `{schema: {note: string, more: "map[string]string"}, resources: {a: {template: {` + template + `}}}}`
		sketch.WantProblems(t, refusals(t, policy.KRO, composition, ""), want...)
		sketch.WantProblems(t, refusals(t, policy.Direct, composition, ""))
	}
}

func TestAnInlineSecretStaysMaskedBesideAnOptionalKey(t *testing.T) {
	d := deploy(t, policy.KRO, `{allow_inline_secrets: true, schema: {user: string},
		resources: {a: {template: {<<Secret a>>, stringData: {password: hunter2, user: "${schema.spec.?user}"}}}}}`, "")
	sketch.WantTree(t, resourceOf(t, d.definition, artifact.GraphID).SensitivePaths, `["spec.resources[0].template.stringData"]`)
}

func TestWhatTheCompilerAddsToMayBeUnset(t *testing.T) {
	for _, unset := range []string{`schema.spec.?FIELD`, `has(schema.spec.FIELD) ? schema.spec.FIELD : omit()`} {
		annotations, owners := strings.ReplaceAll(unset, "FIELD", "notes"), strings.ReplaceAll(unset, "FIELD", "owners")
		d := deploy(t, policy.KRO, `
schema: {notes: "map[string]string", owners: "[]object"}
resources:
	a: {template: {<<ConfigMap>>, metadata: {name: a, annotations: "${`+annotations+`}"}}}
	b: {after_ready: [a], owned_by: a, template: {<<ConfigMap>>, metadata: {name: b, ownerReferences: "${`+owners+`}"}}}`, "")
		sketch.WantTree(t, d.reconcile(t, "a: {metadata: {uid: u}}").Objects["b"][0]["metadata"],
			`{name: b, namespace: default, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: u}]}`)
	}
}

func TestAStatusListIsWholeOrMissing(t *testing.T) {
	checkParity(t, `
schema: {wanted: boolean}
resources:
	a: {include_when: ["${schema.spec.wanted}"], template: {<<ConfigMap a>>, data: {k: v}}}
	b: {template: {<<ConfigMap b>>, data: {k: w}}}
status: {names: ["${a.metadata.name}", "${b.metadata.name}"], objects: [{k: "${b.data.k}"}, {k: "${a.data.k}"}]}`,
		outcome{`spec: {wanted: false}`, `{b: {k: w}}`, `{}`},
		outcome{`spec: {wanted: true}`, `{a: {k: v}, b: {k: w}}`, `{names: [a, b], objects: [{k: w}, {k: v}]}`})
}
