package compile_test

import "testing"

func TestAnIteratorKeepsTheNullFieldsOfItsItem(t *testing.T) {
	checkParity(t, `
inputs: {queues: {value: [{name: a, limit: null}]}}
resources:
	given: {for_each: {q: "${inputs.queues}"}, template: {<<ConfigMap ${q.name}-${string(q.limit == null)}>>}}
	made: {for_each: {q: "${inputs.queues.map(x, {'deep': {'limit': x.limit}})}"}, template: {<<ConfigMap b-${string(has(q.deep.limit))}>>}}`,
		outcome{objects: `{given: [a-true], made: [b-true]}`})
}

func TestAnIteratorKeepsAWholeFloatAFloat(t *testing.T) {
	checkParity(t, `{schema: {ratios: "[]float"}, resources: {a: {for_each: {r: "${schema.spec.ratios}"}, template: {<<ConfigMap a-${string(r * 1.5)}>>}}}}`,
		outcome{instance: `spec: {ratios: [2, 0.5]}`, objects: `{a: [a-3, a-0.75]}`})
}

func TestANullInputMayBeReadBehindATest(t *testing.T) {
	checkParity(t, `{inputs: {tls: {value: null}}, resources: {a: {template: {<<ConfigMap a>>, data: {k: "${inputs.tls != null ? inputs.tls.host : 'none'}"}}}}}`,
		outcome{objects: `{a: {k: none}}`})
}

func TestANullItemIsLeftOutOfABuiltInKind(t *testing.T) {
	checkParity(t, `
inputs: {flag: {value: null}}
resources:
	pod: {template: {<<Pod a>>, spec: {containers: [{name: a, args: [x, "${inputs.flag}", z]}, null]}}}
	custom: {template: {<<Widget a>>, spec: {row: [1, null]}}}`,
		outcome{objects: `{pod: {containers: [{name: a, args: [x, z]}]}, custom: {row: [1, null]}}`})
}

func TestAnyEmptyOptionalLeavesANestedFieldUnset(t *testing.T) {
	for _, given := range []string{
		`schema.spec.?a.or(schema.spec.?b)`,
		`schema.spec.?a.optFlatMap(x, optional.ofNonZeroValue(x))`,
		`schema.spec.names.first()`,
		`has(schema.spec.a) ? optional.of(schema.spec.a) : optional.none()`,
	} {
		t.Run(given, func(t *testing.T) {
			checkParity(t, `
schema: {a: string, b: string, names: "[]string | default=[]"}
resources:
	part:
		spec: {v: "${`+given+`}", w: "${`+given+`}"}
		composition:
			schema: {v: "string | default=usual", w: string}
			resources: {c: {template: {<<ConfigMap c>>, data: {v: "${schema.spec.v}", w: "${has(schema.spec.w) ? schema.spec.w + '!' : 'unset'}"}}}}`,
				outcome{objects: `{partC: {v: usual, w: unset}}`},
				outcome{instance: `spec: {a: x, names: [x]}`, objects: `{partC: {v: x, w: x!}}`})
		})
	}
}

func TestInactivityPassesThroughNestedCompositions(t *testing.T) {
	checkParity(t, `
schema: {wanted: boolean}
resources:
	db: {include_when: ["${schema.spec.wanted}"], composition: {status: {port: "5432"}}}
	relay: {spec: {v: "${db.status.port}"}, composition: {schema: {v: string}, status: {v: "${schema.spec.v}", own: x}}}
	guarded: {include_when: ["${db.status.port != ''}"], composition: {status: {v: g}}}
	a: {template: {<<ConfigMap a>>, data: {k: "${relay.status.v}"}}}
	b: {template: {<<ConfigMap b>>, data: {k: "${guarded.status.v}"}}}
	c: {template: {<<ConfigMap c>>, data: {k: "${relay.status.own}"}}}`,
		outcome{instance: `spec: {wanted: true}`, objects: `{a: {k: "5432"}, b: {k: g}, c: {k: x}}`},
		outcome{instance: `spec: {wanted: false}`, objects: `{c: {k: x}}`})
}
