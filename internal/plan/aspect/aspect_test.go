package aspect_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

type testingT interface {
	Helper()
	Fatalf(string, ...any)
}

// read decodes aspects and resources from YAML, in which the word UNKNOWN is an unknown value.
func read(t testingT, aspects, resources string) ([]aspect.Aspect, []aspect.Subject) {
	t.Helper()
	arguments, problems := source.CompositionFile("app.yaml", fmt.Appendf(nil, "name: a\nkind: A\naspects: [%s]\nresources: {%s}", aspects, resources))
	definition, faults := source.Composition(arguments.Map(func(leaf *expr.Value) *expr.Value {
		if leaf.Literal == "UNKNOWN" {
			return expr.UnknownValue()
		}
		return leaf
	}))
	if len(problems)+len(faults) > 0 {
		t.Fatalf("%v %v", problems, faults)
	}
	var subjects []aspect.Subject
	for _, entry := range definition.Entries {
		subjects = append(subjects, aspect.Subject{ID: entry.ID, Slot: entry.Slot, Object: entry.Template})
	}
	return definition.Aspects, subjects
}

func object(t testingT, template string) *expr.Value {
	t.Helper()
	_, subjects := read(t, "", "web: {template: "+template+"}")
	return subjects[0].Object
}

// edited applies aspects to one template.
func edited(t testingT, aspects, template string) (*expr.Value, diag.List) {
	t.Helper()
	subjects, problems := aspect.Apply(read(t, aspects, "web: {template: "+template+"}"))
	return subjects[0].Object, problems
}

func override(operations string) string { return "{override: {" + operations + "}}" }

func shown(tree any) string {
	data, _ := json.Marshal(tree)
	return string(data)
}

