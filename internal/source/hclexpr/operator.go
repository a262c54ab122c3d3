package hclexpr

import (
	"github.com/google/cel-go/common/operators"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

var celOperators = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalAnd:         operators.LogicalAnd,
	hclsyntax.OpLogicalOr:          operators.LogicalOr,
	hclsyntax.OpEqual:              operators.Equals,
	hclsyntax.OpNotEqual:           operators.NotEquals,
	hclsyntax.OpLessThan:           operators.Less,
	hclsyntax.OpLessThanOrEqual:    operators.LessEquals,
	hclsyntax.OpGreaterThan:        operators.Greater,
	hclsyntax.OpGreaterThanOrEqual: operators.GreaterEquals,
	hclsyntax.OpAdd:                operators.Add,
	hclsyntax.OpSubtract:           operators.Subtract,
	hclsyntax.OpMultiply:           operators.Multiply,
	hclsyntax.OpDivide:             operators.Divide,
	hclsyntax.OpModulo:             operators.Modulo,
}

func (w *walker) unary(e *hclsyntax.UnaryOpExpr) value {
	operand := w.lower(e.Val)
	switch {
	case operand.constant != nil:
		folded := *e
		folded.Val = w.literal(operand)
		return w.folded(folded.Value(nil))
	case e.Op == hclsyntax.OpLogicalNot:
		return condition(not(w.build.toBool(operand).term))
	default:
		return negated(w.build.toNumber(operand))
	}
}

func (w *walker) binary(e *hclsyntax.BinaryOpExpr) value {
	operator := celOperators[e.Op]
	if operator == operators.LogicalAnd || operator == operators.LogicalOr {
		return w.logical(operator, e.LHS, e.RHS)
	}
	left, right := w.lower(e.LHS), w.lower(e.RHS)
	if allConstant(left, right) {
		folded := *e
		folded.LHS, folded.RHS = w.literal(left), w.literal(right)
		return w.folded(folded.Value(nil))
	}
	switch operator {
	case operators.Equals, operators.NotEquals:
		return condition(equality(w.reporter, operator, left, right))
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return compareOrder(w.build, operator, left, right)
	case operators.Modulo:
		return modulo(w.build, left, right)
	default:
		return arithmetic(w.reporter, operator, w.build.toNumber(left), w.build.toNumber(right))
	}
}

// logical lowers && and ||. In HCL as in CEL, an operand that decides the result
// hides an error in the other.
func (w *walker) logical(operator string, lhs, rhs hclsyntax.Expression) value {
	neutral := operator == operators.LogicalAnd
	decides := func(operand value) *expr.Term {
		if neutral {
			return not(operand.term)
		}
		return operand.term
	}
	left, leftPreconditions := w.build.isolate(func() value { return w.build.toBool(w.lower(lhs)) })
	if decides(left).Const == true {
		w.attempt(rhs)
		return left
	}
	defer w.build.facts.assume(not(decides(left)), true)()
	right, rightPreconditions := w.build.isolate(func() value { return w.build.toBool(w.lower(rhs)) })
	w.build.preconditions.addAll(leftPreconditions, func(needed *expr.Term) *expr.Term { return or(needed, and(rightPreconditions.all(), decides(right))) })
	w.build.preconditions.addAll(rightPreconditions, func(needed *expr.Term) *expr.Term { return or(needed, and(leftPreconditions.all(), decides(left))) })
	return condition(expr.Connect(operator, neutral, left.term, right.term))
}

func equality(r *reporter, operator string, left, right value) *expr.Term {
	var equal *expr.Term
	switch {
	case left.isNull():
		equal = not(isNotNull(right))
	case right.isNull():
		equal = not(isNotNull(left))
	case !areComparable(r, left.typ, right.typ):
		return invalid.term
	default:
		if left.isNumber() && right.isNumber() && left.kind != right.kind {
			left, right = toFloat(left), toFloat(right)
		}
		if !left.mayBeNull() && !right.mayBeNull() {
			return expr.Call(operator, left.term, right.term)
		}
		equal = and(and(left.isSet(), right.isSet()), expr.Call(operators.Equals, left.term, right.term))
		equal = or(equal, and(not(left.isSet()), not(right.isSet())))
	}
	if operator == operators.NotEquals {
		return not(equal)
	}
	return equal
}

// areComparable reports whether == gives Terraform's result for the two types. If not, it reports an error.
func areComparable(r *reporter, left, right typ) bool {
	isSimple := func(t typ) bool { return t.isScalar() || t.kind == dynKind || t.kind == noneKind }
	switch {
	case !isSimple(left) || !isSimple(right):
		r.refuse("Terraform compares collections by their types too, so that a list never equals [], and CEL has no such types",
			"Compare length(), the items themselves, or jsonencode() of both sides.")
	case left.isScalar() && right.isScalar() && left.terraform() != right.terraform():
		r.report(diag.Errorf(diag.ExpressionType, "%s never equals %s", left, right).Fix("Convert one side with tostring(), tonumber() or tobool()."))
	default:
		return true
	}
	return false
}

func compareOrder(b *builder, operator string, left, right value) value {
	left, right = b.required(left), b.required(right)
	// CEL orders a number of either kind against any other at run time.
	if untyped := left.kind == dynKind && right.isNumber() || left.isNumber() && right.kind == dynKind; !untyped {
		left, right = b.toNumber(left), b.toNumber(right)
		if left.kind != right.kind {
			left, right = toFloat(left), toFloat(right)
		}
	}
	return condition(expr.Call(operator, left.term, right.term))
}
