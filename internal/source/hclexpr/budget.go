package hclexpr

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Locals and loops may expand a file to baseBudget terms, plus budgetPerByte for each of its bytes.
const (
	baseBudget    = 1_000_000
	budgetPerByte = 8
)

// budget counts the terms that are built, so that a short file cannot expand to a huge composition.
type budget struct{ limit, used int }

func newBudget(fileSize int) budget { return budget{limit: baseBudget + budgetPerByte*fileSize} }

func (b *budget) isExceeded() bool { return b.used > b.limit }

// charge counts v, the value of e. It reports the expression that passes the limit.
func (b *budget) charge(r *reporter, e hclsyntax.Expression, v value) {
	if b.isExceeded() {
		return
	}
	switch e.(type) {
	case *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		b.used++ // Its items have been counted.
	default:
		b.spend(v.stored())
	}
	b.reportIfExceeded(r)
}

func (b *budget) reportIfExceeded(r *reporter) {
	if b.isExceeded() {
		r.report(diag.Errorf(diag.LimitExceeded, "locals and loops expand the file past the limit of %d terms", b.limit).
			Fix("Make many similar objects with for_each."))
	}
}

func (b *budget) spend(t *expr.Term) {
	const bytesPerTerm = 32
	literal, _ := t.Const.(string)
	b.used += 1 + len(literal)/bytesPerTerm
	for _, arg := range t.Args {
		if !b.isExceeded() {
			b.spend(arg)
		}
	}
}
