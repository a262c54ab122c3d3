package compile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/compile/capability"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const widgetCRD = `{<<CustomResourceDefinition widgets.example.com>>, spec: {group: example.com, scope: Namespaced, names: {kind: Widget}}}`

// everything has each role that a plan can have.
const everything = `
inputs: {password: {sensitive: true}, image: {artifact: {outputs: [ref]}}}
prerequisites: [{<<ClusterRole viewer>>}, ` + widgetCRD + `]
resources:
	space: {template: {<<Namespace ${schema.metadata.name}>>}}
	theirs: {external_ref: {<<ConfigMap theirs>>}}
	check: {hook: {command: [check], satisfied_externally: true}}
	repo: {singleton: charts, composition: {resources: {a: {template: {<<ConfigMap a>>}}}, status: {uid: "${a.metadata.uid}"}}}
	secret:
		after: [check]
		template:
			{<<Secret>>, metadata: {name: s, namespace: "${space.metadata.name}"},
				stringData: {p: "${inputs.password}", repo: "${repo.status.uid}", image: "${inputs.image.ref}"}}
status: {uid: "${secret.metadata.uid}"}`

const bound = `artifacts: {image: {ref: r}}`

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func TestRolesAndOrder(t *testing.T) {
	const crd, role = "@prerequisite/customResourceDefinitionWidgetsExampleCom prerequisite ", "@prerequisite/clusterRoleViewer prerequisite "
	direct := deploy(t, policy.Direct, everything, bound)
	wantLines(t, outline(direct.definition), crd+"write", role+"write")
	wantLines(t, outline(direct.instance), crd+"require", role+"require", "@secrets pinned-secrets pin", "check hook run", "repo singleton-owner share",
		"space application write", "secret application write", "theirs external-reference read")

	kro := deploy(t, policy.KRO, everything, bound)
	wantLines(t, outline(kro.definition), crd+"write", role+"write", "@repo/rgd resource-graph-definition write",
		"@rgd resource-graph-definition write", "@crd generated-crd observe")
	wantLines(t, outline(kro.instance), crd+"require", role+"require", "@rgd resource-graph-definition require", "@secrets pinned-secrets pin",
		"check hook run", "repo singleton-owner share", "space hoisted-namespace write", "@instance instance write",
		"secret graph-child observe", "theirs external-reference read")
	if child := resourceOf(t, kro.instance, "secret"); child.Apply != nil {
		t.Errorf("a child of KRO has the policy %v", child.Apply)
	}
	outcome := kro.reconcile(t, `{typekroSecrets: {data: {password: cA==}, metadata: {resourceVersion: "7"}}, repo: {status: {uid: u}}}`)
	sketch.WantTree(t, outcome.Objects, `{secret: [{<<Secret>>, metadata: {name: s, namespace: shop}, stringData: {p: p, repo: u, image: r}}]}`)
	sketch.WantTree(t, outcome.Status[artifact.ReservedField], `{secrets: "7", graph: "`+kro.instance.GraphDigest+`"}`)
}

func TestTwoSpecsGiveOneRGD(t *testing.T) {
	const composition = `{schema: {wanted: boolean, size: integer}, inputs: {p: {sensitive: true}, image: {artifact: {outputs: [ref]}}},
		resources: {a: {include_when: ["${schema.spec.wanted}"], template: {<<Widget a>>, spec: {size: "${schema.spec.size}", p: "${inputs.p}", i: "${inputs.image.ref}"}}}}}`
	one := deploy(t, policy.KRO, composition, `{spec: {wanted: false}, artifacts: {image: {ref: a}}}`)
	two := deploy(t, policy.KRO, composition, `{name: other, namespace: x, spec: {wanted: true, size: 2}, secret_versions: {p: 2}, artifacts: {image: {ref: b}}}`)
	text := func(p *artifact.Plan, id string) string { return sketch.JSON(t, resourceOf(t, p, id).Desired) }
	if want := text(one.definition, artifact.GraphID); text(one.instance, artifact.GraphID) != want || text(two.instance, artifact.GraphID) != want {
		t.Error("the RGDs differ")
	}
	if text(one.instance, artifact.InstanceID) == text(two.instance, artifact.InstanceID) {
		t.Error("the instances do not")
	}
}

