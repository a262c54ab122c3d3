package rgd

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// readsMetadata reports whether KRO computes anything from the instance's labels or annotations.
func (s Source) readsMetadata() bool {
	var values []*expr.Value
	for _, node := range s.Nodes {
		if !s.Outside[node.ID] {
			values = append(values, node.Inputs()...)
		}
	}
	for _, projection := range s.Status.Projections {
		if projection.PersistedPath != nil {
			values = append(values, projection.Value)
		}
	}
	labels, annotations := expr.Keys("metadata", "labels"), expr.Keys("metadata", "annotations")
	return slices.ContainsFunc(expr.List(values...).References(), func(reference expr.Reference) bool {
		return reference.Root == expr.InstanceRoot && (reference.Path.Overlaps(labels) || reference.Path.Overlaps(annotations))
	})
}
