package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// faulty is a composition, and the diagnostics that it gets, as sketch.WantProblems takes them.
type faulty struct {
	composition string
	want        []string
}

func says(composition string, want ...string) faulty { return faulty{composition, want} }

func checkAll(t *testing.T, cases map[string]faulty) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			composition, problems := sketch.Capture(sketch.Arguments(t, c.composition))
			sketch.WantProblems(t, problems, c.want...)
			if usable := composition != nil && composition.Digest != ""; usable == problems.HasErrors() {
				t.Errorf("the composition is usable: %t, and there are errors: %t", usable, problems.HasErrors())
			}
		})
	}
}

func node(t *testing.T, c *plan.Composition, id string) *plan.Node {
	t.Helper()
	found := plan.ByID(c.Nodes)[id]
	if found == nil {
		t.Fatalf("there is no node %q among %v", id, ids(c))
	}
	return found
}

func ids(c *plan.Composition) []string {
	var all []string
	for _, n := range c.Nodes {
		all = append(all, n.ID)
	}
	return all
}

func TestNames(t *testing.T) {
	checkAll(t, map[string]faulty{
		"name":         says(`name: My_App`, `"My_App" is not a valid name|At name.`),
		"kind":         says(`kind: web`, `not a valid kind|At kind.|capital`),
		"group":        says(`api_version: apps/v1`, `not a valid api_version|group with a dot`),
		"version":      says(`api_version: example.com/one`, `not a valid api_version`),
		"dashed id":    says(`resources: {my-config: {template: {<<ConfigMap a>>}}}`, `INVALID_ID|At resources.my-config|"myConfig"`),
		"KRO's word":   says(`resources: {instance: {template: {<<ConfigMap a>>}}}`, `reserved word|"appInstance"`),
		"CEL's word":   says(`resources: {namespace: {template: {<<Namespace a>>}}}`, `reserved word`),
		"inputs, free": says(`resources: {inputs: {template: {<<ConfigMap a>>}}}`),
		"inputs, used": says(`{inputs: {a: {value: 1}}, resources: {inputs: {template: {<<ConfigMap a>>}}}}`, `"inputs" is a reserved word`),
		"input":        says(`inputs: {db-password: {sensitive: true}}`, `"db-password" is not a valid name|At inputs.db-password`),
		"output":       says(`inputs: {image: {artifact: {outputs: [a.b]}}}`, `"a.b" is not a valid name`),
		"joined word": says(`resources: {api: {composition: {resources: {v: {template: {<<ConfigMap a>>}}}}},
			service: {composition: {resources: {accountName: {template: {<<ConfigMap b>>}}}}}}`, `"serviceAccountName" is a reserved word`),
		"joined twice": says(`resources: {dbConfig: {template: {<<ConfigMap a>>}}, db: {composition: {resources: {config: {template: {<<ConfigMap b>>}}}}}}`,
			`two nodes have the id "dbConfig"`),
	})
}

func TestSchemas(t *testing.T) {
	checkAll(t, map[string]faulty{
		"type":         says(`schema: {a: strng}`, `unknown type "strng"|At schema.a.|Did you mean "string"?`),
		"synonym":      says(`schema: {a: "[]number"}`, `unknown type "number"|Did you mean "float"?`),
		"named type":   says(`{types: {Port: {n: integer}}, schema: {a: Prot}}`, `Did you mean "Port"?`),
		"marker":       says(`schema: {a: "string | requierd=true"}`, `unknown marker "requierd"|Did you mean "required"?`),
		"marker value": says(`schema: {a: "integer | minimum=low"}`, `the field "a" is not valid|At schema.a.`),
		"default":      says(`schema: {a: "integer | default=0 minimum=1"}`, `default|greater than or equal to 1`),
		"rule":         says(`schema: {a: 'integer | validation="self >"'}`, `the field "a" is not valid|compilation failed`),
		"not a text":   says(`schema: {a: 3}`, `the field "a" is an integer`),
		"in types":     says(`{types: {T: {x: bool}}, schema: {a: T}}`, `At types.T.x.|Did you mean "boolean"?`),
		"recursive":    says(`{types: {T: {next: T}}, schema: {a: T}}`, `INVALID_SCHEMA|At types`),
		"deep, twice":  says(`schema: {a: {b: strng}, c: int}`, `At schema.a.b.`, `At schema.c.`),
	})
}

