package expr

import "github.com/google/cel-go/common/operators"

// Not returns !t in its shortest form.
func Not(t *Term) *Term {
	if b, ok := t.Const.(bool); ok {
		return Const(!b)
	}
	if t.IsCall(operators.LogicalNot) {
		return t.Args[0]
	}
	return Call(operators.LogicalNot, t)
}

// And returns a && b, without an operand that is a constant.
func And(a, b *Term) *Term { return Connect(operators.LogicalAnd, true, a, b) }

// Or returns a || b, without an operand that is a constant.
func Or(a, b *Term) *Term { return Connect(operators.LogicalOr, false, a, b) }

// Connect joins two conditions with && or ||, and simplifies constant operands. neutral is true for && and false
// for ||.
func Connect(operator string, neutral bool, a, b *Term) *Term {
	switch {
	case a.Const == neutral, b.Const == !neutral:
		return b
	case b.Const == neutral, a.Const == !neutral:
		return a
	default:
		return Call(operator, a, b)
	}
}
