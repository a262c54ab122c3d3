package engine

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// Verdict is the health of one object.
type Verdict struct {
	artifact.Ref
	Health readiness.State `json:"health"`
	Reason string          `json:"reason"`
}

// Judge gives the health of each object by the rules of its kind.
func Judge(objects []*expr.Value) ([]Verdict, diag.List) {
	var problems diag.List
	var verdicts []Verdict
	for _, value := range objects {
		object, _ := value.JSON().(map[string]any)
		ref := artifact.RefOf(object)
		if ref.APIVersion == "" || ref.Kind == "" {
			problems.Add(diag.Errorf(diag.InvalidText, "this is no Kubernetes object: it needs an apiVersion and a kind").At(value.Place).
				Fix("Give objects as kubectl get -o yaml prints them."))
			continue
		}
		result := readiness.CheckByKind(withGeneration(object))
		verdicts = append(verdicts, Verdict{ref, result.State, result.Reason})
	}
	return verdicts, problems
}

// withGeneration takes the status for current if the generation, which a server always sets, has been cut out.
func withGeneration(object map[string]any) map[string]any {
	observed, reported, _ := unstructured.NestedInt64(object, "status", "observedGeneration")
	if meta := (&unstructured.Unstructured{Object: object}); reported && meta.GetGeneration() == 0 {
		meta.SetGeneration(max(observed, 1))
	}
	return object
}
