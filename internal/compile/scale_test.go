package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// chain returns a composition whose every node reads, follows and outlasts
// another, has a condition of its own, and carries a secret onward.
func chain(nodes int) string {
	var text strings.Builder
	text.WriteString("inputs: {p: {sensitive: true}}\nschema: {size: 'integer | default=0'}\nresources:\n")
	text.WriteString(`  n0: {template: {<<ConfigMap n0>>, data: {p: "${inputs.p}"}}}` + "\n")
	for i := 1; i < nodes; i++ {
		fmt.Fprintf(&text, `  n%d: {after: [n%d], delete_after: [n%d], include_when: ["${schema.spec.size < %[1]d}"], template: {<<ConfigMap n%[1]d>>, data: {p: "${n%[4]d.data.p}"}}}`+"\n",
			i, i/2, nodes, i-1)
	}
	fmt.Fprintf(&text, `  n%d: {after: [n%d], template: {<<Namespace last>>}}`, nodes, nodes-1)
	return text.String()
}

// BenchmarkPipeline reports the time for each node, which stays level as the graph grows.
func BenchmarkPipeline(b *testing.B) {
	for _, nodes := range []int{100, 1000, plan.MaxNodes - 1} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			arguments := sketch.Arguments(b, chain(nodes))
			for b.Loop() {
				definition, instance := sketch.Compile(b, capture(b, policy.Direct, arguments), sketch.Instance(b, ""))
				previewed, problems := preview.Of(instance)
				sketch.Must(b, previewed, problems)
				text, problems := render.YAML(definition, instance, render.Options{AllowPlaintextSecrets: true, Secrets: map[string]string{"p": "x"}})
				sketch.Must(b, &text, problems)
				// At these sizes KRO would be refused the graph, but only once it has been written.
				compile.Definition(capture(b, policy.KRO, arguments))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*nodes), "µs/node")
		})
	}
}
