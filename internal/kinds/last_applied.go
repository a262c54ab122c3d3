package kinds

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// LastApplied is where kubectl apply leaves a copy of an object. That of a Secret holds its data.
var LastApplied = expr.Keys("metadata", "annotations", corev1.LastAppliedConfigAnnotation)

// WithoutSecretCopies returns the objects with the LastApplied annotation removed from each Secret. The originals
// are not modified.
func WithoutSecretCopies(objects []map[string]any) []map[string]any {
	cleaned := make([]map[string]any, len(objects))
	for i, object := range objects {
		cleaned[i] = object
		if object["apiVersion"] == "v1" && object["kind"] == Secret.Kind {
			cleaned[i], _ = LastApplied.Remove(object).(map[string]any)
		}
	}
	return cleaned
}
