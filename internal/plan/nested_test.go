package plan_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// What a nested composition comes to on each target is tested with the compilers.

func TestFaultyNesting(t *testing.T) {
	const db = `{schema: {size: "integer | required=true minimum=1", zone: "string | immutable=true"},
		resources: {a: {template: {<<Service a>>}}, b: {template: {<<Service b>>}}}, status: {host: "${a.spec.clusterIP}", other: "${b.spec.clusterIP}"}}`
	use := func(options, rest string, want ...string) faulty {
		return says(`{schema: {text: string, fixed: "string | immutable=true"}, resources: {db: {composition: `+db+`, `+options+`}}, `+rest+`}`, want...)
	}
	checkAll(t, map[string]faulty{
		"missing":      use(`spec: {}`, "", `INVALID_SPEC|"db"|spec.size|At resources.db.spec.`),
		"unknown":      use(`spec: {size: 1, zon: a}`, "", `At resources.db.spec.zon.|Did you mean "zone"?`),
		"out of range": use(`spec: {size: 0}`, "", `greater than or equal to 1|At resources.db.spec.size.`),
		"mistyped":     use(`spec: {size: "${schema.spec.text}"}`, "", `EXPRESSION_TYPE|string|At resources.db.spec.size.`),
		"status key":   use(`spec: {size: 1}`, `status: {x: "${db.status.hots}"}`, `UNKNOWN_REFERENCE|db.status|"hots"|Did you mean "host"?|At status.x.`),
		"not status":   use(`spec: {size: 1}`, `status: {x: "${db.spec.size}"}`, `UNKNOWN_REFERENCE|"spec"|At status.x.`),
		"ready, one":   use(`spec: {size: 1}, ready_when: ["${db.status.host != ''}"]`, ""),
		"ready, two":   use(`spec: {size: 1}, ready_when: ["${db.status.host != db.status.other}"]`, "", `UNKNOWN_REFERENCE|At resources.db.ready_when.0.`),
		"immutable":    use(`spec: {size: 1, zone: "${schema.spec.text}"}`, "", `warning: |UNSUPPORTED_CAPABILITY|"db", at spec.zone|immutable=true`),
		"kept outside": use(`spec: {size: 1, zone: "${schema.spec.fixed}"}`, ""),
		"inner fault": says(`resources: {db: {composition: {status: {a: "${nothing.x}"}}}}`,
			`UNKNOWN_REFERENCE|"nothing"|At resources.db.composition.status.a.`),
		"outer id unseen": says(`resources: {web: {template: {<<Service a>>}}, db: {composition: {status: {a: "${web.metadata.name}"}}}}`, `UNKNOWN_REFERENCE|"web"|At resources.db.composition.status.a.`),
		"inner warning": says(`resources: {db: {composition: {resources: {a: {template: {<<Service a>>, spec: {port: 1}}}}}}}`,
			`warning: |"dbA", at spec.port|At resources.db.composition.resources.a.template.spec.port.`),
		"inner ignore_fields": says(`resources: {db: {composition: {resources: {a: {ignore_fields: [spec.x], template: {<<Service a>>}}}}}}`, `INVALID_ARGUMENT|ignore_fields|spec.x|At resources.db.composition.resources.a.ignore_fields.0.`),
		"status loop": says(`resources: {
			a: {spec: {v: "${b.status.v}"}, composition: &c {schema: {v: string}, status: {v: "${schema.spec.v}"}}},
			b: {spec: {v: "${a.status.v}"}, composition: *c}}`, `a -> b -> a`),
		"input, two ways": says(`{inputs: {p: {value: x}}, resources: {db: {composition: {inputs: {p: {sensitive: true}}}}}}`, `INVALID_ID|At inputs.p.`),
		"inner ordinary input": says(`{inputs: {own: {value: 1}}, resources: {db: {composition: {inputs: {size: {value: 1}}}}}, status: {a: "${inputs.size}"}}`,
			`UNKNOWN_REFERENCE|"size"|"own"|At status.a.`),
	})
}

func TestANestedSpecIsValidatedForEachInstance(t *testing.T) {
	c := sketch.Composition(t, `{schema: {size: integer, wanted: boolean}, resources: {db: {include_when: ["${schema.spec.wanted}"],
		spec: {size: "${schema.spec.size}"}, composition: {schema: {size: "integer | maximum=9"}}}}}`)
	_, problems := c.Plan(sketch.Instance(t, `spec: {size: 10, wanted: true}`))
	sketch.WantProblems(t, problems, `"db", at spec.size|less than or equal to 9`)
	_, problems = c.Plan(sketch.Instance(t, `spec: {size: 10, wanted: false}`))
	sketch.WantProblems(t, problems)
}

