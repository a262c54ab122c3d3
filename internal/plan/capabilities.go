package plan

import (
	"fmt"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// portableMetadata are the fields of schema.metadata that an instance has without being stored.
var portableMetadata = []string{"name", "namespace", "uid", "labels", "annotations"}

// ImmutableRule is the validation rule that the marker immutable stands for.
const ImmutableRule = "self == oldSelf"

type needs []policy.Capability

func (n *needs) add(feature policy.Feature, node, detail string) {
	if need := (policy.Capability{ID: feature, Version: 1, Node: node, Detail: detail}); !slices.Contains(*n, need) {
		*n = append(*n, need)
	}
}

// capabilities lists what any instance of the composition may need.
func (c *capturing) capabilities() []policy.Capability {
	found := needs{}
	for _, input := range c.Inputs {
		if input.Kind == SensitiveInput {
			found.add(policy.FeatureSensitiveInput, "", input.Name)
		} else if input.Kind == ArtifactInput {
			found.add(policy.FeatureArtifactInput, "", input.Name)
		}
	}
	nodes := c.nodesByID()
	for _, node := range c.Nodes {
		found = append(found, nodeNeeds(node, nodes)...)
	}
	found = append(found, c.edgeNeeds(nodes)...)
	for _, projection := range c.Status.Projections {
		found.addStoredInstance("", projection.Value.References())
		if projection.Mode == RelayMode {
			found.add(policy.FeatureStatusRelay, "", "status."+projection.Path.String())
		}
	}
	specschema.Walk(c.schema.OpenAPI, func(path expr.Path, field *extv1.JSONSchemaProps) {
		inCollection := slices.ContainsFunc(path, func(step expr.Step) bool { return step.Kind == expr.EachStep })
		for _, validation := range field.XValidations {
			if strings.Contains(validation.Rule, "oldSelf") && (validation.Rule != ImmutableRule || inCollection) {
				found.add(policy.FeatureStoredInstance, "", fmt.Sprintf("the rule %q of spec.%s", validation.Rule, path))
			}
		}
	})
	return found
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
		if producer != nil && !producer.sets(reference.Path) || reference.String() == "schema.metadata.uid" {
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

// sets reports whether the node's own template gives the field at path.
func (n *Node) sets(path expr.Path) bool {
	if n.IsCollection() && len(path) > 0 {
		path = path[1:]
	}
	if path.HasPrefix(expr.Keys("metadata", "namespace")) {
		return n.Desired != nil && n.Selector() == nil
	}
	value := n.Desired
	for _, step := range path {
		switch {
		case value.IsComputed() || value.IsUnknown():
			return true
		case step.Kind == expr.KeyStep || value == nil:
			value = value.Get(step.Key)
		case step.Index < len(value.Items):
			value = value.Items[step.Index]
		default:
			return step.Kind == expr.EachStep
		}
	}
	return value != nil && n.Selector() == nil
}

func (c *capturing) edgeNeeds(nodes map[string]*Node) needs {
	if len(c.declaredEdges) == 0 {
		return nil
	}
	var found needs
	creation := order.New(c.Edges, policy.Edge.OrdersCreation)
	conditions := c.conditions()
	for _, edge := range c.Edges {
		switch edge.Kind {
		case policy.DeleteAfterEdge:
			if !slices.Contains(creation.Ancestors(edge.To), edge.From) {
				found.add(policy.FeatureDeletionOrder, edge.From, edge.To)
			}
		case policy.OwnershipEdge:
			found.add(policy.FeatureLiveReference, edge.To, edge.From+".metadata.uid")
		case policy.ReadyEdge, policy.ExistenceEdge:
			if edge.Kind == policy.ReadyEdge {
				found.add(policy.FeatureReadyEdge, edge.To, edge.From)
			}
			inGraph := nodes[edge.From].Kind != HookNode && nodes[edge.To].Kind != HookNode
			if inGraph && slices.ContainsFunc(conditions[edge.From], func(condition string) bool { return !slices.Contains(conditions[edge.To], condition) }) {
				found.add(policy.FeatureConditionalEdge, edge.To, edge.From)
			}
		case policy.OutputEdge:
		}
	}
	return found
}

// conditions maps each node to all that must hold for it to be active: its own
// conditions, and those of whatever it reads.
func (c *capturing) conditions() map[string][]string {
	reads := order.New(c.Edges, policy.Edge.SpreadsInactivity)
	conditions := map[string][]string{}
	for _, node := range c.Nodes {
		var all []string
		for _, condition := range node.Activation {
			if !condition.Equal(expr.Bool(true)) {
				all = append(all, condition.Interpolation())
			}
		}
		for _, producer := range reads[node.ID] {
			all = append(all, conditions[producer]...)
		}
		slices.Sort(all)
		conditions[node.ID] = slices.Compact(all)
	}
	return conditions
}

// realized returns the capabilities that remain once the nodes that scope
// switches off are left out.
func (c *Composition) realized(scope expr.Scope) []policy.Capability {
	reads := order.New(c.Edges, policy.Edge.SpreadsInactivity)
	inactive := map[string]bool{}
	for _, node := range c.Nodes {
		inactive[node.ID] = isFalse(node.Activation, scope) || slices.ContainsFunc(reads[node.ID], func(id string) bool { return inactive[id] })
	}
	return slices.DeleteFunc(slices.Clone(c.Capabilities), func(need policy.Capability) bool { return inactive[need.Node] })
}

// isFalse reports whether scope alone shows that one of the conditions does not hold.
func isFalse(conditions []*expr.Value, scope expr.Scope) bool {
	return slices.ContainsFunc(conditions, func(condition *expr.Value) bool {
		folded := condition.Fold(scope)
		return folded.IsNull() || folded.Equal(expr.Bool(false))
	})
}
