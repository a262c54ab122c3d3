package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// text writes a term that needs live data as its author did, but with the value
// of each reference that is known. So a change of such a value changes the text.
func (p *partial) text(t *Term) string {
	for t.Spelling == nil && t.IsCall("dyn") && len(t.Args) == 1 && t.Args[0].hasSpelling() {
		t = t.Args[0]
	}
	if t.Spelling != nil {
		return p.spelled(t.Spelling)
	}
	return p.shown(t).String()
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
	if known := p.known(piece.Value); known != nil {
		return known.String()
	}
	// A local, a loop's variable or a renamed id shows what it stands for.
	if roots := rootsOf(p.expression(piece.Value).references); slices.Equal(roots, []string{piece.Root}) {
		return piece.Text
	}
	return p.shown(piece.Value).within(unary)
}

// shown returns a term that is only fit to be printed: a name in it may be any text.
func (p *partial) shown(t *Term) *Term {
	if known := p.known(t); known != nil {
		return known
	}
	switch inner := bare(t); {
	case t.Spelling != nil && t.Spelling.IsOperation:
		return Ident("(" + p.spelled(t.Spelling) + ")")
	case t.Spelling != nil:
		return Ident(p.spelled(t.Spelling))
	case inner != t && (inner.Spelling != nil || inner.Op == ListOp || inner.Op == MapOp):
		return p.shown(t.Args[0])
	case isPath(t):
		return t
	}
	variables, body := t.bound()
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
			args[i] = p.shown(arg)
		}
	}
	return t.withArgs(args...)
}

// isPath reports whether t is a variable and constant steps into it.
func isPath(t *Term) bool {
	step, selects := stepOf(t)
	return t.Op == IdentOp || selects && step.Kind != EachStep && isPath(t.Args[0])
}

// known returns the literal of a term that reads something and can be computed, or nil.
func (p *partial) known(t *Term) *Term {
	e := p.expression(t)
	if len(e.references) == 0 || t.IsCall(optionalEntry) {
		return nil
	}
	if value, computed := p.value(t); computed {
		return literalOf(value, !p.readsObject(e))
	}
	copied, _ := p.copied(t)
	symbolic, isLive := copied.(Symbolic)
	if !isLive || symbolic.Text == "" || p.readsObject(e) || e.references[0].Root == InstanceRoot {
		return nil
	}
	// An item of for_each that is live itself.
	return Const(symbolic.Text)
}

// literalOf returns nil for what JSON cannot hold. Of an object, a list or a
// map is known only in part, so collections is false for those.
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
