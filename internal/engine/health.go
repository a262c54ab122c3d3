package engine

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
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
func Judge(objects []*expr.Value) []Verdict {
	var verdicts []Verdict
	for _, value := range objects {
		object, _ := value.JSON().(map[string]any)
		result := readiness.CheckByKind(withGeneration(object))
		verdicts = append(verdicts, Verdict{artifact.RefOf(object), result.State, result.Reason})
	}
	return verdicts
}

// withGeneration takes the status for current if the generation, which a server always sets, has been cut out.
func withGeneration(object map[string]any) map[string]any {
	observed, reported, _ := unstructured.NestedInt64(object, "status", "observedGeneration")
	if meta := (&unstructured.Unstructured{Object: object}); reported && meta.GetGeneration() == 0 {
		meta.SetGeneration(max(observed, 1))
	}
	return object
}
