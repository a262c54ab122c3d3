package hclexpr

import (
	"cmp"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// preconditions holds the conditions under which Terraform evaluates an expression without an error. CEL cannot
// catch an error, so try and can test these conditions first.
type preconditions struct {
	conditions []*expr.Term
	// untestable describes a part whose failure no condition can predict, if there is one.
	untestable string
	// untyped means that a value of unknown type is converted. If it has the wrong type, try
	// fails with an error, which is acceptable. can would wrongly return true, so it is refused.
	untyped bool
}

const untypedConversion = "converting a value whose type is not known"

func (p *preconditions) add(condition *expr.Term) {
	if condition.Const != true {
		p.conditions = append(p.conditions, condition)
	}
}

func (p *preconditions) markUntestable(part string) { p.untestable = cmp.Or(p.untestable, part) }

// addAll adds the preconditions of a subexpression. wrap restates them for the whole, for example as "the branch
// is not taken, or they hold".
func (p *preconditions) addAll(part preconditions, wrap func(*expr.Term) *expr.Term) {
	p.markUntestable(part.untestable)
	p.untyped = p.untyped || part.untyped
	if len(part.conditions) > 0 {
		p.add(wrap(part.all()))
	}
}

func (p *preconditions) all() *expr.Term {
	all := always
	for _, condition := range p.conditions {
		all = and(all, condition)
	}
	return all
}
