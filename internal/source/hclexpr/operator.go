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

func (l *Lowerer) unary(e *hclsyntax.UnaryOpExpr) value {
	operand := l.lower(e.Val)
	switch {
	case operand.constant != nil:
		folded := *e
		folded.Val = l.literal(operand)
		return l.folded(folded.Value(nil))
	case e.Op == hclsyntax.OpLogicalNot:
		return condition(not(l.toBool(operand).term))
	default:
		return negated(l.toNumber(operand))
	}
}

func (l *Lowerer) binary(e *hclsyntax.BinaryOpExpr) value {
	operator := celOperators[e.Op]
	if operator == operators.LogicalAnd || operator == operators.LogicalOr {
		return l.logical(operator, e.LHS, e.RHS)
	}
	left, right := l.lower(e.LHS), l.lower(e.RHS)
	if allConstant(left, right) {
		folded := *e
		folded.LHS, folded.RHS = l.literal(left), l.literal(right)
		return l.folded(folded.Value(nil))
	}
	switch operator {
	case operators.Equals, operators.NotEquals:
		return condition(l.equality(operator, left, right))
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return l.order(operator, left, right)
	case operators.Modulo:
		return l.modulo(left, right)
	default:
		return l.arithmetic(operator, l.toNumber(left), l.toNumber(right))
	}
}

// logical lowers && and ||. In HCL as in CEL, an operand that decides the result
// hides an error in the other.
func (l *Lowerer) logical(operator string, lhs, rhs hclsyntax.Expression) value {
	neutral := operator == operators.LogicalAnd
	decides := func(operand value) *expr.Term {
		if neutral {
			return not(operand.term)
		}
		return operand.term
	}
	left, leftNeeds := l.observe(func() value { return l.toBool(l.lower(lhs)) })
	if decides(left).Const == true {
		l.attempt(rhs)
		return left
	}
	defer l.assume(not(decides(left)), true)()
	right, rightNeeds := l.observe(func() value { return l.toBool(l.lower(rhs)) })
	l.needs.addAll(leftNeeds, func(needed *expr.Term) *expr.Term { return or(needed, and(rightNeeds.all(), decides(right))) })
	l.needs.addAll(rightNeeds, func(needed *expr.Term) *expr.Term { return or(needed, and(leftNeeds.all(), decides(left))) })
	return condition(expr.Connect(operator, neutral, left.term, right.term))
}

func (l *Lowerer) equality(operator string, a, b value) *expr.Term {
	var equal *expr.Term
	switch {
	case a.isNull():
		equal = not(isNotNull(b))
	case b.isNull():
		equal = not(isNotNull(a))
	case !l.areComparable(a.typ, b.typ):
		return invalid.term
	default:
		if a.isNumber() && b.isNumber() && a.kind != b.kind {
			a, b = toFloat(a), toFloat(b)
		}
		if !a.mayBeNull() && !b.mayBeNull() {
			return expr.Call(operator, a.term, b.term)
		}
		equal = and(and(a.isSet(), b.isSet()), expr.Call(operators.Equals, a.term, b.term))
		equal = or(equal, and(not(a.isSet()), not(b.isSet())))
	}
	if operator == operators.NotEquals {
		return not(equal)
	}
	return equal
}

// areComparable reports the comparisons whose result in Terraform follows from types alone.
func (l *Lowerer) areComparable(a, b typ) bool {
	isSimple := func(t typ) bool { return t.isScalar() || t.kind == dynKind || t.kind == noneKind }
	switch {
	case !isSimple(a) || !isSimple(b):
		l.refuse("Terraform compares collections by their types too, so that a list never equals [], and CEL has no such types",
			"Compare length(), the items themselves, or jsonencode() of both sides.")
	case a.isScalar() && b.isScalar() && a.terraform() != b.terraform():
		l.report(diag.Errorf(diag.ExpressionType, "%s never equals %s", a, b).Fix("Convert one side with tostring(), tonumber() or tobool()."))
	default:
		return true
	}
	return false
}

func (l *Lowerer) order(operator string, a, b value) value {
	a, b = l.required(a), l.required(b)
	// CEL orders a number of either kind against any other at run time.
	if untyped := a.kind == dynKind && b.isNumber() || a.isNumber() && b.kind == dynKind; !untyped {
		if a, b = l.toNumber(a), l.toNumber(b); a.kind != b.kind {
			a, b = toFloat(a), toFloat(b)
		}
	}
	return condition(expr.Call(operator, a.term, b.term))
}
