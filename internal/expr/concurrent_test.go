package expr_test

import (
	"sync"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// The program and the adapters of the schema are made on first use.
func TestConcurrentEvaluationsShareAnExpressionAndASchema(t *testing.T) {
	value := parse(t, `service.ports.map(p, p + 1)[0]`)
	schema := expr.ObjectSchema(map[string]spec.Schema{"ports": *spec.ArrayProperty(spec.Int64Property())})
	var running sync.WaitGroup
	for port := range int64(16) {
		running.Go(func() {
			got, err := value.Eval(expr.Scope{"service": {Data: object{"ports": []any{port}}, Schema: schema}})
			if got != port+1 || err != nil {
				t.Errorf("port %d gives %v, %v", port, got, err)
			}
		})
	}
	running.Wait()
}
