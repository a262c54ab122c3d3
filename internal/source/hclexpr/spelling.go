package hclexpr

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// A preview shows what it cannot compute in HCL, with the value of each known
// reference filled in. So a term keeps its text, and the references in that.

// speller gives each term its HCL text. It records the references as they are lowered.
type speller struct {
	source   Source
	mentions []mention
}

// mention is a reference in the source, with the term that it was lowered to.
type mention struct {
	at   hcl.Range
	root string
	term *expr.Term
}

// spell returns v with the source text of e. The references in e are the mentions from the index before on.
func (s *speller) spell(e hclsyntax.Expression, v value, before int) value {
	isOperation := false
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		term := v.term
		if v.absence == computedNull {
			term = v.stored()
		}
		s.mentions = append(s.mentions, mention{e.Range(), e.Traversal.RootName(), term})
	case *hclsyntax.ForExpr:
		// The loop's own variables have no single value to show.
		collection := e.CollExpr.Range()
		outer := slices.DeleteFunc(s.mentions[before:], func(m mention) bool {
			return (m.root == e.KeyVar || m.root == e.ValVar) && !collection.Overlaps(m.at)
		})
		s.mentions = s.mentions[:before+len(outer)]
	case *hclsyntax.BinaryOpExpr, *hclsyntax.ConditionalExpr:
		isOperation = true
	case *hclsyntax.AnonSymbolExpr, *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr:
		return v
	}
	if v.constant != nil || v.written || v.isInvalid() || !s.source.isExpression(e) {
		return v
	}
	source, at, mentions := s.source, e.Range(), slices.Clone(s.mentions[before:])
	v.spelling = &expr.Spelling{IsOperation: isOperation, Pieces: sync.OnceValue(func() []expr.Piece { return source.pieces(at, mentions) })}
	v.term = v.term.Spelled(v.spelling)
	return v
}

// isExpression reports whether the text of e is an expression by itself. A part of a template or of a splat is
// not.
func (s Source) isExpression(e hclsyntax.Expression) bool {
	at := e.Range()
	if at.End.Byte > len(s.text) || at.Empty() {
		return false
	}
	text := s.text[at.Start.Byte:at.End.Byte]
	switch e := e.(type) {
	case *hclsyntax.TemplateExpr:
		return strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "<<")
	case *hclsyntax.RelativeTraversalExpr:
		return s.isExpression(e.Source)
	case *hclsyntax.IndexExpr:
		return s.isExpression(e.Collection)
	case *hclsyntax.SplatExpr:
		return s.isExpression(e.Source)
	case *hclsyntax.AnonSymbolExpr:
		return false
	default:
		return !strings.HasPrefix(text, "%{")
	}
}

// pieces returns the text of a range on one line and without comments, so that
// its layout is no change to a plan.
func (s Source) pieces(at hcl.Range, mentions []mention) []expr.Piece {
	slices.SortStableFunc(mentions, func(a, b mention) int { return cmp.Compare(a.at.Start.Byte, b.at.Start.Byte) })
	tokens, _ := hclsyntax.LexExpression([]byte(s.text[at.Start.Byte:at.End.Byte]+"\n"), "", at.Start)
	var pieces []expr.Piece
	var line oneLine
	end := 0
	for _, token := range tokens {
		gap, text := line.add(token)
		start := token.Range.Start.Byte
		if text == "" || start < end {
			continue
		}
		piece := expr.Piece{Text: text}
		if i, found := slices.BinarySearchFunc(mentions, start, func(m mention, start int) int { return cmp.Compare(m.at.Start.Byte, start) }); found {
			end = mentions[i].at.End.Byte
			piece = expr.Piece{Text: s.text[start:end], Value: mentions[i].term, Root: mentions[i].root}
		}
		pieces = append(pieces, expr.Piece{Text: gap}, piece)
	}
	return pieces
}

// oneLine joins tokens, with a comma where a line break ended an item of an object.
type oneLine struct {
	previous  hclsyntax.Token
	lineEnded bool
	// inObject has an item for each open bracket, which is true if it opens an object.
	inObject []bool
}

// add returns the token's text, which is empty if it is left out, and what goes before it.
func (o *oneLine) add(token hclsyntax.Token) (gap, text string) {
	text = string(token.Bytes)
	if token.Type == hclsyntax.TokenComment || token.Type == hclsyntax.TokenNewline {
		o.lineEnded = o.lineEnded || strings.HasSuffix(text, "\n")
		return "", ""
	}
	last, depth := o.previous.Type, len(o.inObject)
	switch {
	case o.previous.Bytes == nil, o.previous.Range.End.Byte == token.Range.Start.Byte:
	case last == hclsyntax.TokenOParen, last == hclsyntax.TokenOBrack, token.Type == hclsyntax.TokenCParen, token.Type == hclsyntax.TokenCBrack:
	case o.lineEnded && depth > 0 && o.inObject[depth-1] && last != hclsyntax.TokenOBrace && last != hclsyntax.TokenComma && token.Type != hclsyntax.TokenCBrace:
		gap = ", "
	default:
		gap = " "
	}
	switch token.Type {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen:
		o.inObject = append(o.inObject, token.Type == hclsyntax.TokenOBrace)
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
		o.inObject = o.inObject[:max(depth-1, 0)]
	default:
		if last == hclsyntax.TokenOBrace && text == "for" {
			o.inObject[depth-1] = false
		}
	}
	o.previous, o.lineEnded = token, false
	return gap, text
}
