package hclexpr

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// folded returns the result of HCL's own evaluation of constants, or reports its errors.
func (r *reporter) folded(result cty.Value, problems hcl.Diagnostics) value {
	if problems.HasErrors() {
		r.problems.Add(r.source.Diagnostics(diag.ExpressionFailed, problems)...)
		return invalid
	}
	for path, part := range cty.DeepValues(result) {
		switch {
		case len(path) > expr.MaxDepth:
			return r.tooDeep()
		case !part.IsKnown():
			return r.refuse("Terraform gives this no definite value", "Leave the null arguments out.")
		case part.Type() == cty.Number && !part.IsNull() && !fitsJSON(part):
			return r.refuse("the number does not fit in 64 bits", "Write it as a string.")
		}
	}
	return constant(result)
}

func fitsJSON(n cty.Value) bool {
	f := n.AsBigFloat()
	return isInRange(f) && (!f.IsInt() || !number(f).rounded)
}

// literal returns a constant as an expression for HCL to evaluate.
func (r *reporter) literal(v value) hclsyntax.Expression {
	if v.at.Start.Line == 0 {
		v.at = r.at
	}
	return &hclsyntax.LiteralValueExpr{Val: *v.constant, SrcRange: v.at}
}

func convertConstant(r *reporter, v value, to cty.Type) value {
	converted, err := convert.Convert(*v.constant, to)
	if err != nil {
		return r.mismatch(v, "a "+to.FriendlyName())
	}
	return r.folded(converted, nil)
}
