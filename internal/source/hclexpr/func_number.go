package hclexpr

import (
	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// rounding returns the lowering of floor or ceil, given its pattern for a double.
func rounding(pattern string) lowering {
	return func(b *builder, args []value) value {
		n := b.toNumber(args[0])
		if n.kind == intKind {
			return n
		}
		return computed(intType, cel(pattern, n.term))
	}
}

func absFunc(b *builder, args []value) value {
	n := b.toNumber(args[0])
	return computed(typ{kind: n.kind, nonNegative: true, rounded: n.rounded}, cel("[A, -A].max()", n.term))
}

func signumFunc(b *builder, args []value) value {
	return computed(intType, cel("A > 0 ? 1 : A < 0 ? -1 : 0", b.toInt(args[0]).term))
}

// minOrMax lowers min or max of the items of a list.
func minOrMax(b *builder, function string, list value) value {
	numbers := b.mapped(list, b.toNumber)
	if numbers.element().kind == dynKind {
		numbers = b.mapped(numbers, toFloat)
	}
	if !numbers.written {
		b.preconditions.add(cel("size(A) > 0", numbers.term))
	}
	return computed(numbers.element(), numbers.term.Method(function))
}

// rangeFunc lowers range, which counts down if its end is below its start.
func rangeFunc(b *builder, args []value) value {
	// Terraform accepts fractions here, so "is whole" must not become a precondition that try tests.
	numbers := mapEach(args, b.toNumber)
	whole, _ := b.isolate(func() value { return tuple(mapEach(numbers, b.toInt)) })
	bounds := mapEach(whole.items, func(bound value) *expr.Term { return bound.term })
	if len(args) == 3 {
		b.preconditions.add(cel("C > 0 && B >= A || C < 0 && B <= A", bounds...))
	}
	switch {
	case len(args) == 1 && args[0].nonNegative:
		return computed(listOf(nonNegativeType), cel("lists.range(A)", bounds...))
	case len(args) == 1:
		return computed(listOf(intType), cel("A < 0 ? lists.range(-A).map(i, -i) : lists.range(A)", bounds...))
	case len(args) == 2:
		return computed(listOf(intType), cel("B < A ? lists.range(A - B).map(i, A - i) : lists.range(B - A).map(i, A + i)", bounds...))
	default:
		count := cel("C > 0 && B >= A ? (B - A + C - 1) / C : C < 0 && B <= A ? (B - A + C + 1) / C : D",
			append(bounds, failure(intType, "the step of range() does not lead from its start to its end"))...)
		return computed(listOf(intType), cel("lists.range(A).map(i, B + i * C)", count, bounds[0], bounds[2]))
	}
}

func sumFunc(b *builder, args []value) value {
	numbers := b.mapped(args[0], b.toNumber)
	switch {
	case len(numbers.items) > 0:
		total := numbers.items[0]
		for _, n := range numbers.items[1:] {
			total = arithmetic(b.reporter, operators.Add, total, n)
		}
		return total
	case numbers.element().kind != intKind:
		// Doubles would not add up exactly.
		return callTerraform(b, floatType, "sum", numbers)
	}
	return computed(numbers.element(), failUnless(b, cel("size(A) > 0", numbers.term), intType, cel("A.sum()", numbers.term), "sum() takes a list that is not empty"))
}
