package compile

import (
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func (b *builder) addDirectInstance(p *plan.Plan) {
	lastPrerequisite := b.addPrerequisites(artifact.Require)
	pinned := b.addPinnedSecrets(p)
	for i := range b.nodes {
		dropInstanceOwner(&b.nodes[i])
	}
	b.addNodes()
	for _, node := range b.nodes {
		if lastPrerequisite != "" {
			b.join(policy.ReadyEdge, lastPrerequisite, node.ID)
		}
		if pinned && slices.ContainsFunc(node.References(), b.readsSecret) {
			b.join(policy.ExistenceEdge, artifact.SecretsID, node.ID)
		}
	}
	b.addImpliedEdges(p.Instance.Namespace)
	b.out.ImmutableSpec = immutableFields(p)
}

func (b *builder) readsSecret(reference expr.Reference) bool {
	return reference.Root == expr.InputsRoot && slices.ContainsFunc(b.out.Bindings.Secrets, func(binding artifact.SecretBinding) bool {
		return reference.Path.Overlaps(expr.Keys(binding.Name))
	})
}

func immutableFields(p *plan.Plan) map[string]string {
	var digests map[string]string
	spec := p.Spec.JSON()
	specschema.Walk(p.Schemas.Spec.OpenAPI, func(path expr.Path, field *extv1.JSONSchemaProps) {
		if !slices.ContainsFunc(field.XValidations, func(v extv1.ValidationRule) bool { return v.Rule == plan.ImmutableRule }) {
			return
		}
		// The only error is that of an unknown value, which is compared once it is known.
		if value, set := path.Get(spec); set {
			if digest, err := canon.Digest("immutable-field", value); err == nil {
				if digests == nil {
					digests = map[string]string{}
				}
				digests[expr.Keys("spec").Join(path...).String()] = digest
			}
		}
	})
	return digests
}
