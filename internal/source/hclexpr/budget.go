package hclexpr

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Locals and loops may expand a file to baseBudget terms, plus budgetPerByte for each of its bytes.
const (
	baseBudget    = 1_000_000
	budgetPerByte = 8
)

// budget counts the terms that are built, so that a short file cannot expand to a huge composition.
type budget struct {
	limit, used int
	// last is the last expression that was charged. Once the limit is passed, it is the one that passed it.
	last hcl.Range
}

func newBudget(fileSize int) budget { return budget{limit: baseBudget + budgetPerByte*fileSize} }

func (b *budget) isExceeded() bool { return b.used > b.limit }

// charge counts a term that was built for the expression in a range.
func (b *budget) charge(t *expr.Term, at hcl.Range) {
	if !b.isExceeded() {
		b.count(t)
		b.last = at
	}
}

func (b *budget) count(t *expr.Term) {
	const bytesPerTerm = 32
	literal, _ := t.Const.(string)
	b.used += 1 + len(literal)/bytesPerTerm
	for _, arg := range t.Args {
		if !b.isExceeded() {
			b.count(arg)
		}
	}
}

// problems returns the error for passing the limit. It is not given to the reporter, some of whose problems are discarded.
func (b *budget) problems(source Source) diag.List {
	if !b.isExceeded() {
		return nil
	}
	return diag.List{diag.Errorf(diag.LimitExceeded, "locals and loops expand the file past the limit of %d terms", b.limit).
		At(source.Place(b.last)).Fix("Make many similar objects with for_each.")}
}
