package source

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

const everything = `
name: web
kind: Web
api_version: example.com/v1
scope: Cluster
revision: 3
target: kro
schema: {text: 'string | default="${x}"', absent: null}
types: {Port: {number: integer}}
status: {ip: "${service.spec.clusterIP}", absent: null}
status_modes: {ip: client-only}
allow_inline_secrets: true
hoist_namespaces: "false"
allow_breaking_changes: true
generated_crd: delete-when-unused
apply: {strategy: server-side-apply, patch_type: null, field_manager: me, field_conflict_policy: force-owned-fields}
inputs:
  script: {value: "echo ${HOME}", sensitive: false}
  nothing: {value: null}
  password: {sensitive: true}
  image: {artifact: {outputs: [ref], kind: oci, descriptor: {context: "${x}"}}}
prerequisites: [{kind: A, data: "${x}", status: {}}, null, "kind: B\n---\nkind: C"]
aspects:
  - null
  - where: {kinds: [workloads], id: a, slot: b, name: c, namespace: d, labels: {tier: 1}}
    expect: exactly-one
    labels: {merge: {app: "${schema.metadata.name}"}}
    annotations: {replace: null}
    override: {"spec.replicas": {replace: 3, merge: null}, "podSpec.containers[*].env": {merge_by_name: []}}
resources:
  skipped: null
  service:
    template: {spec: {tls: {}, note: null, port: "${port}"}}
    include_when: ["${a}", null, true]
    ready_when: ["${b}"]
    for_each: {port: [80, "${c}"], host: "${d}"}
    slot: front
    resource_scope: Namespaced
    readiness: exists
    ignore_fields: [spec.replicas]
    after: [a]
    after_ready: [b]
    delete_after: [c]
    owned_by: d
    lifecycle: {creation: adopt, management: cooperative, deletion: delete-when-unused, unused_evidence: consumers, shared_scope: key}
  config: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${e}", selector: null}}}
  files: {manifests: "kind: D\ndata: ${x}"}
  none: {manifests: "# nothing"}
  migrate: {hook: {command: [sleep, 5, "", "${x}"], satisfied_externally: true}}
  cache:
    singleton: redis
    spec: {size: "${f}"}
    composition: {name: cache, kind: Cache, id: UNKNOWN, objects: UNKNOWN, phase: ready, record: UNKNOWN, definition_digest: UNKNOWN, timeouts: {create: 1m}}
`

// value reads YAML and parses its expressions.
func value(t *testing.T, text string) *expr.Value {
	t.Helper()
	return new(decoder).scan(given(t, text))
}

var ignorePlaces = cmp.Options{cmpopts.IgnoreTypes(diag.Place{}, map[string]diag.Place{})}

