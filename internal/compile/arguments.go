package compile

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// argumentsOf gives the instance as it was written, without the values that a Secret is made of.
func argumentsOf(in plan.Instance, nodes []plan.Node) artifact.Arguments {
	given := artifact.ArgumentsOf(expr.Object(map[string]*expr.Value{
		"spec": in.Spec, "metadata": expr.Object(map[string]*expr.Value{"labels": in.Labels, "annotations": in.Annotations}),
	}).JSON())
	for _, node := range nodes {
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