func TestAGateHoldsANodeBackAndNeverPrunesIt(t *testing.T) {
	d := deploy(t, policy.KRO, `resources:
	job: {template: {<<Job job>>}}
	parts: {for_each: [{x: "${['a', 'b']}"}], template: {<<ConfigMap ${x}>>}}
	late: {after_ready: [job, parts], template: {<<ConfigMap late>>}}
	next: {after: [job], owned_by: job, template: {<<ConfigMap next>>}}`, "")
	running := d.reconcile(t, `job: {metadata: {uid: u}}`)
	wantLines(t, running.Waiting, "late")
	sketch.WantTree(t, running.Objects["next"][0]["metadata"], `{name: next, namespace: default, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job, uid: u}]}`)
	if done := d.reconcile(t, `job: {metadata: {uid: u}, status: {conditions: [{type: Complete, status: "True"}]}}`); len(done.Objects["late"]) != 1 {
		t.Errorf("once the Job is complete: %+v", done)
	}
}

func TestWhatEachTargetRefuses(t *testing.T) {
	const a, b = `a: {template: {<<ConfigMap a>>}}`, `template: {<<ConfigMap b>>}`
	const maybe = `schema: {x: "boolean | default=true"}, resources: {a: {include_when: ["${schema.spec.x}"], template: {<<ConfigMap a>>}}`
	for name, c := range map[string]struct{ composition, instance, direct, kro string }{
		"lifecycle":     {composition: `resources: {b: {lifecycle: {deletion: retain}, ` + b + `}}`, kro: `UNSUPPORTED_CAPABILITY|"b"|typekro.lifecycle|At resources.b.|target = "direct"`},
		"ignore_fields": {composition: `resources: {b: {ignore_fields: [metadata], ` + b + `}}`, kro: `typekro.ignore-fields`},
		"delete_after":  {composition: `resources: {` + a + `, b: {delete_after: [a], ` + b + `}}`, kro: `UNSUPPORTED_CAPABILITY|"a"|At resources.b.`},
		"implied delete_after": {composition: `resources: {b: {delete_after: [d], ` + b + `}, c: {after: [b], template: {<<ConfigMap c>>}},
			d: {template: {<<ConfigMap ${c.metadata.name}-d>>}}}`},
		"edge to a conditional": {composition: `{` + maybe + `, b: {after: [a], ` + b + `}}}`, kro: `UNSUPPORTED_CAPABILITY|"a"|At resources.b.`},
		"the same condition":    {composition: `{` + maybe + `, b: {after: [a], include_when: ["${schema.spec.x}"], ` + b + `}}}`},
		"an inherited one":      {composition: `{` + maybe + `, b: {after: [a], template: {<<ConfigMap ${a.metadata.name}-b>>}}}}`},
		"hook between":          {composition: `resources: {` + a + `, h: {after: [a], hook: {command: [x]}}, b: {after: [h], ` + b + `}}`, kro: `UNSUPPORTED_CAPABILITY|"h"|At resources.h.`},
		"hook after":            {composition: `resources: {` + a + `, h: {after_ready: [a], hook: {command: [x]}}}`},
		"retained Namespace":    {composition: `resources: {space: {lifecycle: {deletion: retain}, template: {<<Namespace n>>}}}`},
		"late Namespace":        {composition: `resources: {` + a + `, space: {template: {<<Namespace ${a.metadata.name}>>}}}`, kro: `hoist_namespaces = false`},
		"not hoisted":           {composition: `{hoist_namespaces: false, resources: {` + a + `, space: {template: {<<Namespace ${a.metadata.name}>>}}}}`},
		"late singleton":        {composition: `resources: {` + a + `, s: {after: [a], singleton: k, composition: {}}}`, kro: `UNSUPPORTED_CAPABILITY|At resources.s.`},
		"inside a singleton":    {composition: `resources: {s: {singleton: k, composition: {resources: {b: {ignore_fields: [metadata], ` + b + `}}}}}`, kro: `UNSUPPORTED_CAPABILITY|"s/b"|At resources.s.composition.resources.b.`},
		"singleton's constant":  {composition: `{resources: {s: {singleton: k, composition: {status: {c: x}}}}, status: {c: "${s.status.c}"}}`},
		"its client-only field": {composition: `{resources: {s: {singleton: k, composition: {status: {c: "${schema.metadata.name}"}, status_modes: {c: client-only}}}},
			status: {c: "${s.status.c}"}}`, kro: `UNSUPPORTED_CAPABILITY|s.status.c|At status.c.`},
		"CRD in use":          {composition: `resources: {crd: {template: ` + widgetCRD + `}, w: {template: {<<Widget w>>}}}`, kro: `UNSUPPORTED_CAPABILITY|"crd"|At resources.crd.`},
		"text in a CRD":       {composition: `resources: {crd: {template: {<<CustomResourceDefinition c>>, spec: {group: '${"${x}"}'}}}}`, kro: `a CRD with ${ in it, as at spec.group`},
		"bracket in a key":    {composition: `resources: {w: {template: {<<Widget w>>, spec: {"a[0]": "${schema.metadata.name}"}}}}`, kro: `UNSUPPORTED_CAPABILITY|At resources.w.`},
		"long text":           {composition: `{inputs: {t: {value: "${x}` + strings.Repeat("x", 100_000) + `"}}, resources: {w: {template: {<<Widget w>>, spec: {t: "${inputs.t}"}}}}}`, kro: `UNSUPPORTED_CAPABILITY|100000|spec.t|At resources.w.`},
		"large":               {composition: `resources: {w: {template: {<<Widget w>>, spec: {t: ` + strings.Repeat("x", 1<<20) + `}}}}`, kro: `LIMIT_EXCEEDED|1048576`},
		"ready selection":     {composition: `resources: {all: {ready_when: ["${has(each.data)}"], external_ref: {<<ConfigMap>>, metadata: {selector: {}}}}}`, kro: `UNSUPPORTED_CAPABILITY|ready_when|At resources.all.`},
		"managed-by":          {composition: `resources: {w: {template: {<<Widget>>, metadata: {name: w, labels: {app.kubernetes.io/managed-by: Helm}}}}}`, kro: `warning: |UNSUPPORTED_CAPABILITY|At resources.w.template.metadata.labels.app.kubernetes.io/managed-by.`},
		"status key":          {composition: `status: {state: "${schema.metadata.name}"}`, kro: `KRO_STATUS_FIELD_RESERVED|At status.state.`},
		"spec field":          {composition: `schema: {typekro: string}`, kro: `At schema.typekro.`},
		"override of a child": {composition: `resources: {` + a + `}`, instance: `apply_overrides: {a: {strategy: replace}}`, kro: `UNSUPPORTED_CAPABILITY|At apply_overrides.a.`},
		"relay": {
			composition: `{status: {a: "${schema.metadata.name}"}, status_modes: {a: relay}}`,
			direct:      `UNSUPPORTED_CAPABILITY|status.a|At status.a.`, kro: `UNSUPPORTED_CAPABILITY|At status.a.`,
		},
		"generation":      {composition: `resources: {w: {template: {<<Widget w>>, spec: {g: "${schema.metadata.generation}"}}}}`, direct: `"w"|schema.metadata.generation|target = "kro"`},
		"in status":       {composition: `status: {g: "${schema.metadata.generation}"}`, direct: `kro.stored-instance|At status.g.`},
		"transition rule": {composition: `schema: {a: 'integer | validation="self >= oldSelf"'}`, direct: `self >= oldSelf|At schema.`},
	} {
		t.Run(name, func(t *testing.T) {
			for target, want := range map[policy.Target]string{policy.Direct: c.direct, policy.KRO: c.kro} {
				problems := refusals(t, target, c.composition, c.instance)
				if want != "" {
					sketch.WantProblems(t, problems, want)
				} else if sketch.WantProblems(t, problems); !problems.HasErrors() {
					deploy(t, target, c.composition, c.instance)
				}
			}
		})
	}
}

