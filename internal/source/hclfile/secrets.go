package hclfile

import (
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/source/hclexpr"
)

// secretKind matches where a Secret is declared, in HCL or in a manifest's text.
var secretKind = regexp.MustCompile(`kind\\?["']?\s*[:=]\s*\\?["']?Secret`)

// withholdAll is for a text that may not parse, where there is no telling which lines are secret.
func withholdAll(text string, source hclexpr.Source) {
	if secretKind.MatchString(text) {
		source.Withhold(hcl.Range{End: hcl.Pos{Line: len(text)}})
	}
}

// withholdSecretData keeps diagnostics from quoting a line that holds data of a Secret.
func withholdSecretData(text string, body *hclsyntax.Body, source hclexpr.Source) {
	if !secretKind.MatchString(text) {
		return
	}
	declares := func(at hcl.Range) bool {
		return secretKind.MatchString(text[at.Start.Byte:max(at.Start.Byte, at.End.Byte)])
	}
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.TemplateExpr:
			if declares(node.Range()) {
				source.Withhold(node.Range())
			}
		case *hclsyntax.ObjectConsExpr:
			for _, item := range node.Items {
				if isData(text, item) && declares(node.Range()) {
					source.Withhold(item.ValueExpr.Range())
				}
			}
		}
		return nil
	})
}

// dataKey also matches the usual misspellings, which a diagnostic is about to point at.
var dataKey = regexp.MustCompile(`(?i)^"?(string_?)?data"?$`)

func isData(text string, item hclsyntax.ObjectConsItem) bool {
	key := item.KeyExpr.Range()
	return dataKey.MatchString(text[key.Start.Byte:key.End.Byte])
}
