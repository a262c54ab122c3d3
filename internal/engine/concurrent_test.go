package engine

import (
	"fmt"
	"sync"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Instances share their composition, its compiled expressions and its RGD, all of which are made on first use.
func TestConcurrentInstancesOfOneCompositionAreAsIfAlone(t *testing.T) {
	for _, target := range []policy.Target{policy.Direct, policy.KRO} {
		prepare := func(e *Engine, i int) (*Composition, string) {
			arguments := configMapComposition("${schema.spec.words.map(w, w + '!').join(' ')}").
				With("target", expr.String(string(target))).With("schema", expr.FromJSON(object{"words": "[]string"}))
			c, problems := e.Load(arguments)
			name := fmt.Sprint("note-", i)
			deployment, found := Instance(c, expr.FromJSON(object{"name": name, "spec": object{"words": []any{"hello", name}}}), policy.Terraform)
			if deployment == nil {
				t.Error(problems, found)
				return nil, ""
			}
			return c, deployment.Plan.CompiledArtifact + deployment.Preview.Objects["config"].JSON()
		}

		const callers = 16
		var shared Engine
		var running sync.WaitGroup
		var compositions [callers]*Composition
		var results [callers]string
		for i := range callers {
			running.Go(func() { compositions[i], results[i] = prepare(&shared, i) })
		}
		running.Wait()
		for i := range callers {
			if _, alone := prepare(new(Engine), i); results[i] != alone {
				t.Errorf("%s: instance %d is %s, and alone it is %s", target, i, results[i], alone)
			}
			if compositions[i] != compositions[0] {
				t.Errorf("%s: the composition was loaded again for instance %d", target, i)
			}
		}
	}
}
