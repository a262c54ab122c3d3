package typecheck

import (
	"github.com/google/cel-go/cel"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

var hclConversions = map[cel.Kind]string{
	cel.StringKind: "tostring()", cel.BytesKind: "base64encode()", cel.IntKind: "tonumber()", cel.DoubleKind: "tonumber()", cel.BoolKind: "tobool()",
}

// mismatchInHCL is the error for a value that does not fit its field, for an author who wrote HCL.
func mismatchInHCL(value *expr.Value, got, want *cel.Type, cause error) diag.Diagnostic {
	problem := diag.Errorf(diag.ExpressionType, "%s does not fit: it is %s, and %s belongs here", value.Quote(), hclType(got), hclType(want))
	if hclType(got) == hclType(want) {
		problem = diag.Errorf(diag.ExpressionType, "%s does not fit: %s", value.Quote(), cause) // only the cause names the field
	}
	from, to := innermost(got, want)
	switch conversion := hclConversions[to.Kind()]; {
	case conversion == "" || hclConversions[from.Kind()] == "":
		return problem.Fix("Give it the shape of the field, for example with a for expression.")
	case to == want:
		return problem.Fix("Convert it with %s.", conversion)
	default:
		return problem.Fix("Convert each item with %s, in a for expression.", conversion)
	}
}

// innermost steps into two types for as long as both are lists, or both are maps.
func innermost(a, b *cel.Type) (_, _ *cel.Type) {
	for a.Kind() == b.Kind() && (a.Kind() == cel.ListKind || a.Kind() == cel.MapKind) {
		a, b = itemType(a), itemType(b)
	}
	return a, b
}

func itemType(t *cel.Type) *cel.Type { return t.Parameters()[len(t.Parameters())-1] }

// hclType spells a type as a type constraint in Terraform does.
func hclType(t *cel.Type) string {
	switch t.Kind() {
	case cel.IntKind, cel.UintKind, cel.DoubleKind:
		return "number"
	case cel.BoolKind:
		return "bool"
	case cel.ListKind:
		return "list(" + hclType(itemType(t)) + ")"
	case cel.MapKind:
		return "map(" + hclType(itemType(t)) + ")"
	case cel.StructKind:
		return "object"
	case cel.DynKind:
		return "any"
	default:
		return "string"
	}
}
