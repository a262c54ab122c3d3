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
		"name":         says(`name: My_App`, `INVALID_ARGUMENT|"My_App"|At name.`),
		"kind":         says(`kind: web`, `INVALID_ARGUMENT|At kind.|capital`),
		"group":        says(`api_version: apps/v1`, `INVALID_ARGUMENT|api_version|At api_version.`),
		"version":      says(`api_version: example.com/one`, `INVALID_ARGUMENT|api_version|At api_version.`),
		"dashed id":    says(`resources: {my-config: {template: {<<ConfigMap a>>}}}`, `INVALID_ID|At resources.my-config|"myConfig"`),
		"KRO's word":   says(`resources: {instance: {template: {<<ConfigMap a>>}}}`, `INVALID_ID|"appInstance"|At resources.instance.`),
		"CEL's word":   says(`resources: {namespace: {template: {<<Namespace a>>}}}`, `INVALID_ID|At resources.namespace.`),
		"inputs, free": says(`resources: {inputs: {template: {<<ConfigMap a>>}}}`),
		"inputs, used": says(`{inputs: {a: {value: 1}}, resources: {inputs: {template: {<<ConfigMap a>>}}}}`, `INVALID_ID|"inputs"|At resources.inputs.`),
		"input":        says(`inputs: {db-password: {sensitive: true}}`, `INVALID_ID|"db-password"|At inputs.db-password`),
		"output":       says(`inputs: {image: {artifact: {outputs: [a.b]}}}`, `INVALID_ID|"a.b"|At inputs.image.`),
		"joined word": says(`resources: {api: {composition: {resources: {v: {template: {<<ConfigMap a>>}}}}},
			service: {composition: {resources: {accountName: {template: {<<ConfigMap b>>}}}}}}`, `INVALID_ID|"serviceAccountName"|At resources.service.composition.resources.accountName.`),
		"taken, with edges": says(`resources: {dbConfig: {manifests: [{<<ConfigMap a>>}]}, db: {composition: {resources: {
			config: {template: {<<ConfigMap b>>}}, user: {after: [config], template: {<<ConfigMap c>>}}}}}}`, `INVALID_ID|"dbConfig"`),
		"joined twice": says(`resources: {dbConfig: {template: {<<ConfigMap a>>}}, db: {composition: {resources: {config: {template: {<<ConfigMap b>>}}}}}}`,
			`INVALID_ID|"dbConfig"|At resources.db.composition.resources.config.`),
	})
}

