package rgd

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// indexed is a Source with what the writer and the refusals look up in it.
type indexed struct {
	Source
	byID map[string]*plan.Node
	// gated holds, by dependent, the existence and ready edges between two of KRO's nodes.
	gated map[string][]policy.Edge
	// awaited marks the nodes that another of KRO's is after_ready.
	awaited map[string]bool
	// read marks the nodes that the graph or its status reads, directly or not.
	read map[string]bool
	// kinds are those of the RGD's resources.
	kinds map[schema.GroupKind]bool
	// instanceSchema is that of the variable schema.
	instanceSchema *spec.Schema
	renamed        artifact.Renamed
}

func index(source Source) indexed {
	s := indexed{
		Source: source, byID: plan.ByID(source.Nodes), renamed: renamesOf(source.Nodes), gated: map[string][]policy.Edge{},
		awaited: map[string]bool{}, read: map[string]bool{}, kinds: map[schema.GroupKind]bool{},
	}
	s.instanceSchema, _ = expr.InstanceSchema(s.Schemas.Spec.OpenAPI, true) // Capture has checked it.
	for _, edge := range s.Edges {
		if (edge.Kind == policy.ExistenceEdge || edge.Kind == policy.ReadyEdge) && !s.Outside[edge.From] && !s.Outside[edge.To] {
			s.gated[edge.To] = append(s.gated[edge.To], edge)
			s.awaited[edge.From] = s.awaited[edge.From] || edge.Kind == policy.ReadyEdge
		}
	}
	for _, projection := range s.Status.Projections {
		if projection.PersistedPath != nil {
			s.markRead(projection.Value)
		}
	}
	for _, node := range slices.Backward(s.Nodes) {
		if s.holds(node) {
			s.markRead(node.Inputs()...)
			s.kinds[node.Identity.GroupKind()] = true
		}
	}
	return s
}

func (s indexed) markRead(values ...*expr.Value) {
	for _, root := range expr.List(values...).Roots() {
		s.read[root] = true
	}
}

// holds reports whether the RGD has a resource for the node.
func (s indexed) holds(node plan.Node) bool { return !s.Outside[node.ID] || s.read[node.ID] }

// readsMetadata reports whether KRO computes anything from the instance's labels or annotations.
func (s indexed) readsMetadata() bool {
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
