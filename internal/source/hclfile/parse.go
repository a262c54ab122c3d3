package hclfile

import (
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclexpr"
)

const (
	// MaxSize is the most bytes that a file may have. HCL's parser takes a hundred times as much memory.
	MaxSize = 4 << 20
	// maxOperators bounds the operators and directives of one expression, on each of which the parser may recurse.
	maxOperators = 10_000
	// maxSyntaxErrors keeps a file that is not HCL at all from filling the screen.
	maxSyntaxErrors = 10
)

func parse(text string, source hclexpr.Source, origin diag.Place) (*hclsyntax.Body, diag.List) {
	if len(text) > MaxSize {
		return nil, diag.List{diag.Errorf(diag.LimitExceeded, "the HCL has %d bytes, and the limit is %d MiB", len(text), MaxSize>>20).
			At(origin).Fix("Pass bulky text through inputs, prerequisites or an entry's files.")}
	}
	unparsed := hclexpr.NewSource(text, origin)
	withholdAll(text, unparsed)
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos)
	if problems := checkNesting(tokens, unparsed); problems != nil {
		return nil, problems
	}
	if problems := checkInvisible(tokens, unparsed); problems != nil {
		return nil, problems
	}
	file, problems := hclsyntax.ParseConfig([]byte(text), "", hcl.InitialPos)
	if problems.HasErrors() {
		return nil, unparsed.Diagnostics(diag.HCLSyntax, problems[:min(len(problems), maxSyntaxErrors)])
	}
	body, _ := file.Body.(*hclsyntax.Body)
	withholdSecretData(text, body, source)
	return body, nil
}

// checkInvisible names the first unexpected character that an editor does not show.
// HCL would report each one, and only as invalid.
func checkInvisible(tokens hclsyntax.Tokens, source hclexpr.Source) diag.List {
	for _, token := range tokens {
		switch r, _ := utf8.DecodeRune(token.Bytes); {
		case token.Type != hclsyntax.TokenInvalid:
		case r == '\r':
			return diag.List{diag.Errorf(diag.HCLSyntax, "the line ends in a carriage return alone").
				At(source.Place(token.Range)).Fix("Save the file with LF or CRLF line ends.")}
		case !unicode.IsPrint(r):
			return diag.List{diag.Errorf(diag.HCLSyntax, "the line has a character that cannot be seen (%U)", r).
				At(source.Place(token.Range)).Fix("Remove it, or replace it with a plain space.")}
		}
	}
	return nil
}

// checkNesting refuses a text that would overflow the stack of HCL's parser.
func checkNesting(tokens hclsyntax.Tokens, source hclexpr.Source) diag.List {
	// starts holds, for each open bracket, the number of operators before it.
	starts, operators := []int{0}, 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenTemplateControl:
			operators++
			starts = append(starts, operators)
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			starts = append(starts, operators)
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			operators, starts = starts[len(starts)-1], starts[:max(1, len(starts)-1)]
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			operators = starts[len(starts)-1]
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar:
			operators++
		default:
		}
		switch {
		case len(starts) > expr.MaxDepth+1:
			return diag.List{diag.Errorf(diag.LimitExceeded, "brackets nest more than %d deep", expr.MaxDepth).At(source.Place(token.Range))}
		case operators > maxOperators:
			return diag.List{diag.Errorf(diag.LimitExceeded, "the expression has more than %d operators", maxOperators).At(source.Place(token.Range))}
		}
	}
	return nil
}
