package compile

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// arguments gives the instance as it was written, without the values that a Secret is made of.
func (b *builder) arguments() artifact.Arguments {
	given := artifact.ArgumentsOf(expr.Object(map[string]*expr.Value{
		"spec": b.in.Spec, "metadata": expr.Object(map[string]*expr.Value{"labels": b.in.Labels, "annotations": b.in.Annotations}),
	}).JSON())
	for _, node := range b.nodes {
		if !kinds.IsSecret(node.Identity.GroupKind()) {
			continue
		}
		content := node.Intent
		content.Desired, content.Activation = node.Desired.WithPath(nil, "metadata"), nil
		for _, reference := range slices.DeleteFunc(content.References(), func(r expr.Reference) bool { return r.Root != expr.InstanceRoot }) {
			given = given.Withhold(reference.Path)
		}
	}
	return given
}
