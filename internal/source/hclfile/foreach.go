package hclfile

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// isKeyed reports whether a resource block has Terraform's for_each, over a map or a set. The other form names its
// iterators: { NAME = LIST }, or a list of those. An object literal can be either. It is Terraform's form if the
// template reads each.
func isKeyed(block *hclsyntax.Block) bool {
	forEach, template := block.Body.Attributes["for_each"], block.Body.Attributes["template"]
	if forEach == nil {
		return false
	}
	switch forEach.Expr.(type) {
	case *hclsyntax.ObjectConsExpr, *hclsyntax.TupleConsExpr:
		return template != nil && slices.ContainsFunc(template.Expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == expr.EachRoot })
	default:
		return true
	}
}

// refuseEachKey reports each.key and each.value in conditions, where each is the object.
func (r *reader) refuseEachKey(conditions *hclsyntax.Attribute) (refused bool) {
	for _, traversal := range conditions.Expr.Variables() {
		if traversal.RootName() != expr.EachRoot || len(traversal) < 2 {
			continue
		}
		if step, _ := traversal[1].(hcl.TraverseAttr); step.Name == "key" || step.Name == "value" {
			r.report(traversal.SourceRange(), diag.Errorf(diag.UnknownReference, "%s cannot read each.%s, as each is the object there", conditions.Name, step.Name).
				Fix("Compare fields of the object, as in each.status.readyReplicas == each.spec.replicas."))
			refused = true
		}
	}
	return refused
}
