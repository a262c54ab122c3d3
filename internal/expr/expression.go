package expr

import (
	"sync"

	"github.com/google/cel-go/cel"
)

// Expression is a CEL expression in KRO's environment. It is safe for
// concurrent use, and compiles itself once, when it is first evaluated.
type Expression struct {
	term       *Term
	source     string
	references []Reference
	// unknown means that an unknown value was substituted into the term.
	unknown bool
	program func() (cel.Program, error)
	// parts caches the programs of subexpressions, for partial evaluation.
	parts *programCache
}

// NewExpression returns the expression of a term.
func NewExpression(term *Term) *Expression {
	e := &Expression{term: term, source: term.String(), parts: new(programCache)}
	for _, reference := range referencesOf(term) {
		if reference.Root == unknownRoot {
			e.unknown = true
		} else {
			e.references = append(e.references, reference)
		}
	}
	e.program = sync.OnceValues(func() (cel.Program, error) { return compile(e) })
	return e
}

// Value returns the value that t computes.
func (t *Term) Value() *Value { return Computed(NewExpression(t)) }

// Term returns the syntax tree.
func (e *Expression) Term() *Term { return e.term }

// String returns the canonical CEL text.
func (e *Expression) String() string { return e.source }

// Equal reports whether the two expressions, which may be nil, are spelled the same.
func (e *Expression) Equal(other *Expression) bool {
	return e == other || e != nil && other != nil && e.source == other.source
}
