package compile

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// outsideNodes returns the nodes that stay out of KRO's hands: hooks,
// singletons and hoisted Namespaces. It refuses one that would have to run in
// the middle of the graph.
func (b *builder) outsideNodes() map[string]bool {
	outside := map[string]bool{}
	for _, node := range b.nodes {
		hoisted := b.KRO.HoistNamespaces && node.Kind == plan.ResourceNode && kinds.IsNamespace(node.Identity.GroupKind())
		if hoisted || node.Kind == plan.HookNode || node.Kind == plan.SingletonNode {
			outside[node.ID] = true
		}
	}
	late := b.afterInstance(outside)
	precedesChild := map[string]bool{}
	for _, edge := range b.Edges {
		precedesChild[edge.From] = precedesChild[edge.From] || edge.OrdersCreation() && !outside[edge.To]
	}
	for _, node := range b.nodes {
		refuse := func(what string, remedy diag.Text) {
			b.problems.Add(diag.Errorf(diag.Unsupported, "the kro target cannot %s", what).On(node.ID, "").At(node.Place).Fix("%s", remedy))
		}
		switch {
		case !outside[node.ID] || !late[node.ID]:
		case node.Kind == plan.HookNode && precedesChild[node.ID]:
			refuse("run a hook between children, as KRO applies them all by itself", diag.Textf("Put the hook before all children or after them, or use %s.", policy.Direct.Setting()))
		case node.Kind == plan.SingletonNode:
			refuse("make a singleton wait for the graph, as it is deployed first", diag.Textf("Let its include_when and after name only schema, hooks and other singletons."))
		case node.Kind == plan.ResourceNode:
			refuse("hoist a Namespace that depends on the graph or on the stored instance", diag.Textf("Compute it from the spec alone, or set hoist_namespaces = false."))
		}
	}
	return outside
}

// afterInstance marks the nodes that cannot be handled before the instance is stored.
func (b *builder) afterInstance(outside map[string]bool) map[string]bool {
	before := order.New(b.Edges, policy.Edge.OrdersCreation)
	stored := expr.StoredMetadata()
	late := map[string]bool{}
	for _, node := range b.nodes {
		late[node.ID] = !outside[node.ID] || slices.ContainsFunc(before[node.ID], func(id string) bool { return late[id] }) ||
			slices.ContainsFunc(node.References(), func(r expr.Reference) bool {
				return r.Root == expr.InstanceRoot && len(r.Path) > 1 && r.Path[0].Key == "metadata" && stored[r.Path[1].Key] != nil
			})
	}
	return late
}

// needsOfChildren leaves out the needs that we meet ourselves, outside the graph.
func (b *builder) needsOfChildren(needs []policy.Capability) []policy.Capability {
	return slices.DeleteFunc(slices.Clone(needs), func(need policy.Capability) bool {
		return b.outside[need.Node] || need.ID == policy.FeatureConditionalEdge && b.outside[need.Detail]
	})
}

// addKROInstance adds the outer artifacts, and then the graph's nodes for us to follow.
func (b *builder) addKROInstance(p *plan.Plan) {
	b.addGraph(artifact.Require, b.addPrerequisites(artifact.Require))
	if b.addPinnedSecrets(p) {
		b.join(policy.ReadyEdge, artifact.GraphID, artifact.SecretsID)
		b.join(policy.ExistenceEdge, artifact.SecretsID, artifact.InstanceID)
	}
	b.add(b.customResource(p))
	b.join(policy.ReadyEdge, artifact.GraphID, artifact.InstanceID)
	b.addNodes()
	late := b.afterInstance(b.outside)
	for _, node := range b.nodes {
		if late[node.ID] {
			b.join(policy.ExistenceEdge, artifact.InstanceID, node.ID)
			continue
		}
		b.join(policy.ReadyEdge, artifact.GraphID, node.ID)
		b.join(policy.ReadyEdge, node.ID, artifact.InstanceID)
		if slices.ContainsFunc(node.References(), b.readsSecret) {
			b.join(policy.ExistenceEdge, artifact.SecretsID, node.ID)
		}
	}
	b.addImpliedEdges(p.Instance.Namespace)
}

func metadataDigest(instance *expr.Value) *expr.Value {
	digest, err := canon.Digest("instance-metadata", expr.Object(map[string]*expr.Value{
		"labels": instance.Get("metadata", "labels"), "annotations": instance.Get("metadata", "annotations"),
	}))
	if err != nil {
		return expr.UnknownValue() // texts fail to encode for no other reason
	}
	return expr.String(digest[:16])
}

func (b *builder) customResource(p *plan.Plan) artifact.Resource {
	desired := p.Object()
	for _, field := range []string{"labels", "annotations"} {
		if entries := desired.Get("metadata", field); !entries.IsUnknown() && len(entries.Fields) == 0 {
			desired = desired.WithPath(nil, "metadata", field)
		}
	}
	if artifacts := b.out.Bindings.Artifacts; artifacts != nil && !p.Spec.IsUnknown() {
		desired = desired.WithPath(artifacts, "spec", artifact.ReservedField)
	}
	if b.readsMetadata && !p.Spec.IsUnknown() {
		desired = desired.WithPath(metadataDigest(desired), "spec", artifact.ReservedField, artifact.MetadataField)
	}
	intent := intentOf(desired, b.identity.Scope)
	intent.Readiness.Strategy = readiness.KROInstance
	for _, node := range b.nodes {
		if !kinds.IsSecret(node.Identity.GroupKind()) {
			continue
		}
		// A spec field that is a Secret's whole value is shown no more here than there.
		for _, leaf := range expr.List(node.Desired.Get("data"), node.Desired.Get("stringData")).Leaves() {
			if reference, plain := leaf.AsReference(); plain && reference.Root == expr.InstanceRoot && len(reference.Path) > 1 && reference.Path[0].Key == "spec" {
				intent.SensitivePaths = append(intent.SensitivePaths, reference.Path)
			}
		}
	}
	return artifact.Resource{
		ID: artifact.InstanceID, Role: artifact.RoleInstance, Operation: artifact.Write, Intent: intent, Apply: b.policyOf(artifact.InstanceID),
	}
}
