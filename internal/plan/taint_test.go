package plan_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// withSecrets has a sensitive input, a Secret and a Pod that hold it, and a Secret that is only read.
func withSecrets(resources, rest string) string {
	return `{inputs: {password: {sensitive: true}}, resources: {
		theirs: {external_ref: {<<Secret theirs>>}},
		ours: {template: {<<Secret ours>>, stringData: {url: "db://${inputs.password}"}}},
		pod: {template: {<<Pod pod>>, spec: {containers: [{name: a, env: [{name: A, value: plain}, {name: B, value: "${string(ours.data.url)}"}]}]}}},
		` + resources + `}, ` + rest + `}`
}

func TestSecretsAreRefusedWhereTheyWouldShow(t *testing.T) {
	status := func(expression string, want ...string) faulty {
		return says(withSecrets("", `status: {x: '${`+expression+`}'}`), want...)
	}
	entry := func(options string, want ...string) faulty { return says(withSecrets(`z: {`+options+`}`, ""), want...) }
	const refused = "SENSITIVE_VALUE"
	checkAll(t, map[string]faulty{
		"input":        status(`inputs.password`, `SENSITIVE_VALUE|"password"|status.x|At status.x.`),
		"its length":   status(`size(inputs.password)`, refused),
		"its hash":     status(`base64.encode(hash.sha256(inputs.password))`, refused),
		"all inputs":   status(`inputs`, refused),
		"read":         status(`string(theirs.data.key)`, `SENSITIVE_VALUE|"theirs"|status.x|At status.x.`),
		"whole Secret": status(`theirs`, refused),
		"its copy":     status(`theirs.metadata.annotations`, refused),
		"two hops":     status(`pod.spec.containers[0].env[1].value`, `Secret "ours" -> pod.spec.containers[0].env[1].value -> status.x`),
		"any index":    status(`pod.spec.containers[0].env[0].value`, refused),
		"in a macro":   status(`pod.spec.containers.map(c, c.env.map(e, e.value))`, refused),
		"bound":        status(`cel.bind(s, ours, string(s.data.url))`, refused),
		"in a list":    status(`[ours, theirs][0].metadata.name`, refused),
		"either":       status(`string((true ? ours : theirs).data.url)`, refused),
		"optional":     status(`string(theirs.?data.?key.orValue(b""))`, refused),
		"each value":   status(`theirs.data.transformMap(k, v, string(v))`, refused),
		"filtered":     status(`pod.spec.containers[0].env.filter(e, e.name == "B")[0].value`, refused),
		"tested":       status(`pod.spec.containers[0].env.exists(e, e.value == "x")`, refused),
		"its name":     status(`ours.metadata.name + pod.spec.containers[0].name`),
		"is set":       status(`has(theirs.data.key) && size(theirs.data) != 0`),
		"name":         entry(`template: {<<ConfigMap ${inputs.password}>>}`, `SENSITIVE_VALUE|"z", at metadata.name`),
		"selector":     entry(`external_ref: {<<Pod>>, metadata: {selector: {matchLabels: {a: "${inputs.password}"}}}}`, `an identity`),
		"include_when": entry(`include_when: ["${inputs.password == 'x'}"], template: {<<ConfigMap z>>}`, `SENSITIVE_VALUE|At resources.z.include_when.0.`),
		"for_each":     entry(`for_each: [{x: "${inputs.password.split(',')}"}], template: {<<ConfigMap ${x}>>}`, `SENSITIVE_VALUE|"z", at for_each`),
		"ready_when":   entry(`ready_when: ["${z.data.k == 'x'}"], template: {<<ConfigMap z>>, data: {k: "${inputs.password}"}}`, `z.data.k -> ready_when`),
		"selection": says(withSecrets(`all: {external_ref: {<<Secret>>, metadata: {selector: {}}}}`, `status: {x: "${all.map(s, string(s.data.k))}", names: "${all.map(s, s.metadata.name)}"}`),
			`Secret "all" -> status.x`),
		"by an aspect": says(withSecrets(`z: {template: {<<ConfigMap z>>}}`,
			`aspects: [{where: {id: z}, override: {data: {merge: {k: "${inputs.password}"}}}}], status: {x: "${z.data.k}"}`), `z.data.k -> status.x`),
		"a nested input": says(withSecrets(`z: {composition: {inputs: {key: {sensitive: true}}, status: {p: "${inputs.key}"}}}`, `status: {x: "${z.status.p}"}`), refused),
		"a nested name": says(withSecrets(`z: {spec: {p: "${inputs.password}"}, composition: {schema: {p: string}, resources: {c: {template: {<<ConfigMap ${schema.spec.p}>>}}}}}`, ""),
			`an identity`),
		"an aspect's label": says(withSecrets("", `aspects: [{where: {id: pod}, labels: {merge: {k: "${inputs.password}"}}}], status: {x: "${pod.metadata.labels}"}`), refused),
		"through a nested spec": says(withSecrets(`z: {spec: {p: "${inputs.password}"}, composition: {schema: {p: string}, status: {p: "${schema.spec.p}"}}}`,
			`status: {x: "${z.status.p}"}`), `"password" -> status.x`),
	})
}

func TestSensitivePathsAreThoseThatASecretReaches(t *testing.T) {
	c := sketch.Composition(t, withSecrets("", ""))
	sketch.WantTree(t, node(t, c, "pod").SensitivePaths, `["spec.containers[0].env[1].value"]`)
	sketch.WantTree(t, node(t, c, "ours").SensitivePaths, `["stringData.url", "data[*]", "stringData[*]"]`)
}

func TestInlineSecrets(t *testing.T) {
	secret := func(data, rest string, want ...string) faulty {
		return says(`{schema: {p: string}, inputs: {plain: {value: x}, p: {sensitive: true}}, resources: {s: {template: {<<Secret s>>, stringData: `+data+`}}}, `+rest+`}`, want...)
	}
	const inner = `resources: {s: {template: {<<Secret s>>, stringData: {k: v}}}}`
	each := func(list string, want ...string) faulty {
		return says(`resources: {c: {external_ref: {<<ConfigMap c>>}}, s: {for_each: [{x: "${`+list+`}"}], template: {<<Secret ${x}>>, stringData: {k: "${x}"}}}}`, want...)
	}
	checkAll(t, map[string]faulty{
		"literal":        secret(`{k: v}`, "", `INLINE_SECRET|secrets_wo`),
		"from spec":      secret(`{k: "${schema.spec.p}"}`, "", `INLINE_SECRET`),
		"ordinary input": secret(`{k: "${inputs.plain}"}`, "", `INLINE_SECRET`),
		"allowed":        secret(`{k: v}`, "allow_inline_secrets: true"),
		"with a secret":  secret(`{user: admin, k: "${inputs.p}"}`, ""),
		"empty":          secret(`{}`, ""),
		"literal list":   each(`['a']`, `INLINE_SECRET`),
		"live list":      each(`c.data.names.split(',')`),
		"allowed inside": says(`resources: {db: {composition: {allow_inline_secrets: true, ` + inner + `}}}`),
		"not inside":     says(`resources: {db: {composition: {`+inner+`}}}`, `INLINE_SECRET`),
	})
}