func TestWhatComesAlongWithANestedComposition(t *testing.T) {
	c := sketch.Composition(t, `
inputs: {dbSize: {value: 2}}
aspects: [{where: {kinds: [Service]}, labels: {merge: {outer: x}}}]
resources:
	first: {template: {<<ConfigMap first>>}}
	cache:
		spec: {p: "${inputs.password}"}
		composition: {schema: {p: string}, prerequisites: [{<<Namespace shared>>}]}
	db:
		after: [first]
		composition:
			inputs: {size: {value: 1}, password: {sensitive: true}}
			prerequisites: [{<<Namespace shared>>}]
			aspects: [{labels: {merge: {inner: x}}}]
			resources:
				a: {template: {<<Service a>>}}
				b: {after_ready: [a], template: {<<ConfigMap b>>}}
	last: {after: [db], template: {<<ConfigMap last>>}}`)
	sketch.WantTree(t, c.Inputs, `[{name: db/size, kind: ordinary, value: {kind: literal, value: 1}},
		{name: dbSize, kind: ordinary, value: {kind: literal, value: 2}}, {name: password, kind: sensitive}]`)
	sketch.WantTree(t, c.Edges, `[{kind: existence, prerequisite: first, dependent: dbA}, {kind: ready, prerequisite: dbA, dependent: dbB},
		{kind: existence, prerequisite: first, dependent: dbB}, {kind: existence, prerequisite: dbA, dependent: last}, {kind: existence, prerequisite: dbB, dependent: last}]`)
	sketch.WantTree(t, node(t, c, "dbA").Desired.Get("metadata", "labels").JSON(), `{inner: x, outer: x}`)
	if prerequisites := c.Requirements(policy.KRO, plan.PrerequisiteRequirement); len(prerequisites) != 1 || len(c.Aspects) != 2 || c.Aspects[1].Order != 1 {
		t.Errorf("%d prerequisites, aspects: %v", len(prerequisites), c.Aspects)
	}
}

func TestSingletons(t *testing.T) {
	const repository = `{schema: {url: "string | default=x"}, resources: {a: {template: {<<ConfigMap a>>}}}, status: {uid: "${a.metadata.uid}"}}`
	use := func(options string) string {
		return `{singleton: myRepo, composition: ` + repository + `, ` + options + `}`
	}
	c := sketch.Composition(t, `{inputs: {url: {value: u}}, resources: {repo: `+use(`spec: {url: "${inputs.url + '/'}"}`)+`}}`)
	repo := node(t, c, "repo")
	sketch.WantTree(t, repo.Singleton.Object().JSON(), `{apiVersion: kro.run/v1alpha1, kind: Part, spec: {url: u/},
		metadata: {name: my-repo, namespace: typekro-singletons, labels: {}, annotations: {}}}`)
	if repo.Lifecycle != policy.Singleton("myRepo") || len(c.Requirements(policy.KRO, plan.SingletonRequirement)) != 1 {
		t.Errorf("lifecycle: %v, requirements: %v", repo.Lifecycle, c.RepresentationRequirements)
	}
	checkAll(t, map[string]faulty{
		"from spec":   says(`resources: {repo: `+use(`spec: {url: "${schema.metadata.name}"}`)+`}`, `INVALID_ARGUMENT|At resources.repo.spec.`),
		"bad spec":    says(`resources: {repo: `+use(`spec: {url: 1}`)+`}`, `INVALID_SPEC|string|At resources.repo.spec.url.`),
		"secret":      says(`resources: {repo: {singleton: k, composition: {inputs: {p: {sensitive: true}}}}}`, `INVALID_ARGUMENT|At resources.repo.`),
		"status key":  says(`{resources: {repo: `+use("")+`}, status: {a: "${repo.status.uuid}"}}`, `Did you mean "uid"?`),
		"twice alike": says(`resources: {a: ` + use("") + `, b: ` + use("") + `}`),
		"two ways":    says(`resources: {a: `+use("")+`, b: `+use("spec: {url: z}")+`}`, `DUPLICATE_OBJECT|"a"|"myRepo"|At resources.b.`),
	})
}

func TestExtendsIsTheSameAsWritingItOut(t *testing.T) {
	extended := sketch.Composition(t, `
extends: {schema: {a: string}, resources: {c: {template: {<<ConfigMap c>>}}}, aspects: [{labels: {merge: {k: one}}}]}
resources: {c: {lifecycle: {deletion: retain}}, d: {template: {<<ConfigMap ${c.metadata.name}-d>>}}}
aspects: [{labels: {merge: {k: two}}}]`)
	whole := sketch.Composition(t, `
schema: {a: string}
resources: {c: {lifecycle: {deletion: retain}, template: {<<ConfigMap c>>}}, d: {template: {<<ConfigMap ${c.metadata.name}-d>>}}}
aspects: [{labels: {merge: {k: one}}}, {labels: {merge: {k: two}}}]`)
	if extended.Digest != whole.Digest {
		t.Errorf("%s\ndiffers from\n%s", sketch.JSON(t, extended.Graph), sketch.JSON(t, whole.Graph))
	}
}
