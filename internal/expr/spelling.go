package expr

import "slices"

// Spelling is how a term was written in a language other than CEL. It is no
// part of the term's meaning, and is never serialized.
type Spelling struct {
	// Pieces is called only for a term that is shown, which few are.
	Pieces func() []Piece
	// IsOperation means that the text needs parentheses to be an operand.
	IsOperation bool
}

// Piece is a stretch of source text.
type Piece struct {
	Text string
	// Value is set if the text is a reference, and computes it.
	Value *Term
	// Root is the name with which that reference starts.
	Root string
}

// Spelled returns t with a spelling, unless it has one or is a constant.
func (t *Term) Spelled(spelling *Spelling) *Term {
	if spelling == nil || t.Spelling != nil || t.Op == ConstOp {
		return t
	}
	spelled := *t
	spelled.Spelling = spelling
	return &spelled
}

// IsTranslated reports whether an expression in v was written in a language other than CEL.
func (v *Value) IsTranslated() bool {
	return slices.ContainsFunc(v.Expressions(), func(e *Expression) bool { return e.term.hasSpelling() })
}

func (t *Term) hasSpelling() bool {
	return t.Spelling != nil || slices.ContainsFunc(t.Args, (*Term).hasSpelling)
}

// respelled returns a spelling whose references have been put through s.
func (s Substitution) respelled(spelling *Spelling) *Spelling {
	return &Spelling{IsOperation: spelling.IsOperation, Pieces: func() []Piece {
		pieces := slices.Clone(spelling.Pieces())
		for i, piece := range pieces {
			if piece.Value != nil {
				pieces[i].Value = s.rewrite(piece.Value).asTerm()
			}
		}
		return pieces
	}}
}