func TestSchemas(t *testing.T) {
	checkAll(t, map[string]faulty{
		"type":         says(`schema: {a: strng}`, `INVALID_SCHEMA|"strng"|At schema.a.|Did you mean "string"?`),
		"synonym":      says(`schema: {a: "[]number"}`, `INVALID_SCHEMA|"number"|Did you mean "float"?|At schema.a.`),
		"named type":   says(`{types: {Port: {n: integer}}, schema: {a: Prot}}`, `Did you mean "Port"?`),
		"marker":       says(`schema: {a: "string | requierd=true"}`, `INVALID_SCHEMA|"requierd"|Did you mean "required"?|At schema.a.`),
		"marker value": says(`schema: {a: "integer | minimum=low"}`, `INVALID_SCHEMA|"a"|At schema.a.`),
		"default":      says(`schema: {a: "integer | default=0 minimum=1"}`, `default|greater than or equal to 1`),
		"rule":         says(`schema: {a: 'integer | validation="self >"'}`, `INVALID_SCHEMA|"a"|compilation failed|At schema.a.`),
		"not a text":   says(`schema: {a: 3}`, `INVALID_SCHEMA|"a"|integer|At schema.a.`),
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
		"no kind":        one(`{template: {apiVersion: v1, metadata: {name: a}}}`, `INVALID_TEMPLATE|"a", at kind`),
		"computed kind":  one(`{template: {apiVersion: v1, kind: "${schema.spec.text}", metadata: {name: a}}}`, `INVALID_TEMPLATE|At resources.a.template.kind.`),
		"no metadata":    one(`{template: {<<ConfigMap>>}}`, `INVALID_TEMPLATE|"a", at metadata`),
		"no name":        one(`{template: {<<ConfigMap>>, metadata: {generateName: a-}}}`, `INVALID_TEMPLATE|"a", at metadata.name`),
		"apiVersion":     one(`{template: {apiVersion: a/b/c, kind: X, metadata: {name: a}}}`, `INVALID_TEMPLATE|apiVersion|"a", at apiVersion`),
		"kind":           one(`{template: {apiVersion: v1, kind: Config Map, metadata: {name: a}}}`, `INVALID_TEMPLATE|"Config Map"|"a", at kind`),
		"misspelt kind":  one(`{template: {apiVersion: apps/v1, kind: Deploymnet, metadata: {name: a}}}`, `warning: |Did you mean Deployment in apps/v1?`),
		"cluster kind":   one(`{template: {<<ClusterRole>>, metadata: {name: a, namespace: b}}}`, `warning: |cluster-scoped|At resources.a.template.metadata.namespace.`),
		"wrong scope":    one(`{resource_scope: Cluster, template: {<<ConfigMap a>>}}`, `INVALID_ARGUMENT|ConfigMap|At resources.a.`),
		"no namespace":   says(`{scope: Cluster, resources: {a: {template: {<<ConfigMap a>>}}}}`, `INVALID_TEMPLATE|"a", at metadata.namespace`),
		"reserved label": one(`{template: {<<ConfigMap>>, metadata: {name: a, labels: {kro.run/owned: "true"}}}}`, `INVALID_TEMPLATE|"a", at metadata.labels["kro.run/owned"]`),
		"status":         one(`{template: {<<Deployment a>>, status: {replicas: 1}}}`, `warning: |UNKNOWN_FIELD|"a", at status`),
		"both":           one(`{external_ref: {<<ConfigMap>>, metadata: {name: a, selector: {}}}}`, `INVALID_TEMPLATE|"a", at metadata`),
		"ref key":        one(`{external_ref: {<<ConfigMap>>, metadata: {name: a, namspace: b}}}`, `Did you mean "namespace"?`),
		"bare selector":  one(`{external_ref: {<<ConfigMap>>, metadata: {selector: {app: web}}}}`, `INVALID_TEMPLATE|"app"|"a", at metadata.selector.app|matchLabels`),
		"selector key":   one(`{external_ref: {<<ConfigMap>>, metadata: {selector: {matchLabel: {app: web}}}}}`, `Did you mean "matchLabels"?`),
		"selector test":  one(`{external_ref: {<<ConfigMap>>, metadata: {selector: {matchExpressions: [{key: a, operator: Exists, value: [x]}]}}}}`, `Did you mean "values"?`),
		"selector text":  one(`{external_ref: {<<ConfigMap>>, metadata: {selector: app=web}}}`, `INVALID_TEMPLATE|string|matchLabels|"a", at metadata.selector`),
		"namespace omitted": says(`{scope: Cluster, schema: {ns: string}, resources: {a: {template: {<<ConfigMap>>,
			metadata: {name: a, namespace: "${has(schema.spec.ns) ? schema.spec.ns : omit()}"}}}}}`, `INVALID_TEMPLATE|"a", at metadata.namespace`),
		"strategy":      one(`{readiness: exist, template: {<<ConfigMap a>>}}`, `At resources.a.readiness.|Did you mean "exists"?`),
		"idle on a ref": one(`{slot: x, lifecycle: {deletion: retain}, external_ref: {<<ConfigMap a>>}}`, `INVALID_ARGUMENT|At resources.a.slot.`, `INVALID_ARGUMENT|At resources.a.lifecycle.`),
		"idle on hook":  one(`{readiness: exists, hook: {command: [x]}}`, `INVALID_ARGUMENT|At resources.a.readiness.`),
		"nested each":   one(`{for_each: [{x: "${schema.spec.names}"}], composition: {}}`, `INVALID_ARGUMENT|for_each|At resources.a.for_each.`),

		"unused iterator":   one(`{for_each: [{x: "${schema.spec.names}"}], template: {<<ConfigMap a>>}}`, `INVALID_TEMPLATE|"x"|"a", at metadata.name`),
		"iterator is an id": one(`{for_each: [{a: "${schema.spec.names}"}], template: {<<ConfigMap ${a}>>}}`, `INVALID_ID|At resources.a.for_each.0.a.`),
		"not a list":        one(`{for_each: [{x: "${schema.spec.text}"}], template: {<<ConfigMap ${x}>>}}`, `EXPRESSION_TYPE|for_each|string|"a", at for_each`),

		"ignored, set":   one(`{ignore_fields: ['data.k', 'data[*]'], template: {<<ConfigMap a>>, data: {k: v}}}`),
		"ignored, unset": one(`{ignore_fields: [spec.replica], template: {<<Deployment a>>, spec: {replicas: 1}}}`, `warning: |INVALID_ARGUMENT|spec.replica|At resources.a.ignore_fields.0.`),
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
			`warning: |UNKNOWN_FIELD|"replica"|At resources.a.template.spec.replica.|Did you mean "replicas"?`),
		"text for number": service(`{ports: [{port: "80"}]}`, `error: |FIELD_TYPE|"web", at spec.ports[0].port|integer|string`),
		"number for text": service(`{selector: {a: 1}}`, `FIELD_TYPE|string|integer|"web", at spec.selector.a`),
		"map for list":    service(`{ports: {port: 80}}`, `FIELD_TYPE|"web", at spec.ports`),
		"int or string":   service(`{ports: [{port: 1, targetPort: http}, {port: 2, targetPort: 8080}]}`),
		"quantity":        says(`resources: {a: {template: {<<Pod a>>, spec: {containers: [{name: a, resources: {limits: {cpu: 0.5, memory: 1Gi}}}]}}}}`),
		"custom kind":     says(`resources: {a: {template: {<<Widget a>>, spec: {any: [1, x]}}}, b: {template: {<<ConfigMap ${a.status.what.ever}>>}}}`),
		"unknown id":      service(`{externalName: "${confg.metadata.name}"}`, `UNKNOWN_REFERENCE|"confg"|Did you mean "config"?|"web", at spec.externalName`),
		"shell variable":  service(`{externalName: "echo ${HOME}"}`, `"HOME"|literal()`),
		"spec field":      service(`{externalName: "${schema.spec.hots}"}`, `error: |UNKNOWN_REFERENCE|schema.spec|"hots"|Did you mean "host"?|"web", at spec.externalName`),
		"free-form spec":  service(`{externalName: "${schema.spec.free.a.b}"}`),
		"field of a kind": says(`{resources: {s: {template: {<<Service s>>}}}, status: {ip: "${s.spec.clusterIp}"}}`,
			`warning: |UNKNOWN_FIELD|s.spec|"clusterIp"|At status.ip.|Did you mean "clusterIP"?`),
		"misfit":        service(`{ports: [{port: "${schema.spec.host}"}]}`, `EXPRESSION_TYPE|string|int()|"web", at spec.ports[0].port`),
		"joined number": service(`{externalName: "a-${schema.spec.port}"}`, `EXPRESSION_TYPE|Write ${string(schema.spec.port)}.|"web", at spec.externalName`),
		"joined option": service(`{externalName: "a-${schema.spec.?host}"}`, `orValue("")`),
		"function":      service(`{externalName: "${schema.spec.host.lowerAsci()}"}`, `EXPRESSION_TYPE|Did you mean "lowerAscii"?|"web", at spec.externalName`),
		"overload":      service(`{externalName: "${schema.spec.host + 1}"}`, `EXPRESSION_TYPE|no matching overload|"web", at spec.externalName`),
		"syntax":        service(`{externalName: "${schema.spec.host +}"}`, `EXPRESSION_SYNTAX|At resources.web.template.spec.externalName`),
		"secret data":   says(`{inputs: {p: {sensitive: true}}, resources: {a: {template: {<<Secret a>>, data: {k: "${inputs.p}"}}}}}`, `stringData`),
		"omit":          service(`{externalName: "${schema.spec.on1 ? schema.spec.host : omit()}"}`),
		"omit the name": says(`resources: {a: {template: {<<ConfigMap ${omit()}>>}}}`, `omit() cannot be used here`),
		"omit a status": says(`status: {a: "${omit()}"}`, `omit() cannot be used here`),
		"bytes status":  says(`status: {a: "${bytes(schema.metadata.name)}"}`, `EXPRESSION_TYPE|At status.a.`),
		"condition":     option(`include_when: ["${schema.spec.host}"]`, `EXPRESSION_TYPE|At resources.b.include_when.0.`),
		"dyn condition": option(`include_when: ["${schema.spec.free.x}"]`, `EXPRESSION_TYPE|== true|"b", at include_when`),
		"ready, other":  option(`ready_when: ["${has(a.data)}"]`, `UNKNOWN_REFERENCE|ready_when|"b"|"a"|"b", at ready_when`),
		"ready, spec":   option(`ready_when: ["${schema.spec.host == 'x'}"]`, `UNKNOWN_REFERENCE|"schema"|"b", at ready_when`),
		"no namespace":  says(`{scope: Cluster, status: {a: "${schema.metadata.namespace}"}}`, `UNKNOWN_REFERENCE|"namespace"|At status.a.`),
		"a hook":        says(`{resources: {h: {hook: {command: [x]}}}, status: {a: "${h.status}"}}`, `UNKNOWN_REFERENCE|"h"|At status.a.`),
		"manifests":     says(`{resources: {m: {manifests: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"}}, status: {a: "${m.data}"}}`, `UNKNOWN_REFERENCE|"configMapA"|At status.a.`),
		"input":         says(`{inputs: {size: {value: 1}}, status: {a: "${inputs.siez}"}}`, `UNKNOWN_REFERENCE|"siez"|Did you mean "size"?|At status.a.`),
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
	sketch.WantProblems(t, problems, `INVALID_SCHEMA|line 9`, `"imag"|line 17|Did you mean "image"?`, `UNKNOWN_REFERENCE|"c"|line 18`,
		`EXPRESSION_SYNTAX|line 19`, `EXPRESSION_TYPE|line 20`, `a -> b -> a|line 15`)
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
		"edges":       says(`resources: {a: {`+configMaps("a", 800)+`}, b: {after: [a], `+configMaps("b", 800)+`}}`, `LIMIT_EXCEEDED|500000|At resources.b.`),
		"deep enough": says(nested(plan.MaxNesting)),
		"too deep":    says(nested(plan.MaxNesting+1), `LIMIT_EXCEEDED|At resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.resources.a.composition.`),
	})
}
