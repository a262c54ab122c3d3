package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// portableMetadata are the fields of schema.metadata that an instance has without being stored.
var portableMetadata = []string{"name", "namespace", "uid", "labels", "annotations"}

// ImmutableRule is the validation rule that the marker immutable stands for.
const ImmutableRule = "self == oldSelf"

type needs []policy.Capability

func (n *needs) add(feature policy.Feature, node, detail string) {
	*n = append(*n, policy.Capability{ID: feature, Version: 1, Node: node, Detail: detail})
}

func (n needs) distinct() []policy.Capability {
	seen := make(map[policy.Capability]bool, len(n))
	return slices.DeleteFunc(n, func(need policy.Capability) bool {
		repeated := seen[need]
		seen[need] = true
		return repeated
	})
}

// potentialCapabilities lists what any instance of the graph may need.
func (g *Graph) potentialCapabilities(inputs []Input) []policy.Capability {
	found := needs{}
	for _, name := range InputNames(inputs, SensitiveInput) {
		found.add(policy.FeatureSensitiveInput, "", name)
	}
	for _, name := range InputNames(inputs, ArtifactInput) {
		found.add(policy.FeatureArtifactInput, "", name)
	}
	nodes := ByID(g.Nodes)
	for _, node := range g.Nodes {
		found = append(found, nodeNeeds(node, nodes)...)
	}
	found = append(found, g.edgeNeeds(nodes)...)
	for _, projection := range g.Status.Projections {
		found.addStoredInstance("", projection.Value.References())
		if projection.Mode == RelayMode {
			found.add(policy.FeatureStatusRelay, "", "status."+projection.Path.String())
		}
	}
	for _, rule := range transitionRules(g.Schemas.Spec.OpenAPI) {
		if rule.source != ImmutableRule || strings.Contains(rule.field, "[*]") {
			found.add(policy.FeatureStoredInstance, "", fmt.Sprintf("the rule %q of spec.%s", rule.source, rule.field))
		}
	}
	return found.distinct()
}

func nodeNeeds(node Node, nodes map[string]*Node) needs {
	var found needs
	switch {
	case node.Kind == HookNode && !node.Hook.SatisfiedExternally:
		found.add(policy.FeatureHook, node.ID, "")
	case node.Kind == SingletonNode:
		found.add(policy.FeatureSingleton, node.ID, "")
	case node.Kind == ResourceNode && node.Lifecycle != policy.Owned():
		found.add(policy.FeatureLifecycle, node.ID, "")
	}
	if len(node.IgnoreFields) > 0 {
		found.add(policy.FeatureIgnoreFields, node.ID, "")
	}
	references := node.References()
	found.addStoredInstance(node.ID, references)
	for _, reference := range references {
		producer := nodes[reference.Root]
		if producer != nil && !producer.templateSets(reference.Path) || reference.String() == "schema.metadata.uid" {
			found.add(policy.FeatureLiveReference, node.ID, reference.String())
		}
	}
	return found
}

func (n *needs) addStoredInstance(node string, references []expr.Reference) {
	for _, reference := range references {
		path := reference.Path
		if reference.Root == expr.InstanceRoot && len(path) > 1 && path[0].Key == "metadata" && !slices.Contains(portableMetadata, path[1].Key) {
			n.add(policy.FeatureStoredInstance, node, reference.String())
		}
	}
}

func (g *Graph) edgeNeeds(nodes map[string]*Node) needs {
	ids := make([]string, len(g.Nodes))
	for i, node := range g.Nodes {
		ids[i] = node.ID
	}
	ancestors := order.New(g.Edges, policy.Edge.OrdersCreation).Inherit(ids, func(id string) []string { return []string{id} })
	// A node is active if its own conditions hold, and those of whatever it reads.
	conditions := order.New(g.Edges, policy.Edge.SpreadsInactivity).Inherit(ids, func(id string) []string { return nodes[id].conditionTexts() })
	var found needs
	for _, edge := range g.Edges {
		switch edge.Kind {
		case policy.DeleteAfterEdge:
			if !ancestors.Includes(edge.To, edge.From) {
				found.add(policy.FeatureDeletionOrder, edge.From, edge.To)
			}
		case policy.OwnershipEdge:
			found.add(policy.FeatureLiveReference, edge.To, edge.From+".metadata.uid")
		case policy.ReadyEdge, policy.ExistenceEdge:
			if edge.Kind == policy.ReadyEdge {
				found.add(policy.FeatureReadyEdge, edge.To, edge.From)
			}
			inGraph := nodes[edge.From].Kind != HookNode && nodes[edge.To].Kind != HookNode
			if inGraph && !conditions.Includes(edge.To, edge.From) {
				found.add(policy.FeatureConditionalEdge, edge.To, edge.From)
			}
		case policy.OutputEdge:
		}
	}
	return found
}

// conditionTexts returns the conditions of the node that may be false.
func (n *Node) conditionTexts() []string {
	var conditions []string
	for _, condition := range n.Activation {
		if !condition.Equal(expr.Bool(true)) && !condition.HasUnknown() {
			conditions = append(conditions, condition.Interpolation())
		}
	}
	return conditions
}

// requiredCapabilities returns the capabilities that remain once the nodes that scope
// switches off are left out, with their edges.
func (g *Graph) requiredCapabilities(potential []policy.Capability, scope expr.Scope) []policy.Capability {
	reads := order.New(g.Edges, policy.Edge.SpreadsInactivity)
	inactive := map[string]bool{}
	for _, node := range g.Nodes {
		inactive[node.ID] = anyIsFalse(node.Activation, scope) || slices.ContainsFunc(reads[node.ID], func(id string) bool { return inactive[id] })
	}
	return slices.DeleteFunc(slices.Clone(potential), func(need policy.Capability) bool {
		toEdge := need.ID == policy.FeatureReadyEdge || need.ID == policy.FeatureDeletionOrder
		return inactive[need.Node] || toEdge && inactive[need.Detail]
	})
}

// anyIsFalse reports whether scope alone shows that one of the conditions does not hold.
func anyIsFalse(conditions []*expr.Value, scope expr.Scope) bool {
	return slices.ContainsFunc(conditions, func(condition *expr.Value) bool {
		folded := condition.Fold(scope)
		return folded.IsNull() || folded.Equal(expr.Bool(false))
	})
}