func TestEdits(t *testing.T) {
	const containers = "{c: [{name: a, x: 1}, {name: b, x: 1}]}"
	for name, test := range map[string]struct{ aspects, template, want string }{
		"replace":                 {override("a.b: {replace: 3}"), "{a: {b: 1, c: 2}}", "{a: {b: 3, c: 2}}"},
		"replace with null":       {override("a.b: {replace: null}"), "{a: {b: 1}}", "{a: {}}"},
		"merge is shallow":        {override("a: {merge: {b: {x: 1}, c: null}}"), "{a: {b: {z: 2}, c: 1, d: 1}}", "{a: {b: {x: 1}, d: 1}}"},
		"append":                  {override("a: {append: [1, null, '${x}']}"), "{a: [1]}", "{a: [1, 1, '${x}']}"},
		"merge by name":           {override("c: {merge_by_name: [{name: b, x: null, z: 2}, {name: c, x: null}]}"), containers, "{c: [{name: a, x: 1}, {name: b, z: 2}, {name: c}]}"},
		"the same computed name":  {override("c: {merge_by_name: [{name: '${x}', z: 2}]}"), "{c: [{name: '${x}', x: 1}]}", "{c: [{name: '${x}', x: 1, z: 2}]}"},
		"a name that cannot be":   {override("c: {merge_by_name: [{name: proxy}]}"), "{c: [{name: '${x}-web'}]}", "{c: [{name: '${x}-web'}, {name: proxy}]}"},
		"absent fields":           {override("a.a: {replace: 1}, a.b: {merge: {x: 1}}, a.c: {append: [1]}, a.d: {merge_by_name: [{name: x}]}"), "{a: null}", "{a: {a: 1, b: {x: 1}, c: [1], d: [{name: x}]}}"},
		"empty operands":          {override("a.b: {merge: {}}, a.c: {append: []}, a.d: {merge: {x: null}}, e: {append: []}"), "{e: '${x}'}", "{e: '${x}'}"},
		"an operand alone":        {override("a: {merge: '${x}'}"), "{}", "{a: '${x}'}"},
		"dotted key":              {override(`'a["b.c/d"]': {replace: 1}`), "{}", "{a: {b.c/d: 1}}"},
		"index":                   {override("'c[1].x': {replace: 2}"), containers, "{c: [{name: a, x: 1}, {name: b, x: 2}]}"},
		"item by name":            {override("'c[name=a]': {replace: null}"), containers, "{c: [{name: b, x: 1}]}"},
		"item by number":          {override("'p[port=80].x': {replace: 1}"), "{p: [{port: 80}, {port: 81}]}", "{p: [{port: 80, x: 1}, {port: 81}]}"},
		"every value of a map":    {override("'m[*]': {merge: {x: 1}}"), "{m: {a: {}, b: {}}}", "{m: {a: {x: 1}, b: {x: 1}}}"},
		"specific after general":  {override("'c[name=a].x': {replace: 3}, 'c[*].x': {replace: 2}, c: {append: [{name: c}]}"), containers, "{c: [{name: a, x: 3}, {name: b, x: 2}, {name: c, x: 2}]}"},
		"labels and annotations":  {"{labels: {merge: {b: b}}, annotations: {replace: {b: b}}}", "{metadata: {labels: {a: a}, annotations: {a: a}}}", "{metadata: {labels: {a: a, b: b}, annotations: {b: b}}}"},
		"removing absent labels":  {"{labels: {replace: null}}", "{}", "{}"},
		"each sees the last":      {"{labels: {merge: {a: a}}}, {where: {labels: {a: a}}, override: {x: {replace: 1}}}", "{}", "{metadata: {labels: {a: a}}, x: 1}"},
		"a Pod":                   {override("podSpec.a: {replace: 1}, podMetadata.b: {replace: 2}"), "{apiVersion: v1, kind: Pod}", "{apiVersion: v1, kind: Pod, spec: {a: 1}, metadata: {b: 2}}"},
		"a CronJob":               {override("podSpec.a: {replace: 1}, spec.jobTemplate.spec: {replace: {}}"), "{apiVersion: batch/v1, kind: CronJob}", "{apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {a: 1}}}}}}"},
		"unknown field":           {override("'a[0].b': {replace: 1}, c: {append: [1]}, d: {replace: 1}"), "{a: UNKNOWN, c: UNKNOWN, d: UNKNOWN}", "{a: UNKNOWN, c: UNKNOWN, d: 1}"},
		"unknown operand":         {override("a: {merge: UNKNOWN}, b: {merge: {x: UNKNOWN}}, c: {merge: {x: UNKNOWN}}"), "{a: {}, b: {z: 1}, c: '${x}'}", "{a: UNKNOWN, b: {x: UNKNOWN, z: 1}, c: UNKNOWN}"},
		"unknown name of an item": {override("'c[name=a].x': {replace: 1}, d: {merge_by_name: [{name: a}]}"), "{c: [{name: UNKNOWN, z: 1}], d: [{name: UNKNOWN}]}", "{c: [{name: UNKNOWN, x: UNKNOWN, z: 1}], d: UNKNOWN}"},
		"unknown name":            {"{where: {name: a}, override: {x: {replace: 1}}}", "{metadata: {name: UNKNOWN}, z: 1}", "{metadata: {name: UNKNOWN}, x: UNKNOWN, z: 1}"},
	} {
		aspects, subjects := read(t, test.aspects, "web: {template: "+test.template+"}")
		got, problems := aspect.Apply(aspects, subjects)
		if !got[0].Object.Equal(object(t, test.want)) || len(problems) > 0 {
			t.Errorf("%s: got %s, %v", name, shown(got[0].Object.JSON()), problems)
		}
		if !subjects[0].Object.Equal(object(t, test.template)) {
			t.Errorf("%s: the subject was changed in place", name)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ operations, template, want string }{
		{"kind: {replace: A}", "{}", "what kind of object"},
		{"apiVersion.a: {replace: A}", "{}", "what kind of object"},
		{"'[*]': {replace: A}", "{kind: B}", "must start with a key"},
		{"a: {merge: [1]}", "{}", "merge takes an object, not a list"},
		{"a: {append: 'a${x}'}", "{}", "append takes a list, not a string"},
		{"a: {merge_by_name: [{x: 1}]}", "{}", "item 0 of merge_by_name has no name"},
		{"a: {merge_by_name: [{name: a}, {name: a}]}", "{}", "two items"},
		{"a: {append: [1]}", "{a: {}}", `"web", at a: append needs a list, but this is an object`},
		{"a.b: {replace: 1}", "{a: [1]}", "Pick its items"},
		{"'a[*].b': {replace: 1}", "{a: [{}, 1]}", "at a[1]: the path goes on with b, but this is an integer"},
		{"a: {merge_by_name: [{name: a}]}", "{a: ['${x ? y : omit()}']}", "may be left out"},
		{"'a[name=b].c': {replace: 1}", "{a: [{name: a}]}", `a[name=b].c matches nothing in "web"`},
		{"'a.b[*].c': {replace: 1}", "{}", "matches nothing"},
		{"'a[1]': {replace: 1}", "{a: [0]}", "matches nothing"},
		{"a.b: {replace: null}", "{}", "matches nothing"},
		{"podSpec.a: {replace: 1}", "{apiVersion: v1, kind: Service}", "matches nothing"},
	} {
		got, problems := edited(t, override(test.operations), test.template)
		if len(problems) != 1 || !problems.HasErrors() || !strings.Contains(problems[0].Error(), test.want) || problems[0].Place.Line != 3 {
			t.Errorf("%s on %s: got %v", test.operations, test.template, problems)
		}
		if !got.Equal(object(t, test.template)) {
			t.Errorf("%s changed %s to %s", test.operations, test.template, shown(got.JSON()))
		}
	}
}

func TestAComputedNameOfAnItemIsReported(t *testing.T) {
	got, problems := edited(t, override("'c[name=a].x': {replace: 1}"), "{c: [{name: a}, {name: '${x}'}]}")
	if !got.Equal(object(t, "{c: [{name: a, x: 1}, {name: '${x}'}]}")) || problems.HasErrors() || !problems.Has(diag.AspectUndecided) {
		t.Errorf("got %s, %v", shown(got.JSON()), problems)
	}
}

const application = `
  cron: {slot: batch, template: {apiVersion: batch/v1, kind: CronJob, metadata: {name: "${x}-a-${x}-job", namespace: "${x}", labels: "${x}"}}},
  deployment: {template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: prod, labels: {tier: front, team: a}}}},
  role: {template: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "role-${x}"}}},
  service: {template: {apiVersion: v1, kind: Service, metadata: {name: web, labels: {tier: front}}}}`

func TestSelectors(t *testing.T) {
	for _, test := range []struct{ keys, matched, undecided, problem string }{
		{"where: {}", "cron deployment role service", "", ""},
		{"where: {kinds: [workloads]}", "cron deployment", "", ""},
		{"where: {kinds: [service, Deployment.apps, CronJob.other]}", "deployment service", "", ""},
		{"where: {id: role}, expect: exactly-one", "role", "", ""},
		{"where: {slot: batch}", "cron", "", ""},
		{"where: {name: web}", "deployment service", "", ""},
		{"where: {name: role-a-b-job}, expect: zero-or-more", "", "cron role", ""},
		{"where: {name: a-job}, expect: zero-or-more", "", "", ""},
		{"where: {namespace: prod}", "deployment", "cron service", ""},
		{"where: {labels: {tier: front, team: a}}", "deployment", "cron", ""},
		{"where: {labels: {tier: front}, kinds: [Service]}", "service", "", ""},
		{"where: {name: web}, expect: exactly-one", "deployment service", "", `matches 2: "deployment", "service"`},
		{"where: {id: servce}", "", "", `Did you mean "service"?`},
		{"where: {kinds: [Deployments]}", "", "", `Did you mean "Deployment"?`},
		{"where: {id: role, slot: batch}", "", "", `set expect = "zero-or-more"`},
	} {
		subjects, problems := aspect.Apply(read(t, "{"+test.keys+", override: {hit: {replace: 1}}}", application))
		var matched, undecided []string
		for _, subject := range subjects {
			if subject.Object.Get("hit") != nil {
				matched = append(matched, subject.ID)
			}
		}
		for _, problem := range problems {
			if problem.Code == diag.AspectUndecided {
				undecided = append(undecided, problem.Node)
			}
		}
		if strings.Join(matched, " ") != test.matched || strings.Join(undecided, " ") != test.undecided ||
			problems.HasErrors() != (test.problem != "") || !strings.Contains(fmt.Sprint(problems), test.problem) {
			t.Errorf("%s: matched %v, with %v", test.keys, matched, problems)
		}
	}
}

func TestAPathNeedsOnlyOneResource(t *testing.T) {
	subjects, problems := aspect.Apply(read(t, override("podSpec.priority: {replace: 1}"), application))
	if len(problems) > 0 || subjects[1].Object.Get("spec", "template", "spec", "priority") == nil || subjects[3].Object.Get("spec") != nil {
		t.Errorf("got %v", problems)
	}
}

func TestManifest(t *testing.T) {
	aspects, _ := read(t, `
  {where: {kinds: [Service, workloads], slot: a, labels: {a: b}}, labels: {merge: {a: b}}, override: {a.b: {replace: null}}},
  {where: {kinds: [Workloads, service], slot: a, labels: {a: b}}, labels: {merge: {a: b}}, override: {'a["b"]': {replace: null}}, expect: one-or-more}`, "")
	entry := aspects[0].Manifest(2)
	const want = `{"expect":"one-or-more","labels":{"merge":{"a":"b"}},"override":{"a.b":{"replace":null}},"where":{"kinds":["service","workloads"],"labels":{"a":"b"},"slot":"a"}}`
	if got := shown(entry.Configuration.JSON()); got != want || entry.ID != "typekro.aspect/service+workloads/metadata+override" || entry.Order != 2 {
		t.Errorf("got %s at %d, with %s", entry.ID, entry.Order, got)
	}
	if respelled := aspects[1].Manifest(2); shown(respelled) != shown(entry) {
		t.Errorf("another spelling gives %s", shown(respelled))
	}
}
