package plan_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const specified = `
types: {Port: {number: "integer | required=true", protocol: "string | default=TCP"}}
inputs: {password: {sensitive: true}}
schema:
	image: string | required=true
	replicas: integer | default=2 minimum=0
	tier: string | enum="gold,silver"
	even: integer | validation="self % 2 == 0"
	tags: "[]string | uniqueItems=true"
	ports: "[]Port"
	byName: map[string]Port
	cache: {size: "integer | default=1"}
	free: object`

func TestSpecsGetTheirDefaults(t *testing.T) {
	p := sketch.Plan(t, specified, `spec: {image: a, replicas: null, ports: [{number: 1}], byName: {x: {number: 2}}, free: {any: [1]}}`)
	sketch.WantTree(t, p.Object().JSON(), `{apiVersion: kro.run/v1alpha1, kind: App, metadata: {name: shop, namespace: default, labels: {}, annotations: {}},
		spec: {image: a, replicas: 2, cache: {size: 1}, ports: [{number: 1, protocol: TCP}], byName: {x: {number: 2, protocol: TCP}}, free: {any: [1]}}}`)
}

func TestFaultyInstances(t *testing.T) {
	c := sketch.Composition(t, specified)
	const fine = "spec: {image: a}, "
	for instance, want := range map[string][]string{
		``:                                    {`INVALID_SPEC|spec.image|At spec.`},
		`spec: {image: a, replica: 1}`:        {`INVALID_SPEC|"replica"|At spec.replica.|Did you mean "replicas"?`},
		`spec: {image: 1, replicas: -1}`:      {`INVALID_SPEC|At spec.image.|string`, `At spec.replicas.|greater than or equal to 0`},
		`spec: {image: a, replicas: two}`:     {`INVALID_SPEC|integer|At spec.replicas.`},
		`spec: {image: a, tier: bronze}`:      {`At spec.tier.|"gold"`},
		`spec: {image: a, even: 3}`:           {`At spec.even.`},
		`spec: {image: a, tags: [x, x]}`:      {`Duplicate|At spec.tags.1.`},
		`spec: {image: a, ports: [{}]}`:       {`INVALID_SPEC|spec.ports[0].number|At spec.ports.0.`},
		`spec: {image: a, byName: {x: {}}}`:   {`At spec.byName.x.`},
		`spec: {image: UNKNOWN, replicas: x}`: {`At spec.replicas.`},

		`spec: UNKNOWN`: nil,
		`spec: {image: UNKNOWN, tier: UNKNOWN, even: UNKNOWN, ports: [UNKNOWN], byName: {x: UNKNOWN}, tags: [UNKNOWN, UNKNOWN]}`: nil,
		fine + `name: UNKNOWN, namespace: UNKNOWN, labels: {a: UNKNOWN}, annotations: UNKNOWN`:                                   nil,
		fine + `secret_versions: {password: UNKNOWN}`:                                                                            nil,

		fine + `name: My_Shop`:                  {`INVALID_INSTANCE|At name.`},
		fine + `namespace: a.b`:                 {`At namespace.`},
		fine + `labels: {a: "b c"}`:             {`INVALID_INSTANCE|At labels.a.`},
		fine + `annotations: {typekro.io/x: a}`: {`reserved`},
		fine + `secret_versions: {pasword: 1}`:  {`Did you mean "password"?`},
	} {
		t.Run(instance, func(t *testing.T) {
			p, problems := c.Plan(sketch.Instance(t, "{"+instance+"}"))
			if sketch.WantProblems(t, problems, want...); want == nil && (p == nil || p.Known()) {
				t.Error("a plan with an unknown value has digests")
			}
		})
	}
}

func TestClusterScopedInstanceHasNoNamespace(t *testing.T) {
	c := sketch.Composition(t, "scope: Cluster")
	if p, _ := c.Plan(sketch.Instance(t, "")); p.Instance.Namespace != nil {
		t.Error("it has one")
	}
	_, problems := c.Plan(sketch.Instance(t, "namespace: shop"))
	sketch.WantProblems(t, problems, "cluster-scoped|At namespace.")
}

func TestACompositionWithoutARevisionIsOnlyForPreviews(t *testing.T) {
	p := sketch.Plan(t, "revision: null", "")
	identity := p.Composition
	if identity.Stability != "preview-unstable" || identity.DiagnosticSourceDigest == "" || identity.Revision.Value != "" || !p.Known() {
		t.Errorf("identity: %+v", identity)
	}
	if d := p.Durability; d.CacheEligible || d.ProvenanceEligible || !d.Reasons.Has(diag.UnstableIdentity) {
		t.Errorf("durability: %+v", d)
	}
	sketch.WantProblems(t, sketch.Composition(t, "revision: null").RequireRevision(), "error: |UNSTABLE_IDENTITY|At name.")
	sketch.WantProblems(t, sketch.Composition(t, "").RequireRevision())
}

func TestOnlyActiveNodesRequireCapabilities(t *testing.T) {
	const composition = `{schema: {all: "boolean | default=false"}, inputs: {p: {sensitive: true}}, resources: {
		a: {include_when: ["${schema.spec.all}"], template: {<<Service a>>}},
		b: {template: {<<ConfigMap b>>, data: {ip: "${a.spec.clusterIP}"}}},
		c: {after_ready: [a], include_when: ["${true}"], template: {<<ConfigMap c>>}},
		h: {include_when: ["${schema.spec.all}"], hook: {command: [x]}}}}`
	const always = `{id: typekro.sensitive-input, version: 1, detail: p}`
	const conditional = `{id: typekro.conditional-edge, version: 1, node: c, detail: a}`
	const all = `[` + always + `, {id: typekro.live-reference, version: 1, node: b, detail: a.spec.clusterIP}, {id: typekro.hook, version: 1, node: h},
		{id: typekro.ready-edge, version: 1, node: c, detail: a}, ` + conditional + `]`
	sketch.WantTree(t, sketch.Composition(t, composition).Capabilities, all)
	sketch.WantTree(t, sketch.Plan(t, composition, "spec: {all: true}").RequiredCapabilities, all)
	sketch.WantTree(t, sketch.Plan(t, composition, "").RequiredCapabilities, `[`+always+`, `+conditional+`]`)
}