func TestObjects(t *testing.T) {
	one := func(entry string, want ...string) faulty {
		return says(`{schema: {names: "[]string", text: string}, resources: {a: `+entry+`}}`, want...)
	}
	checkAll(t, map[string]faulty{
		"no kind":        one(`{template: {apiVersion: v1, metadata: {name: a}}}`, `"a", at kind|needs a literal kind`),
		"computed kind":  one(`{template: {apiVersion: v1, kind: "${schema.spec.text}", metadata: {name: a}}}`, `At resources.a.template.kind.|literal kind`),
		"no metadata":    one(`{template: {<<ConfigMap>>}}`, `needs metadata`),
		"no name":        one(`{template: {<<ConfigMap>>, metadata: {generateName: a-}}}`, `has no name|generated name`),
		"apiVersion":     one(`{template: {apiVersion: a/b/c, kind: X, metadata: {name: a}}}`, `not an apiVersion`),
		"kind":           one(`{template: {apiVersion: v1, kind: Config Map, metadata: {name: a}}}`, `"Config Map" is not a kind`),
		"misspelt kind":  one(`{template: {apiVersion: apps/v1, kind: Deploymnet, metadata: {name: a}}}`, `warning: |Did you mean Deployment in apps/v1?`),
		"cluster kind":   one(`{template: {<<ClusterRole>>, metadata: {name: a, namespace: b}}}`, `warning: |cluster-scoped|At resources.a.template.metadata.namespace.`),
		"wrong scope":    one(`{resource_scope: Cluster, template: {<<ConfigMap a>>}}`, `the scope of a ConfigMap is namespaced`),
		"no namespace":   says(`{scope: Cluster, resources: {a: {template: {<<ConfigMap a>>}}}}`, `no namespace to fall back on`),
		"reserved label": one(`{template: {<<ConfigMap>>, metadata: {name: a, labels: {kro.run/owned: "true"}}}}`, `reserved for ownership`),
		"status":         one(`{template: {<<Deployment a>>, status: {replicas: 1}}}`, `warning: |ignores the status`),
		"both":           one(`{external_ref: {<<ConfigMap>>, metadata: {name: a, selector: {}}}}`, `a name or a selector, not both`),
		"ref key":        one(`{external_ref: {<<ConfigMap>>, metadata: {name: a, namspace: b}}}`, `Did you mean "namespace"?`),
		"bare selector":  one(`{external_ref: {<<ConfigMap>>, metadata: {selector: {app: web}}}}`, `a selector has no key "app"|"a", at metadata.selector.app|matchLabels`),
		"selector key":   one(`{external_ref: {<<ConfigMap>>, metadata: {selector: {matchLabel: {app: web}}}}}`, `Did you mean "matchLabels"?`),
		"selector test":  one(`{external_ref: {<<ConfigMap>>, metadata: {selector: {matchExpressions: [{key: a, operator: Exists, value: [x]}]}}}}`, `Did you mean "values"?`),
		"selector text":  one(`{external_ref: {<<ConfigMap>>, metadata: {selector: app=web}}}`, `is an object, not a string|matchLabels`),
		"namespace omitted": says(`{scope: Cluster, schema: {ns: string}, resources: {a: {template: {<<ConfigMap>>,
			metadata: {name: a, namespace: "${has(schema.spec.ns) ? schema.spec.ns : omit()}"}}}}}`, `may be left out|no namespace to fall back on`),
		"strategy":      one(`{readiness: exist, template: {<<ConfigMap a>>}}`, `At resources.a.readiness.|Did you mean "exists"?`),
		"idle on a ref": one(`{slot: x, lifecycle: {deletion: retain}, external_ref: {<<ConfigMap a>>}}`, `slot cannot be used|At resources.a.slot.`, `lifecycle cannot be used`),
		"idle on hook":  one(`{readiness: exists, hook: {command: [x]}}`, `readiness cannot be used with a hook`),
		"nested each":   one(`{for_each: [{x: "${schema.spec.names}"}], composition: {}}`, `for_each cannot be used with a nested composition`),

		"unused iterator":   one(`{for_each: [{x: "${schema.spec.names}"}], template: {<<ConfigMap a>>}}`, `does not use the iterator "x"`),
		"iterator is an id": one(`{for_each: [{a: "${schema.spec.names}"}], template: {<<ConfigMap ${a}>>}}`, `has the name of a resource`),
		"not a list":        one(`{for_each: [{x: "${schema.spec.text}"}], template: {<<ConfigMap ${x}>>}}`, `for_each takes one expression of a list type|gives string`),

		"ignored, set":   one(`{ignore_fields: ['data.k', 'data[*]'], template: {<<ConfigMap a>>, data: {k: v}}}`),
		"ignored, unset": one(`{ignore_fields: [spec.replica], template: {<<Deployment a>>, spec: {replicas: 1}}}`, `warning: |spec.replica, which|At resources.a.ignore_fields.0.`),
		"ignored, by name": one(`{ignore_fields: ['spec.ports[name=web].port', 'spec.ports[name=db].port'], template: {<<Service a>>, spec: {ports: [{name: web, port: 1}]}}}`,
			`[name=db]`),
		"ignored, by number": one(`{ignore_fields: ['spec.ports[port=80].name', 'spec.ports[port=81].name'], template: {<<Service a>>, spec: {ports: [{name: web, port: 80}]}}}`,
			`[port="81"]`),
	})
}

