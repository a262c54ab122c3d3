package aspect_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/aspect"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

func drawObject(t *rapid.T, values ...string) []string {
	var fields []string
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 0, 3, rapid.ID).Draw(t, "keys") {
		fields = append(fields, key+": "+rapid.SampledFrom(values).Draw(t, "value"))
	}
	return fields
}

// drawOperand returns YAML that suits the verb, with fields of the given values.
func drawOperand(t *rapid.T, verb aspect.Verb, values ...string) string {
	if verb == aspect.Merge {
		return "{" + strings.Join(drawObject(t, values...), ", ") + "}"
	}
	var items []string
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"p", "q", "r"}), 0, 3, rapid.ID).Draw(t, "names") {
		items = append(items, "{"+strings.Join(append(drawObject(t, values...), "name: "+name), ", ")+"}")
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func TestAnOperationMeansTheSameOnExpressions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		verb := rapid.SampledFrom([]aspect.Verb{aspect.Merge, aspect.Append, aspect.MergeByName}).Draw(t, "verb")
		form := rapid.SampledFrom([]struct{ outer, operand string }{
			{"{inner: '${data.outer.inner}'}", ""}, {"'${data.outer}'", ""}, {"", "'${data.operand}'"}, {"'${data.?outer}'", "'${data.?operand}'"},
		}).Draw(t, "form")
		values := []string{"1", "x", "{z: 1}", "[1]"}
		outer := "{inner: " + drawOperand(t, verb, values...) + "}"
		if form.operand == "" && verb != aspect.Append {
			values = append(values, "null")
		}
		operand := drawOperand(t, verb, values...)
		scope := expr.Scope{"data": {Data: object(t, "{outer: "+outer+", operand: "+operand+"}").JSON()}}
		evaluate := func(outer, operand string) string {
			result, problems := edited(t, override(fmt.Sprintf("outer.inner: {%s: %s}", verb, operand)), "{outer: "+outer+"}")
			tree, err := result.Eval(scope)
			if err != nil || len(problems) > 0 {
				t.Fatalf("%v %v", err, problems)
			}
			return shown(tree)
		}
		if got, want := evaluate(cmp.Or(form.outer, outer), cmp.Or(form.operand, operand)), evaluate(outer, operand); got != want {
			t.Fatalf("as CEL it gives %s, and on literals %s", got, want)
		}
	})
}

// A composition in which every operation meets an expression.
const (
	loweredSchema = `{name: string, sidecar: boolean, labels: "map[string]string", notes: "map[string]string", security: {runAsUser: integer},
		args: "[]string | uniqueItems=true", env: "[]Variable", values: object}`
	loweredTypes    = `{Variable: {name: string, value: string}}`
	loweredSpec     = `{name: proxy, sidecar: false, labels: {a: a, gone: a}, security: {runAsUser: 1}, args: [a], env: [{name: A, value: a}], values: {image: {name: a}}}`
	loweredTemplate = `{apiVersion: v1, kind: PodTemplate,
		metadata: {name: web, labels: "${schema.spec.labels}", annotations: "${schema.spec.?notes}"},
		template: {spec: {
			securityContext: "${schema.spec.security}",
			nodeSelector: "${schema.spec.sidecar ? schema.spec.labels : omit()}",
			affinity: "${schema.spec.values.?affinity}",
			containers: [
				{name: web, image: a, args: "${schema.spec.args}", env: "${schema.spec.env}"},
				"${schema.spec.sidecar ? {'name': 'out', 'image': 'a'} : omit()}",
				"${!schema.spec.sidecar ? {'name': 'in', 'image': 'a'} : omit()}"],
			initContainers: [{name: "${schema.spec.name}", image: a, stdin: true}]}}}`
	loweredAspects = `{labels: {merge: {b: b, gone: null}}, annotations: {merge: "${schema.spec.labels}"}, override: {
		podSpec.securityContext: {merge: {runAsNonRoot: true}},
		podSpec.securityContext.seccompProfile.type: {replace: RuntimeDefault},
		podSpec.nodeSelector: {merge: {disk: ssd}},
		podSpec.affinity.nodeAffinity: {replace: {}},
		"podSpec.containers[0].args": {append: [a, b]},
		"podSpec.containers[*].env": {merge_by_name: [{name: A, value: null, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}, {name: B, value: b}]},
		podSpec.initContainers: {merge_by_name: [{name: proxy, image: b}]}}}`
	loweredEnv    = `[{name: A, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}, {name: B, value: b}]`
	loweredResult = `{apiVersion: v1, kind: PodTemplate,
		metadata: {name: web, labels: {a: a, b: b}, annotations: {a: a, gone: a}},
		template: {spec: {
			securityContext: {runAsUser: 1, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
			nodeSelector: {disk: ssd},
			affinity: {nodeAffinity: {}},
			containers: [{name: web, image: a, args: [a, a, b], env: ` + loweredEnv + `}, {name: in, image: a, env: ` + loweredEnv + `}],
			initContainers: [{name: proxy, image: b, stdin: true}]}}}`
)

func TestLoweredOperationsTypeCheck(t *testing.T) {
	arguments, _ := source.CompositionFile("app.yaml", fmt.Appendf(nil,
		"{name: a, kind: A, schema: %s, types: %s, aspects: [%s], resources: {web: {template: %s}}}", loweredSchema, loweredTypes, loweredAspects, loweredTemplate))
	definition, problems := source.Composition(arguments)
	if composition, faults := plan.Capture(definition); composition == nil || len(problems) > 0 {
		t.Errorf("%v %v", problems, faults)
	}
}
