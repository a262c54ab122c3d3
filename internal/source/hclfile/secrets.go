package hclfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/source/document"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclexpr"
)

var (
	// dataKey also matches the usual misspellings, as a diagnostic will point at those.
	dataKey     = regexp.MustCompile(`(?i)^"?(string_?)?data"?$`)
	literalKind = regexp.MustCompile(`^"?kind"?\s*[:=]\s*"\w+"$`)
)

func mayHoldSecretData(text string) bool {
	return document.DeclaresSecret(text) || strings.Contains(text, "stringData")
}

// withholdAll keeps diagnostics from quoting any line of a text that may hold a Secret's
// data. It is for a text that does not parse, in which those lines cannot be found.
func withholdAll(text string, source hclexpr.Source) {
	if mayHoldSecretData(text) {
		source.Withhold(hcl.Range{End: hcl.Pos{Line: len(text)}})
	}
}

// withholdSecretData keeps diagnostics from quoting a line that may hold a Secret's data.
func withholdSecretData(text string, body *hclsyntax.Body, source hclexpr.Source) {
	if !mayHoldSecretData(text) {
		return
	}
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.TemplateExpr:
			if document.DeclaresSecret(textAt(text, node.Range())) {
				source.Withhold(node.Range())
			}
		case *hclsyntax.ObjectConsExpr:
			for _, item := range node.Items {
				if dataKey.MatchString(textAt(text, item.KeyExpr.Range())) && mayBeSecret(text, node) {
					source.Withhold(item.ValueExpr.Range())
				}
			}
		}
		return nil
	})
}

// mayBeSecret is true unless an object has a literal kind, and no Secret is declared in it.
// An object without a kind may become part of a Secret, through merge() or an aspect.
func mayBeSecret(text string, object *hclsyntax.ObjectConsExpr) bool {
	hasKind := slices.ContainsFunc(object.Items, func(item hclsyntax.ObjectConsItem) bool {
		return literalKind.MatchString(textAt(text, hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())))
	})
	return !hasKind || document.DeclaresSecret(textAt(text, object.Range()))
}

func textAt(text string, at hcl.Range) string {
	return text[at.Start.Byte:max(at.Start.Byte, at.End.Byte)]
}