func TestHosts(t *testing.T) {
	const hook = `{schema: {x: boolean}, resources: {h: {include_when: ["${schema.spec.x}"], hook: {command: [x], satisfied_externally: %t}}}}`
	for _, target := range policy.Direct.Values() {
		check := func(host policy.Host, satisfied bool, instance string, want ...string) {
			t.Helper()
			sketch.WantProblems(t, compile.CheckHost(deploy(t, target, fmt.Sprintf(hook, satisfied), instance).instance, host), want...)
		}
		check(policy.Terraform, false, "spec: {x: true}", `UNSUPPORTED_CAPABILITY|"h"|satisfied_externally`)
		check(policy.Terraform, false, "spec: {x: false}")
		check(policy.Terraform, true, "spec: {x: true}")
		check(policy.Standalone, false, "spec: {x: true}")
	}
}

func TestThereIsNoImplicitDowngrade(t *testing.T) {
	sketch.WantProblems(t, capability.StandaloneHost.Negotiate([]policy.Capability{{ID: policy.FeatureHook, Version: 2}, {ID: "other.thing", Version: 1}}),
		"UNSUPPORTED_CAPABILITY|typekro.hook|Upgrade", "other.thing")
}

func TestBindings(t *testing.T) {
	for instance, want := range map[string][]string{
		``:                                      {`UNBOUND_INPUT|"image.ref"`},
		`artifacts: {image: {ref: 1}}`:          {`"image.ref"|At artifacts.image.`},
		`artifacts: {image: {ref: r, tag: t}}`:  {`UNKNOWN_REFERENCE|"tag"|At artifacts.image.tag.`},
		`artifacts: {image: {ref: r}, img: {}}`: {`UNKNOWN_REFERENCE|"img"|At artifacts.img.`},
		`artifacts: UNKNOWN`:                    nil,
	} {
		sketch.WantProblems(t, refusals(t, policy.Direct, everything, instance), want...)
	}
	p := deploy(t, policy.Direct, everything, bound).instance
	sketch.WantProblems(t, compile.CheckSecrets(p, []string{"password"}))
	sketch.WantProblems(t, compile.CheckSecrets(p, []string{"pasword"}), `Did you mean "password"?`, `UNBOUND_INPUT|"password"|At secrets_wo.`)
}

