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

// index holds what the writer and the refusals look up in a Source.
type index struct {
	byID map[string]*plan.Node
	// gated holds, by dependent, the existence and ready edges between two of KRO's nodes.
	gated map[string][]policy.Edge
	// awaited marks the nodes that another of KRO's is after_ready.
	awaited map[string]bool
	// read marks the nodes that the graph or its status reads, directly or not.
	read  map[string]bool
	kinds map[schema.GroupKind]bool
	// instanceSchema is that of the variable schema.
	instanceSchema *spec.Schema
	renamed        artifact.Renamed
}

func (s Source) indexed() Source {
	s.index = index{
		byID: plan.ByID(s.Nodes), renamed: renamesOf(s.Nodes), gated: map[string][]policy.Edge{},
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

func (s Source) markRead(values ...*expr.Value) {
	for _, root := range expr.List(values...).Roots() {
		s.read[root] = true
	}
}

// holds reports whether the RGD has a resource for the node.
func (s Source) holds(node plan.Node) bool { return !s.Outside[node.ID] || s.read[node.ID] }
