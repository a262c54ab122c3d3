package expr

import (
	"slices"
	"strings"
)

// Spelling is the HCL source text of a term, for messages and previews. It does not affect the term's meaning, and
// is never serialized.
type Spelling struct {
	// Pieces is lazy, as few terms are ever shown.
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

// IsTranslated reports whether an expression in v was written in HCL.
func (v *Value) IsTranslated() bool {
	return slices.ContainsFunc(v.Expressions(), func(e *Expression) bool { return e.term.hasSpelling() })
}

// Quote writes a text, an expression or a template for a message: shortened, and in the language that its author used.
func (v *Value) Quote() string {
	switch {
	case !v.IsTranslated():
		return Abbreviate(v.Interpolation())
	case !v.Is(TemplateKind):
		return Abbreviate(strings.Join(v.term().appendSourceTexts(nil), " with "))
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

// Advice returns inHCL if v was written in HCL, and otherwise inCEL.
func (v *Value) Advice(inCEL, inHCL string) string {
	if v.IsTranslated() {
		return inHCL
	}
	return inCEL
}

// appendSourceTexts adds the text of each outermost part of t that has a spelling.
func (t *Term) appendSourceTexts(texts []string) []string {
	if t.Spelling == nil {
		for _, arg := range t.Args {
			texts = arg.appendSourceTexts(texts)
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

// inSpelling returns a spelling whose references have been put through s.
func (s Substitution) inSpelling(spelling *Spelling) *Spelling {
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

// Abbreviate shortens an expression for a message.
func Abbreviate(source string) string {
	const longest = 160
	if runes := []rune(source); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return source
}