func TestApplyPolicies(t *testing.T) {
	const two = `resources: {web: {template: {<<ConfigMap a>>}}, job: {template: {<<Job b>>}}}`
	p := deploy(t, policy.Direct, two, `{apply: {immutable_field_policy: recreate}, apply_overrides: {job: {strategy: server-side-apply}}}`).instance
	sketch.WantTree(t, resourceOf(t, p, "web").Apply,
		`{strategy: create-or-patch, patchType: merge, existingResource: fail, immutableFieldPolicy: recreate, fieldManager: typekro}`)
	sketch.WantTree(t, resourceOf(t, p, "job").Apply,
		`{strategy: server-side-apply, existingResource: fail, immutableFieldPolicy: recreate, fieldManager: typekro, fieldConflictPolicy: fail}`)
	sketch.WantProblems(t, refusals(t, policy.Direct, two, `apply_overrides: {jobs: {strategy: replace}}`), `At apply_overrides.jobs.|Did you mean "job"?`)
}

func TestNamespacesAndCRDsGoBeforeWhatNeedsThem(t *testing.T) {
	p := deploy(t, policy.Direct, `resources:
	a: {template: {<<Widget>>, metadata: {name: a, namespace: one}}}
	b: {template: {<<ConfigMap b>>}}
	c: {template: {<<ConfigMap>>, metadata: {name: c, namespace: "${one.metadata.name}"}}}
	d: {template: {<<ConfigMap>>, metadata: {name: d, namespace: "${first.data.namespace}"}}}
	crd: {template: `+widgetCRD+`}
	first: {external_ref: {<<ConfigMap first>>}}
	home: {after: [first], template: {<<Namespace ${schema.metadata.namespace}>>}}
	one: {template: {<<Namespace one>>}}`, "namespace: home").instance
	var implied []string
	for _, edge := range p.Edges {
		if edge.Kind == policy.ReadyEdge {
			implied = append(implied, edge.From+" "+edge.To)
		}
	}
	wantLines(t, implied, "crd a", "one a", "home b", "one c", "home d", "one d")
}

func TestImmutableFieldsAreRecordedOnDirect(t *testing.T) {
	recorded := func(spec string) map[string]string {
		return deploy(t, policy.Direct, `schema: {db: {zone: "string | immutable=true"}, size: integer}`, "spec: "+spec).instance.ImmutableSpec
	}
	a, resized, moved := recorded("{db: {zone: a}}"), recorded("{db: {zone: a}, size: 2}"), recorded("{db: {zone: b}}")
	if zone := "spec.db.zone"; len(a) != 1 || a[zone] != resized[zone] || a[zone] == moved[zone] || recorded("{}") != nil {
		t.Errorf("%v, %v, %v", a, resized, moved)
	}
}

func TestAnImportedRGDKeepsItsPresentation(t *testing.T) {
	d := deploy(t, policy.KRO, `
allow_breaking_changes: true
source_yaml: |
	apiVersion: kro.run/v1alpha1
	kind: ResourceGraphDefinition
	metadata: {name: web, labels: {team: a}}
	spec:
		schema: {apiVersion: v1, kind: Web, group: example.com, scope: Cluster, shortNames: [wb], spec: {a: string}}`, "")
	rgd := resourceOf(t, d.definition, artifact.GraphID).Desired.WithPath(nil, "spec", "schema", "status")
	sketch.WantTree(t, expr.Keys("metadata", "annotations", artifact.GraphAnnotation).Remove(rgd.JSON()), `{apiVersion: kro.run/v1alpha1, kind: ResourceGraphDefinition,
		metadata: {name: web, labels: {team: a}, annotations: {kro.run/allow-breaking-changes: "true"}},
		spec: {schema: {apiVersion: v1, kind: Web, group: example.com, scope: Cluster, shortNames: [wb], spec: {a: string}}}}`)
}
