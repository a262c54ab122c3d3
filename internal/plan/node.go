package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// NodeKind tells the nodes of a plan apart.
type NodeKind string

// The kinds of node.
const (
	ResourceNode  NodeKind = "resource"
	ExternalNode  NodeKind = "external-reference"
	SingletonNode NodeKind = "singleton"
	HookNode      NodeKind = "hook"
	// ChartNode stands for a chart in a composition. A plan has the chart's objects in its place.
	ChartNode NodeKind = "chart"
)

// Values lists the kinds of node.
func (NodeKind) Values() []NodeKind {
	return []NodeKind{ResourceNode, ExternalNode, SingletonNode, HookNode, ChartNode}
}

// Node is one vertex of the flattened graph.
type Node struct {
	ID   string   `json:"id"`
	Kind NodeKind `json:"kind"`
	policy.Intent
	Slot string       `json:"slot,omitempty"`
	Hook *policy.Hook `json:"hook,omitempty"`
	// Singleton is the plan of the one instance that a SingletonNode shares.
	Singleton *Plan      `json:"singleton,omitempty"`
	Place     diag.Place `json:"-"`
	// pending is set for a ChartNode.
	pending *pendingChart
	// allowsInlineSecrets is set if the node's chart or nested composition allows them, whatever the outer composition says.
	allowsInlineSecrets bool
}

// updateIdentity reads the identity from the object again, after that has changed.
func (n *Node) updateIdentity() {
	if n.Desired != nil {
		n.Identity = policy.IdentityOf(n.Desired, n.Identity.Scope)
	}
}

func typeOf(object *expr.Value) schema.GroupVersionKind {
	return policy.IdentityOf(object, "").GroupVersionKind()
}

func objectNode(id string, object *expr.Value, place diag.Place) Node {
	return Node{ID: id, Kind: ResourceNode, Place: place, Intent: policy.Intent{Desired: object, Lifecycle: policy.Owned()}}
}

func hookNode(id string, hook *policy.Hook, place diag.Place) Node {
	return Node{ID: id, Kind: HookNode, Hook: hook, Place: place, Intent: policy.Intent{Lifecycle: policy.Owned()}}
}

// isObject reports whether the node's Desired is a Kubernetes object.
func (n *Node) isObject() bool { return n.Desired != nil && n.Kind != ChartNode }

// OutputEdges returns an edge for each reference of the node to one of the nodes.
func (n *Node) OutputEdges(nodes map[string]*Node) []policy.Edge {
	var edges []policy.Edge
	for _, reference := range n.References() {
		if nodes[reference.Root] != nil {
			edges = append(edges, policy.Edge{Kind: policy.OutputEdge, From: reference.Root, To: n.ID, Output: reference.Path.String()})
		}
	}
	return edges
}

// ByID indexes nodes.
func ByID(nodes []Node) map[string]*Node {
	index := make(map[string]*Node, len(nodes))
	for i := range nodes {
		index[nodes[i].ID] = &nodes[i]
	}
	return index
}

// objectsOf returns the Desired of each node, which may be nil.
func objectsOf(nodes []Node) []*expr.Value {
	objects := make([]*expr.Value, len(nodes))
	for i, node := range nodes {
		objects[i] = node.Desired
	}
	return objects
}

// templateSets reports whether a reference can be answered from the node's own template.
func (n *Node) templateSets(path expr.Path) bool {
	if n.IsCollection() && len(path) > 0 {
		path = path[1:]
	}
	return n.Desired != nil && n.Selector() == nil && (path.HasPrefix(expr.Keys("metadata", "namespace")) || maySet(n.Desired, path))
}

// maySet reports whether a template may set a field at path.
func maySet(value *expr.Value, path expr.Path) bool {
	if value == nil || len(path) == 0 || value.IsComputed() || value.IsUnknown() {
		return value != nil
	}
	step := path[0]
	below := func(child *expr.Value) bool { return maySet(child, path[1:]) }
	switch step.Kind {
	case expr.KeyStep:
		return below(value.Get(step.Key))
	case expr.IndexStep:
		return step.Index < len(value.Items) && below(value.Items[step.Index])
	case expr.MatchStep:
		return slices.ContainsFunc(value.Items, func(item *expr.Value) bool {
			field := item.Get(step.Key)
			return (!field.Is(expr.LiteralKind) || step.Matches(field.Literal)) && below(item)
		})
	default:
		return slices.ContainsFunc(slices.AppendSeq(slices.Clone(value.Items), maps.Values(value.Fields)), below)
	}
}
