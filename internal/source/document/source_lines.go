package document

import (
	"regexp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// attachSource gives each value its source line, for diagnostics to quote. It
// leaves out each line that holds any part of a Secret: data may share a line
// with other fields, or be repeated in an annotation.
func attachSource(documents []*expr.Value, lines lineIndex) {
	all, secret := expr.List(documents...), map[int]bool{}
	walk(all, func(v *expr.Value) bool {
		holdsData := holdsSecretData(v)
		if holdsData {
			walk(v, func(part *expr.Value) bool {
				secret[part.Place.Line] = true
				return true
			})
		}
		return !holdsData
	})
	walk(all, func(v *expr.Value) bool {
		if !secret[v.Place.Line] {
			v.Place.Source = lines.line(v.Place.Line)
		}
		return true
	})
}

var secretKind = regexp.MustCompile(`kind\\?["']?\s*[:=]\s*\\?["']?Secret`)

// DeclaresSecret reports whether a text in YAML, JSON or HCL sets a kind to Secret, also inside a quoted string.
func DeclaresSecret(text string) bool {
	return strings.Contains(text, "Secret") && secretKind.MatchString(text)
}

// holdsSecretData reports whether v is a Secret with data, a list of Secrets, or the text of either.
func holdsSecretData(v *expr.Value) bool {
	if text, isText := v.Text(); isText {
		return DeclaresSecret(text)
	}
	kind, _ := v.Get("kind").Text()
	// A key that a Secret does not have may be a misspelling of data.
	mayHoldData := func(key string) bool {
		return !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, key)
	}
	return kind == "Secret" && slices.ContainsFunc(v.Keys(), mayHoldData) || v.Get("stringData") != nil || kind == "SecretList"
}

// walk visits v and, unless visit returns false, all that is below it.
func walk(v *expr.Value, visit func(*expr.Value) bool) {
	if !visit(v) {
		return
	}
	for _, field := range v.Fields {
		walk(field, visit)
	}
	for _, item := range v.Items {
		walk(item, visit)
	}
}
