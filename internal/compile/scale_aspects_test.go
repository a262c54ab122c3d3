package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// repeated joins count copies of a format, in which %[1]d is the copy's number.
func repeated(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ", ")
}

func benchmarkPlan(b *testing.B, composition string, units int) {
	b.Helper()
	arguments := sketch.Arguments(b, composition)
	for b.Loop() {
		_, instance := sketch.Compile(b, capture(b, policy.Direct, arguments), sketch.Instance(b, ""))
		previewed, problems := preview.Of(instance)
		sketch.Must(b, previewed, problems)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*units), "ns/unit")
}

// BenchmarkAspects reports the time for each pair of a node and an aspect, which stays level.
func BenchmarkAspects(b *testing.B) {
	for name, aspect := range map[string]string{
		"own label":  `{labels: {merge: {l%[1]d: v}}}`,
		"same label": `{labels: {merge: {l: v%[1]d}}}`,
		"own field":  `{override: {data.k%[1]d: {replace: v}}}`,
		"one node":   `{where: {id: n%[1]d}, labels: {merge: {l: v}}}`,
		"options":    `{options: {lifecycle: {deletion: retain}}, annotations: {merge: {a: v%[1]d}}}`,
	} {
		for _, count := range []int{100, 316, 1000} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				benchmarkPlan(b, `{resources: {`+repeated(count, `n%[1]d: {template: {<<ConfigMap n%[1]d>>}}`)+`}, aspects: [`+repeated(count, aspect)+`]}`, count*count)
			})
		}
	}
}

// BenchmarkSecretFields reports the time for each field that is computed from a secret, which stays level.
func BenchmarkSecretFields(b *testing.B) {
	for _, count := range []int{100, 1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			benchmarkPlan(b, `{inputs: {p: {sensitive: true}}, resources: {
				a: {template: {<<ConfigMap a>>, data: {`+repeated(count, `k%[1]d: "%[1]d${inputs.p}"`)+`}}},
				b: {template: {<<ConfigMap b>>, data: {`+repeated(count, `k%[1]d: "${a.data.k%[1]d}"`)+`}}}}}`, 2*count)
		})
	}
}
