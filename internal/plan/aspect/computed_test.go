package aspect_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func TestAPathMeansTheSameInAComputedList(t *testing.T) {
	const data = `{pod: {containers: [{name: a, port: 80, env: [{name: X}, {name: Z}]}, {name: b, env: null, security: null}, {port: 81}], byName: {a: {k: 1}, b: {}}}}`
	scope := expr.Scope{"data": {Data: object(t, data).JSON()}}
	evaluate := func(operations, template string) string {
		t.Helper()
		result, problems := edited(t, override(operations), template)
		tree, err := result.Eval(scope)
		if err != nil || len(problems) > 0 {
			t.Fatalf("%s on %s: %v %v", operations, template, err, problems)
		}
		return shown(tree)
	}
	for _, operations := range []string{
		`"pod.containers[*].security.user": {replace: 1}`,
		`"pod.containers[*]": {merge: {pull: Always, port: null}}`,
		`"pod.containers[*].env": {merge_by_name: [{name: X, value: x}]}, "pod.containers[name=b].env": {append: [{name: B}]}`,
		`"pod.containers[*].env[*].value": {replace: v}`,
		`"pod.containers[*].env[name=X]": {replace: null}`,
		`"pod.containers[*].port": {replace: null}`,
		`"pod.containers[port=80].name": {replace: web}`,
		`"pod.containers[1].name": {replace: second}, "pod.containers[0].env[1]": {replace: null}`,
		`"pod.byName[*].k": {replace: 2}`,
	} {
		want := evaluate(operations, data) // null fields are left out of the result
		for _, template := range []string{
			`{pod: "${data.pod}"}`,
			`{pod: "${data.?pod}"}`,
			`{pod: {containers: "${data.pod.containers + [omit()]}", byName: "${has(data.pod) ? data.pod.byName : omit()}"}}`,
		} {
			if got := evaluate(operations, template); got != want {
				t.Errorf("%s on %s\n  gives %s\n  want  %s", operations, template, got, want)
			}
		}
	}
	for template, want := range map[string]string{
		`{a: "${data.?none}"}`:                                               `{}`,
		`{a: "${has(data.none) ? data.none : omit()}"}`:                      `{}`,
		`{a: ["${data.?none.orValue(omit())}"]}`:                             `{a: []}`,
		`{a: ["${data.pod.byName.?b.orValue(omit())}"]}`:                     `{a: [{b: 1}]}`,
		`{a: "${[1, 2].map(n, n == 1 ? dyn({'k': omit()}) : dyn(omit()))}"}`: `{a: [{b: 1}]}`,
	} {
		if got := evaluate(`"a[*].b": {replace: 1}`, template); got != shown(object(t, want).JSON()) {
			t.Errorf("%s gives %s, want %s", template, got, want)
		}
	}
}