func TestTypes(t *testing.T) {
	service := func(spec string, want ...string) faulty {
		return says(`{schema: {port: integer, host: string, on1: boolean, free: object}, resources: {config: {template: {<<ConfigMap c>>}},
			web: {template: {<<Service s>>, spec: `+spec+`}}}}`, want...)
	}
	option := func(option string, want ...string) faulty {
		return says(`{schema: {host: string, free: object}, resources: {a: {template: {<<ConfigMap a>>}}, b: {`+option+`, template: {<<Deployment b>>}}}}`, want...)
	}
	checkAll(t, map[string]faulty{
		"unknown field": says(`resources: {a: {template: {<<Deployment a>>, spec: {replica: 2}}}}`,
			`warning: |a Deployment has no field "replica"|At resources.a.template.spec.replica.|Did you mean "replicas"?`),
		"text for number": service(`{ports: [{port: "80"}]}`, `error: |"web", at spec.ports[0].port|takes an integer here, not a string|without quotes`),
		"number for text": service(`{selector: {a: 1}}`, `takes a string here, not an integer|in quotes`),
		"map for list":    service(`{ports: {port: 80}}`, `takes a list here`),
		"int or string":   service(`{ports: [{port: 1, targetPort: http}, {port: 2, targetPort: 8080}]}`),
		"quantity":        says(`resources: {a: {template: {<<Pod a>>, spec: {containers: [{name: a, resources: {limits: {cpu: 0.5, memory: 1Gi}}}]}}}}`),
		"custom kind":     says(`resources: {a: {template: {<<Widget a>>, spec: {any: [1, x]}}}, b: {template: {<<ConfigMap ${a.status.what.ever}>>}}}`),
		"unknown id":      service(`{externalName: "${confg.metadata.name}"}`, `no resource with the id "confg"|Did you mean "config"?`),
		"shell variable":  service(`{externalName: "echo ${HOME}"}`, `"HOME"|literal()`),
		"spec field":      service(`{externalName: "${schema.spec.hots}"}`, `error: |schema.spec has no field "hots"|Did you mean "host"?`),
		"free-form spec":  service(`{externalName: "${schema.spec.free.a.b}"}`),
		"field of a kind": says(`{resources: {s: {template: {<<Service s>>}}}, status: {ip: "${s.spec.clusterIp}"}}`,
			`warning: |s.spec, of a Service, has no field "clusterIp"|At status.ip.|Did you mean "clusterIP"?`),
		"misfit":        service(`{ports: [{port: "${schema.spec.host}"}]}`, `it gives string, and int belongs here|int()`),
		"joined number": service(`{externalName: "a-${schema.spec.port}"}`, `text joins only strings|Write ${string(schema.spec.port)}.`),
		"joined option": service(`{externalName: "a-${schema.spec.?host}"}`, `orValue("")`),
		"function":      service(`{externalName: "${schema.spec.host.lowerAsci()}"}`, `unknown function|Did you mean "lowerAscii"?`),
		"overload":      service(`{externalName: "${schema.spec.host + 1}"}`, `no matching overload|CEL converts nothing`),
		"syntax":        service(`{externalName: "${schema.spec.host +}"}`, `EXPRESSION_SYNTAX|At resources.web.template.spec.externalName`),
		"secret data":   says(`{inputs: {p: {sensitive: true}}, resources: {a: {template: {<<Secret a>>, data: {k: "${inputs.p}"}}}}}`, `stringData`),
		"omit":          service(`{externalName: "${schema.spec.on1 ? schema.spec.host : omit()}"}`),
		"omit the name": says(`resources: {a: {template: {<<ConfigMap ${omit()}>>}}}`, `omit() cannot be used here`),
		"omit a status": says(`status: {a: "${omit()}"}`, `omit() cannot be used here`),
		"bytes status":  says(`status: {a: "${bytes(schema.metadata.name)}"}`, `cannot hold bytes`),
		"condition":     option(`include_when: ["${schema.spec.host}"]`, `a condition is one expression of type bool|At resources.b.include_when.0.`),
		"dyn condition": option(`include_when: ["${schema.spec.free.x}"]`, `gives dyn|== true`),
		"ready, other":  option(`ready_when: ["${has(a.data)}"]`, `ready_when may read only "b", not "a"`),
		"ready, spec":   option(`ready_when: ["${schema.spec.host == 'x'}"]`, `not "schema"`),
		"no namespace":  says(`{scope: Cluster, status: {a: "${schema.metadata.namespace}"}}`, `has no field "namespace"`),
		"a hook":        says(`{resources: {h: {hook: {command: [x]}}}, status: {a: "${h.status}"}}`, `cannot read "h"|name it in after`),
		"manifests":     says(`{resources: {m: {manifests: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"}}, status: {a: "${m.data}"}}`, `such as "configMapA"`),
		"input":         says(`{inputs: {size: {value: 1}}, status: {a: "${inputs.siez}"}}`, `inputs has no field "siez"|Did you mean "size"?`),
		"output":        says(`{inputs: {image: {artifact: {outputs: [ref]}}}, status: {a: "${inputs.image.reff}"}}`, `Did you mean "ref"?`),
	})
}

