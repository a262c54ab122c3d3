package evaluate_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestANodeIsAtMostAsActiveAsWhatItReads(t *testing.T) {
	conditions := map[evaluate.Activity]any{
		evaluate.Active: true, evaluate.Undecided: expr.Symbolic{Text: "live"}, evaluate.Unknown: expr.Unknown{}, evaluate.Inactive: false,
	}
	for producer := range conditions {
		for own, condition := range conditions {
			for edge, spreads := range map[policy.EdgeKind]bool{policy.OutputEdge: true, policy.OwnershipEdge: true, policy.ReadyEdge: false, policy.ExistenceEdge: false} {
				consumer := artifact.Resource{ID: "consumer", Intent: policy.Intent{
					Desired:    expr.Object(map[string]*expr.Value{"kind": expr.String("ConfigMap")}),
					Activation: []*expr.Value{expr.Ident("condition").Value()},
				}}
				plan := &artifact.Plan{
					Resources: []artifact.Resource{{ID: "producer"}, consumer},
					Edges:     []policy.Edge{{Kind: edge, From: "producer", To: "consumer"}},
				}
				evaluator := evaluate.New(plan, expr.Scope{"condition": {Data: condition}})
				result, err := evaluator.Node(&consumer, consumer.Desired, evaluate.Values{"producer": {Activity: producer}})

				want := own
				if spreads {
					want = max(own, producer)
				}
				if hasObjects := len(result.Objects) > 0; err != nil || result.Activity != want || hasObjects != (want <= evaluate.Undecided) {
					t.Errorf("producer %d, condition %d, %s edge: got %+v, %v; want activity %d", producer, own, edge, result, err, want)
				}
			}
		}
	}
}
