package expr

import (
	"slices"
	"strings"
)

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

// Quote writes a text, an expression or a template for a message: shortened, and in the language that its author used.
func (v *Value) Quote() string {
	switch {
	case !v.IsTranslated():
		return Abbreviate(v.Interpolation())
	case !v.Is(TemplateKind):
		return Abbreviate(strings.Join(v.term().written(nil), " with "))
	}
	var out strings.Builder
	for _, part := range v.Items {
		if part.IsTranslated() {
			out.WriteString("${" + part.Quote() + "}")
		} else {
			out.WriteString(part.Interpolation())
		}
	}
	return Abbreviate(`"` + out.String() + `"`)
}

// Advice returns the one of two texts that is in the language of v's author.
func (v *Value) Advice(inCEL, inHCL string) string {
	if v.IsTranslated() {
		return inHCL
	}
	return inCEL
}

// written adds the text of each outermost part of t that has a spelling.
func (t *Term) written(texts []string) []string {
	if t.Spelling == nil {
		for _, arg := range t.Args {
			texts = arg.written(texts)
		}
		return texts
	}
	var text strings.Builder
	for _, piece := range t.Spelling.Pieces() {
		text.WriteString(piece.Text)
	}
	if slices.Contains(texts, text.String()) {
		return texts
	}
	return append(texts, text.String())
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