func TestEveryKeyReachesTheDefinition(t *testing.T) {
	want := &plan.Definition{
		Name: "web", Kind: "Web", APIVersion: "example.com/v1", Scope: policy.Cluster, Revision: "3", Target: policy.KRO,
		Schema:             given(t, `text: 'string | default="${x}"'`),
		Types:              given(t, `Port: {number: integer}`),
		Status:             value(t, `ip: ${service.spec.clusterIP}`),
		StatusModes:        []plan.StatusMode{{Path: expr.Keys("ip"), Mode: plan.ClientOnlyMode}},
		AllowInlineSecrets: true,
		KRO:                plan.KROOptions{AllowBreakingChanges: true, GeneratedCRD: policy.DeleteWhenUnused},
		Apply:              policy.Apply{Strategy: policy.ServerSideApply, FieldManager: "me", FieldConflictPolicy: policy.ConflictForce},
		Inputs: []plan.Input{
			{Name: "image", Kind: plan.ArtifactInput, Requirement: &plan.ArtifactRequirement{Kind: "oci", Outputs: []string{"ref"}, Descriptor: given(t, `context: ${x}`)}},
			{Name: "nothing", Kind: plan.OrdinaryInput, Value: expr.Null()},
			{Name: "password", Kind: plan.SensitiveInput},
			{Name: "script", Kind: plan.OrdinaryInput, Value: expr.String("echo ${HOME}")},
		},
		Prerequisites: given(t, `[{kind: A, data: "${x}"}, {kind: B}, {kind: C}]`).Items,
		Aspects: []aspect.Aspect{{
			Where:       aspect.Selector{Kinds: []string{"workloads"}, ID: "a", Slot: "b", Name: "c", Namespace: "d", Labels: map[string]string{"tier": "1"}},
			Expect:      aspect.ExactlyOne,
			Labels:      &aspect.Operation{Verb: aspect.Merge, Operand: value(t, `app: ${schema.metadata.name}`)},
			Annotations: &aspect.Operation{Verb: aspect.Replace, Operand: expr.Null()},
			Overrides: []aspect.Override{
				{Path: expr.Keys("podSpec", "containers").Each().Key("env"), Operation: aspect.Operation{Verb: aspect.MergeByName, Operand: expr.List()}},
				{Path: expr.Keys("spec", "replicas"), Operation: aspect.Operation{Verb: aspect.Replace, Operand: expr.Int(3)}},
			},
		}},
		Entries: []plan.Entry{
			{ID: "cache", Nested: &plan.Nested{Singleton: "redis", Spec: value(t, `size: ${f}`), Definition: &plan.Definition{
				Name: "cache", Kind: "Cache", APIVersion: "kro.run/v1alpha1", Scope: policy.Namespaced, Target: policy.Direct, KRO: plan.DefaultKROOptions(),
			}}},
			{ID: "config", ExternalRef: value(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: "${e}"}}`)},
			{ID: "files", Manifests: given(t, `[{kind: D, data: "${x}"}]`).Items},
			{ID: "migrate", Hook: &policy.Hook{Command: []string{"sleep", "5", "", "${x}"}, SatisfiedExternally: true}},
			{ID: "none", Manifests: []*expr.Value{}},
			{
				ID: "service", Template: value(t, `spec: {tls: {}, note: null, port: "${port}"}`),
				IncludeWhen: value(t, `["${a}", true]`).Items, ReadyWhen: value(t, `["${b}"]`).Items,
				ForEach: []expr.Iterator{{Name: "host", List: value(t, `${d}`)}, {Name: "port", List: value(t, `[80, "${c}"]`)}},
				Slot:    "front", ResourceScope: policy.Namespaced, Readiness: plan.Name{Text: "exists"}, IgnoreFields: []expr.Path{expr.Keys("spec", "replicas")},
				After: []plan.Name{{Text: "a"}}, AfterReady: []plan.Name{{Text: "b"}}, DeleteAfter: []plan.Name{{Text: "c"}}, OwnedBy: plan.Name{Text: "d"},
				Lifecycle: plan.LifecycleOptions{
					Creation: policy.Adopt, Management: policy.Cooperative, Deletion: policy.DeleteWhenUnused, UnusedEvidence: policy.Consumers, SharedScope: "key",
				},
			},
		},
	}
	got := mustDecode(t, given(t, everything))
	if diff := cmp.Diff(want, got, ignorePlaces); diff != "" {
		t.Fatal(diff)
	}
	service := got.Entries[5]
	places := fmt.Sprint(got.Places["kind"], service.Place, service.After[0].Place, service.Template.Get("spec", "port").Place, got.Prerequisites[2].Place)
	if want := "kind resources.service resources.service.after.0 resources.service.template.spec.port prerequisites.2, line 3, column 1"; places != want {
		t.Errorf("got the places %s", places)
	}
}

const named = "name: web\nkind: Web\n"

func entry(keys string) string { return named + "resources: {web: {" + keys + "}}" }

var faultyArguments = map[string]string{
	"name: web":                                                                  "has no kind",
	"[1]":                                                                        "must be an object, not a list",
	named + "apiVersion: a/v1":                                                   `INVALID_ARGUMENT|"apiVersion"|At apiVersion.|Did you mean "api_version"?`,
	named + "target: KRO":                                                        `INVALID_ARGUMENT|"KRO"|Did you mean "kro"?|At target.`,
	named + "scope: Global":                                                      `"Cluster", "Namespaced"`,
	named + `revision: ""`:                                                       "INVALID_ARGUMENT|At revision.",
	named + "generated_crd: delete":                                              `INVALID_ARGUMENT|"delete"|At generated_crd.`,
	named + "hoist_namespaces: 1":                                                "INVALID_ARGUMENT|integer|At hoist_namespaces.",
	named + "schema: [a]":                                                        "INVALID_ARGUMENT|At schema.",
	named + "status_modes: {a: client}":                                          `"client-only"`,
	named + "status_modes: {'a..b': auto}":                                       "INVALID_ARGUMENT|At status_modes.a..b.",
	named + "apply: {field_conflict_policy: fail}":                               "INVALID_ARGUMENT|At apply.field_conflict_policy.",
	named + "prerequisites: [1]":                                                 "INVALID_ARGUMENT|prerequisites[0]|At prerequisites.0.",
	named + `prerequisites: ["a: 1\na: 2"]`:                                      "INVALID_TEXT|prerequisites.0|line 2",
	named + "source_yaml: a\nextends: {}":                                        "INVALID_ARGUMENT|At extends.",
	named + "inputs: {a: 1}":                                                     "INVALID_ARGUMENT|inputs.a|{ value = X }|At inputs.a.",
	named + "inputs: {a: {}}":                                                    "INVALID_ARGUMENT|At inputs.a.",
	named + "inputs: {a: {sensitiv: true}}":                                      `Did you mean "sensitive"?`,
	named + "inputs: {a: {sensitive: true, value: x}}":                           "secrets_wo",
	named + "inputs: {a: {value: x, artifact: {}}}":                              "INVALID_ARGUMENT|At inputs.a.",
	named + "inputs: {a: {artifact: {outputs: []}}}":                             "at least one item",
	named + "aspects: [{where: {id: a}}]":                                        "INVALID_ARGUMENT|aspects[0]|At aspects.0.",
	named + "aspects: [{where: {kind: A}, labels: {merge: {}}}]":                 `Did you mean "kinds"?`,
	named + "aspects: [{where: {kinds: []}, labels: {merge: {}}}]":               "at least one item",
	named + `aspects: [{where: {id: ""}, labels: {merge: {}}}]`:                  "INVALID_ARGUMENT|At aspects.0.where.id.",
	named + `aspects: [{where: {name: "${a}"}, labels: {merge: {}}}]`:            "INVALID_ARGUMENT|At aspects.0.where.",
	named + "aspects: [{labels: {team: a}}]":                                     "Write { merge = VALUE }",
	named + "aspects: [{labels: {append: [a]}}]":                                 `INVALID_ARGUMENT|"merge"|"replace"|At aspects.0.labels.`,
	named + "aspects: [{override: {a: 3}}]":                                      "Write { replace = VALUE }",
	named + "aspects: [{override: {a: {mergeByName: []}}}]":                      `Did you mean "merge_by_name"?`,
	named + "aspects: [{override: {a: {replace: 1, append: []}}}]":               "INVALID_ARGUMENT|At aspects.0.override.a.",
	named + `aspects: [{override: {a.b: {replace: 1}, 'a["b"]': {replace: 2}}}]`: `INVALID_ARGUMENT|a.b|At aspects.0.override.a["b"].`,
	entry("slot: a"):                                                             `INVALID_ARGUMENT|"web"|At resources.web.`,
	entry("apiVersion: v1, kind: Pod"):                                           "INVALID_ARGUMENT|At resources.web.",
	entry("template: {}, hook: {}"):                                              `INVALID_ARGUMENT|"template"|"hook"|At resources.web.`,
	entry("template: text"):                                                      "INVALID_ARGUMENT|At resources.web.template.",
	entry("template: {}, includeWhen: []"):                                       `At resources.web.includeWhen.|Did you mean "include_when"?`,
	entry("template: {}, spec: {}"):                                              "INVALID_ARGUMENT|At resources.web.spec.",
	entry("template: {}, after: db"):                                             "INVALID_ARGUMENT|string|At resources.web.after.",
	entry("template: {}, include_when: [a.b]"):                                   "INVALID_ARGUMENT|include_when[0]|At resources.web.include_when.0.",
	entry(`template: {}, ready_when: ["${a}\n"]`):                                "INVALID_ARGUMENT|At resources.web.ready_when.0.",
	entry(`template: {}, for_each: "${a}"`):                                      "INVALID_ARGUMENT|At resources.web.for_each.",
	entry(`template: {}, for_each: [{a: [], b: []}]`):                            "INVALID_ARGUMENT|At resources.web.for_each.0.",
	entry(`template: {}, for_each: {a: 3}`):                                      "INVALID_ARGUMENT|At resources.web.for_each.a.",
	entry(`template: {}, ignore_fields: [""]`):                                   "INVALID_ARGUMENT|At resources.web.ignore_fields.0.",
	entry("template: {}, lifecycle: {deletion: keep}"):                           `"retain"`,
	entry("hook: {command: make}"):                                               "INVALID_ARGUMENT|At resources.web.hook.command.",
	entry("composition: {name: a}"):                                              "INVALID_ARGUMENT|At resources.web.composition.",
	entry("external_ref: {apiVersion: v1, kind: A, metadata: {labels: {}}}"):     `INVALID_ARGUMENT|"labels"|At resources.web.external_ref.metadata.labels.`,
	entry("composition: {name: a, kind: A}, spec: [1]"):                          "INVALID_ARGUMENT|At resources.web.spec.",
}

func TestFaultyArgumentsAreNamed(t *testing.T) {
	for text, want := range faultyArguments {
		t.Run(want, func(t *testing.T) {
			definition, problems := Composition(given(t, text))
			wantProblems(t, problems, want)
			if !definition.Partial {
				t.Error("the definition is not partial")
			}
		})
	}
	_, problems := Composition(nil)
	wantProblems(t, problems, "is null")
}

func TestAllProblemsComeInOneRun(t *testing.T) {
	definition, problems := Composition(given(t, named+`
targt: kro
resources:
  a: {template: {x: "${1 +}"}, readyWhen: []}
  b: {template: {}, lifecycle: {creation: adpot}}
`))
	wantProblems(t, problems, "At resources.a.template.x.", `"target"`, `"ready_when"`, `"adopt"`)
	if len(definition.Entries) != 2 {
		t.Errorf("got %d entries", len(definition.Entries))
	}
}

func TestASyntaxErrorLeavesTheRestWhole(t *testing.T) {
	definition, problems := Composition(given(t, entry(`template: {a: "${1 +}", b: "${c}"}, include_when: ["${(}"]`)))
	wantProblems(t, problems, "EXPRESSION_SYNTAX", "EXPRESSION_SYNTAX")
	if got := shown(definition.Entries[0].Template); definition.Partial || got != `{"a":"<unknown>","b":"<${c}>"}` {
		t.Errorf("partial: %t, template: %s", definition.Partial, got)
	}
}

func TestOnlyUnknownStructureMakesADefinitionPartial(t *testing.T) {
	for text, partial := range map[string]bool{
		entry("template: {a: UNKNOWN}, include_when: [UNKNOWN], for_each: {a: UNKNOWN}"): false,
		entry("composition: {name: a, kind: A}, spec: UNKNOWN"):                          false,
		named + "inputs: {a: {value: UNKNOWN}}\naspects: [{labels: {merge: UNKNOWN}}]":   false,
		named + "prerequisites: [{data: UNKNOWN}]\nid: UNKNOWN\ntimeouts: UNKNOWN":       false,
		"UNKNOWN": true,
		"source_yaml: UNKNOWN\nresources: {web: {slot: a}}":              true,
		"extends: {}\nsource_yaml: UNKNOWN":                              true,
		named + "inputs: {a: {sensitive: true, value: UNKNOWN}}":         true,
		"extends: {extends: UNKNOWN}":                                    true,
		entry("template: UNKNOWN"):                                       true,
		entry("template: {}, hook: UNKNOWN"):                             true,
		entry("composition: {name: UNKNOWN, kind: A}"):                   true,
		named + "prerequisites: [UNKNOWN]":                               true,
		named + "aspects: [{where: {id: UNKNOWN}, labels: {merge: {}}}]": true,
	} {
		definition, problems := Composition(given(t, text))
		if definition.Partial != partial || len(problems) > 0 || partial && len(definition.Aspects) > 0 {
			t.Errorf("%s: partial: %t, problems: %v", text, definition.Partial, problems)
		}
	}
}

// Validation sees a reference to a resource as an object whose attributes are all unknown.
func TestAResourceWithUnknownAttributesIsAccepted(t *testing.T) {
	var resource *expr.Value
	for _, key := range append(compositionKeys.Names(), compositionExtras...) {
		resource = resource.With(key, expr.UnknownValue())
	}
	for _, arguments := range []*expr.Value{
		resource, given(t, "{}").With("extends", resource), given(t, named).WithPath(resource, "resources", "inner", "composition"),
	} {
		if definition, problems := Composition(arguments); !definition.Partial || len(problems) > 0 {
			t.Errorf("partial: %t, problems: %v", definition.Partial, problems)
		}
	}
}

// hide returns v with some of its parts unknown.
func hide(t *rapid.T, v *expr.Value) *expr.Value {
	if rapid.IntRange(0, 30).Draw(t, "hide") == 17 {
		return expr.UnknownValue().At(v.Place)
	}
	part := func(v *expr.Value) *expr.Value { return hide(t, v) }
	return eachItem(part)(eachField(part)(v))
}

func TestAnUnknownValueIsNeverAnError(t *testing.T) {
	arguments := given(t, everything)
	rapid.Check(t, func(t *rapid.T) {
		if _, problems := Composition(hide(t, arguments)); len(problems) > 0 {
			t.Fatal(problems)
		}
	})
}

func TestExtendsMerges(t *testing.T) {
	got := mustDecode(t, given(t, `
name: child
kind: null
schema: {db: {size: integer}, image: string | default=a}
status: {b: "${b}"}
apply: {field_manager: me}
inputs: {a: {sensitive: true}}
prerequisites: [{kind: B}]
aspects: [{labels: {merge: {b: b}}}]
resources:
  web: {include_when: ["${b}"], after: [b], for_each: {b: []}, slot: b, lifecycle: {deletion: retain}}
  swapped: {template: {b: b}}
  inner: {spec: {b: b}}
  kept: null
  added: {template: {}}
extends:
  name: parent
  kind: Web
  phase: UNKNOWN
  schema: {db: {name: string}, image: string}
  status: {a: '${"${once}"}'}
  apply: {strategy: replace}
  inputs: {a: {value: 1}, b: {value: 2}}
  prerequisites: [{kind: A}]
  aspects: [{labels: {merge: {a: a}}}]
  resources:
    web: {template: {a: a}, include_when: ["${a}"], after: [a], for_each: [{z: []}], slot: a, lifecycle: {creation: adopt}}
    swapped: {composition: {name: a, kind: A}, spec: {}, slot: a}
    inner: {composition: {name: a, kind: A}, spec: {a: a}}
    kept: {template: {}}
`))
	want := mustDecode(t, given(t, `
name: child
kind: Web
schema: {db: {name: string, size: integer}, image: string | default=a}
status: {a: '${"${once}"}', b: "${b}"}
apply: {strategy: replace, field_manager: me}
inputs: {a: {sensitive: true}, b: {value: 2}}
prerequisites: [{kind: A}, {kind: B}]
aspects: [{labels: {merge: {a: a}}}, {labels: {merge: {b: b}}}]
resources:
  web: {template: {a: a}, include_when: ["${a}", "${b}"], after: [a, b], for_each: [{z: []}, {b: []}], slot: b, lifecycle: {creation: adopt, deletion: retain}}
  swapped: {template: {b: b}, slot: a}
  inner: {composition: {name: a, kind: A}, spec: {a: a, b: b}}
  kept: {template: {}}
  added: {template: {}}
`))
	if diff := cmp.Diff(want, got, ignorePlaces); diff != "" {
		t.Error(diff)
	}
}

func TestLimits(t *testing.T) {
	for _, wrapper := range []string{"{extends: %s}", "{name: a, kind: A, resources: {a: {composition: %s}}}"} {
		text := "{name: a, kind: A}"
		for range plan.MaxNesting {
			text = fmt.Sprintf(wrapper, text)
		}
		mustDecode(t, given(t, text))
		_, problems := Composition(given(t, fmt.Sprintf(wrapper, text)))
		wantProblems(t, problems, "limit of 16")
	}
	deep := expr.Int(1).WithPath(expr.Int(1), strings.Fields(strings.Repeat("a ", expr.MaxDepth))...)
	mustDecode(t, given(t, named).WithPath(deep, "resources", "web", "template"))
	_, problems := Composition(given(t, named).WithPath(deep, "resources", "web", "template", "a"))
	wantProblems(t, problems, "LIMIT_EXCEEDED|100|At resources.web.template.")

	many := map[string]*expr.Value{}
	for i := range plan.MaxNodes + 1 {
		many[fmt.Sprint("r", i)] = expr.Object(nil)
	}
	_, problems = Composition(given(t, named).With("resources", expr.Object(many)))
	wantProblems(t, problems, "LIMIT_EXCEEDED|10000|At resources.")
}

// FuzzComposition checks that no file breaks the decoder, and that nothing is left out in silence.
func FuzzComposition(f *testing.F) {
	f.Add([]byte(everything))
	f.Add([]byte(fullRGD))
	for text := range faultyArguments {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		arguments, problems := CompositionFile("app.yaml", data)
		if (arguments == nil) != problems.HasErrors() {
			t.Fatalf("got %s, %v", shown(arguments), problems)
		}
		if definition, problems := Composition(arguments); definition.Partial && !problems.HasErrors() {
			t.Error("a part was left out, with no error")
		}
	})
}