func TestOneRunReportsEveryProblemAtItsLine(t *testing.T) {
	arguments := sketch.Arguments(t, `source_yaml: |
  apiVersion: kro.run/v1alpha1
  kind: ResourceGraphDefinition
  metadata: {name: web}
  spec:
    schema:
      apiVersion: v1alpha1
      kind: Web
      spec:
        image: string | requierd=true
    resources:
      - id: a
        template:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: "${b.metadata.name}"}
          data:
            one: ${schema.spec.imag}
            two: ${c.data.x}
            three: ${1 +}
            four: ${1 + 1}
      - id: b
        template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${a.metadata.name}"}}
`)
	_, problems := sketch.Capture(arguments)
	sketch.WantProblems(t, problems, `unknown marker|line 9`, `"imag"|line 17|Did you mean "image"?`, `id "c"|line 18`,
		`EXPRESSION_SYNTAX|line 19`, `does not fit|line 20`, `a -> b -> a|line 15`)
}

func TestUnknownStructureGivesNoCompositionAndNoFalseError(t *testing.T) {
	for _, text := range []string{
		`{resources: {a: UNKNOWN, b: {after: [a], template: {<<ConfigMap ${a.metadata.name}>>}}}}`,
		`{schema: UNKNOWN, status: {a: "${schema.spec.x}"}}`,
		`{resources: {a: {template: {apiVersion: v1, kind: UNKNOWN, metadata: {name: a}}}}}`,
		`{resources: {a: {composition: UNKNOWN}}, status: {x: "${a.status.x}"}, aspects: [{where: {id: aWeb}, labels: {merge: {k: v}}}]}`,
		`{prerequisites: [{<<Namespace>>, metadata: {name: UNKNOWN}}]}`,
		`{extends: UNKNOWN, schema: {own: string}, status: {a: "${schema.spec.x}"}}`,
		`{status: UNKNOWN, status_modes: {a: native}}`,
	} {
		composition, problems := sketch.Capture(sketch.Arguments(t, text))
		if composition != nil || len(problems) > 0 {
			t.Errorf("%s: composition: %t, problems: %v", text, composition != nil, problems)
		}
	}
}

func TestUnknownLeavesGiveACompositionWithNoDigest(t *testing.T) {
	c := sketch.Composition(t, `resources: {a: {include_when: [UNKNOWN], template: {<<ConfigMap a>>, data: {k: UNKNOWN}}}}`)
	if _, known := c.Inspect(); known || c.Digest != "" {
		t.Errorf("known: %t, digest: %q", known, c.Digest)
	}
}

func TestLimits(t *testing.T) {
	configMaps := func(prefix string, count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, `---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s%d}}\n`, prefix, i)
		}
		return `manifests: "` + text.String() + `"`
	}
	nested := func(depth int) string {
		return strings.Repeat("{resources: {a: {composition: ", depth) + "{}" + strings.Repeat("}}}", depth)
	}
	checkAll(t, map[string]faulty{
		"nodes":       says(`resources: {a: {`+configMaps("a", plan.MaxNodes+1)+`}}`, string(diag.LimitExceeded)+`|10000`),
		"edges":       says(`resources: {a: {`+configMaps("a", 800)+`}, b: {after: [a], `+configMaps("b", 800)+`}}`, `more than 500000 edges`),
		"deep enough": says(nested(plan.MaxNesting)),
		"too deep":    says(nested(plan.MaxNesting+1), `limit of 16`),
	})
}
