package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// text prints a term that needs live data as its author wrote it, but with the value of each known reference
// filled in. So a change to such a value shows in the plan.
func (p *partial) text(t *Term) string {
	for t.Spelling == nil && t.isDyn() && t.Args[0].hasSpelling() {
		t = t.Args[0]
	}
	if t.Spelling != nil {
		return p.spelled(t.Spelling)
	}
	return p.printable(t).String()
}

func (p *partial) spelled(spelling *Spelling) string {
	var text strings.Builder
	for _, piece := range spelling.Pieces() {
		text.WriteString(p.piece(piece))
	}
	return text.String()
}

func (p *partial) piece(piece Piece) string {
	if piece.Value == nil {
		return piece.Text
	}
	if known := p.knownLiteral(piece.Value); known != nil {
		return known.String()
	}
	// A local, a loop's variable or a renamed id shows what it stands for.
	if roots := rootsOf(p.expression(piece.Value).references); slices.Equal(roots, []string{piece.Root}) {
		return piece.Text
	}
	return p.printable(piece.Value).within(unary)
}

// printable returns t with its known references replaced by their values. The result is only for printing, as its
// identifiers may hold any text.
func (p *partial) printable(t *Term) *Term {
	if known := p.knownLiteral(t); known != nil {
		return known
	}
	switch inner := withoutDyn(t); {
	case t.Spelling != nil && t.Spelling.IsOperation:
		return Ident("(" + p.spelled(t.Spelling) + ")")
	case t.Spelling != nil:
		return Ident(p.spelled(t.Spelling))
	case inner != t && (inner.Spelling != nil || inner.Op == ListOp || inner.Op == MapOp):
		return p.printable(t.Args[0])
	case isPath(t):
		return t
	}
	variables, body := t.boundVariables()
	outer := p.scope
	defer func() { p.scope = outer }()
	args := slices.Clone(t.Args)
	for i, arg := range args {
		if variables != nil && i == body {
			for _, variable := range variables {
				p.scope = p.scope.With(variable.Name, Variable{Data: Symbolic{}})
			}
		}
		if i >= body || !slices.Contains(variables, arg) {
			args[i] = p.printable(arg)
		}
	}
	return t.WithArgs(args...)
}

// knownLiteral returns the literal of a term that reads something and can be computed, or nil.
func (p *partial) knownLiteral(t *Term) *Term {
	e := p.expression(t)
	if len(e.references) == 0 || t.IsCall(optionalEntry) {
		return nil
	}
	if value, computed := p.value(t); computed {
		return literalOf(value, !p.readsObject(e))
	}
	copied, _ := p.referencedTree(t)
	symbolic, isLive := copied.(Symbolic)
	if !isLive || symbolic.Text == "" || p.readsObject(e) || e.references[0].Root == InstanceRoot {
		return nil
	}
	// An item of for_each that is live itself.
	return Const(symbolic.Text)
}

// literalOf returns a value as a literal, or nil if JSON cannot hold it. collections is false for a value from a
// partly known object: its lists and maps may be incomplete, and also give nil.
func literalOf(value ref.Val, collections bool) *Term {
	if optional, ok := value.(*types.Optional); ok {
		if !optional.HasValue() {
			return Call("optional.none")
		}
		if inner := literalOf(optional.GetValue(), collections); inner != nil {
			return Call("optional.of", inner)
		}
		return nil
	}
	tree, err := jsonOf(value)
	if err == nil {
		tree, err = withoutOmitted(tree)
	}
	if err != nil || isOmitted(tree) {
		return nil
	}
	literal := FromJSON(tree)
	if !collections && !literal.Is(LiteralKind) {
		return nil
	}
	return literal.term()
}
