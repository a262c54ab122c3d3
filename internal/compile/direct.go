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

func (b *instanceBuilder) addDirectInstance() {
	lastPrerequisite := b.addPrerequisites(artifact.Require)
	b.addPinnedSecrets()
	for i := range b.graph.Nodes {
		dropInstanceOwner(&b.graph.Nodes[i])
	}
	b.addNodes()
	for _, node := range b.graph.Nodes {
		if lastPrerequisite != "" {
			b.join(policy.ReadyEdge, lastPrerequisite, node.ID)
		}
		b.followPinnedSecrets(node)
	}
	b.out.ImmutableSpec = immutableFields(b.plan)
}

// immutableFields gives a digest of each immutable field of the spec, by its path. On direct no API server enforces the marker.
func immutableFields(p *plan.Plan) map[string]string {
	digests, spec := map[string]string{}, p.Spec.JSON()
	specschema.Walk(p.Schemas.Spec.OpenAPI, func(path expr.Path, field *extv1.JSONSchemaProps) {
		value, set := path.Get(spec)
		if !set || !slices.ContainsFunc(field.XValidations, func(v extv1.ValidationRule) bool { return v.Rule == plan.ImmutableRule }) {
			return
		}
		// The only error is that of an unknown value, which is compared once it is known.
		if digest, err := canon.Digest("immutable-field", value); err == nil {
			digests[expr.Keys("spec").Join(path...).String()] = digest
		}
	})
	if len(digests) == 0 {
		return nil
	}
	return digests
}
