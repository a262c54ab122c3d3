package compile

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// addKROInstance adds the custom resource, what it needs, and the graph's nodes, most of which we only observe.
func (b *instanceBuilder) addKROInstance() {
	graph := b.addRGD(artifact.Require, b.addPrerequisites(artifact.Require))
	if b.addPinnedSecrets() {
		b.join(policy.ReadyEdge, artifact.GraphID, artifact.SecretsID)
		b.join(policy.ExistenceEdge, artifact.SecretsID, artifact.InstanceID)
	}
	b.add(b.customResource(graph.ReadsMetadata))
	b.join(policy.ReadyEdge, artifact.GraphID, artifact.InstanceID)
	b.addNodes()
	late := afterInstance(b.graph.Graph, b.outside)
	for _, node := range b.graph.Nodes {
		if late[node.ID] {
			b.join(policy.ExistenceEdge, artifact.InstanceID, node.ID)
			continue
		}
		b.join(policy.ReadyEdge, artifact.GraphID, node.ID)
		b.join(policy.ReadyEdge, node.ID, artifact.InstanceID)
		b.followPinnedSecrets(node)
	}
}

// customResource gives the instance as KRO gets it. readsMetadata says that the graph reads its labels or annotations.
func (b *instanceBuilder) customResource(readsMetadata bool) artifact.Resource {
	desired := b.plan.Object()
	for _, field := range []string{"labels", "annotations"} {
		if entries := desired.Get("metadata", field); !entries.IsUnknown() && len(entries.Fields) == 0 {
			desired = desired.WithPath(nil, "metadata", field)
		}
	}
	if artifacts := b.out.Bindings.Artifacts; artifacts != nil && !b.plan.Spec.IsUnknown() {
		desired = desired.WithPath(artifacts, "spec", artifact.ReservedField)
	}
	if readsMetadata && !b.plan.Spec.IsUnknown() {
		desired = desired.WithPath(metadataDigest(desired), "spec", artifact.ReservedField, artifact.MetadataField)
	}
	intent := intentOf(desired, b.identity.Scope)
	intent.Readiness.Strategy = readiness.KROInstance
	for _, node := range b.graph.Nodes {
		if !kinds.IsSecret(node.Identity.GroupKind()) {
			continue
		}
		// A spec field that is a whole value of a Secret is masked here too.
		for _, leaf := range kinds.SecretValues(node.Desired).Leaves() {
			if reference, plain := leaf.AsReference(); plain && reference.Root == expr.InstanceRoot && len(reference.Path) > 1 && reference.Path[0].Key == "spec" {
				intent.SensitivePaths = append(intent.SensitivePaths, reference.Path)
			}
		}
	}
	return artifact.Resource{
		ID: artifact.InstanceID, Role: artifact.RoleInstance, Operation: artifact.Write, Intent: intent, Apply: new(b.in.ApplyFor(artifact.InstanceID)),
	}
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
