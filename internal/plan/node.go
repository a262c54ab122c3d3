package plan

import (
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
}

// describe fills in the identity from the object, which aspects and nesting change.
func (n *Node) describe() {
	if n.Desired != nil {
		n.Identity = policy.IdentityOf(n.Desired, n.Identity.Scope)
	}
}

func typeOf(object *expr.Value) schema.GroupVersionKind {
	return policy.IdentityOf(object, "").GroupVersionKind()
}
