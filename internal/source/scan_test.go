package source

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	kroparser "github.com/kubernetes-sigs/kro/pkg/graph/parser"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

var scans = map[string]string{
	`plain $ { } $x`:           `"plain $ { } $x"`,
	`${ a.b }`:                 `"<${a.b}>"`,
	`${a}-${b}`:                `"<${a}-${b}>"`,
	"${a}\n":                   `"<${a}\n>"`,
	`$${a}`:                    `"<$${a}>"`,
	`${{"k": "}"}.k}`:          `"<${{\"k\": \"}\"}.k}>"`,
	`${1}`:                     `1`,
	`open ${a`:                 `"open ${a"`,
	`${"open ${a}`:             `"<${\"${\\\"open \"}${a}>"`,
	`echo ${"${HOME}"} ${"x"}`: `"echo ${HOME} x"`,
}

func TestScanText(t *testing.T) {
	for text, want := range scans {
		if got, problems := scanText(text); shown(got) != want || len(problems) > 0 {
			t.Errorf("%s: got %s, %v; want %s", text, shown(got), problems, want)
		}
	}
}

func TestAFaultyExpressionBecomesUnknown(t *testing.T) {
	for text, count := range map[string]int{`${a + ${b}}`: 1, `${}`: 1, `${PORT:-80} ${a +}`: 2, `${'}'}`: 1} {
		if got, problems := scanText(text); !got.IsUnknown() || len(problems) != count || !problems.Has(diag.ExpressionSyntax) {
			t.Errorf("%s: got %s, %v", text, shown(got), problems)
		}
	}
}

type reporter interface{ Errorf(string, ...any) }

func findsWhatKROFinds(t reporter, text string) {
	want, err := kroparser.ExtractExpressions(text)
	spans, ok := findExpressions(text)
	var got []string
	for _, s := range spans {
		got = append(got, s.source(text))
	}
	if ok != (err == nil) || !slices.Equal(got, want) {
		t.Errorf("%q: got %q, %t; KRO finds %q, %v", text, got, ok, want, err)
	}
}

func escapedTextIsItself(t reporter, text string) {
	if got, problems := scanText(expr.Escape(text)); got.Literal != text {
		t.Errorf("%q, escaped as %q, reads as %s, %v", text, expr.Escape(text), shown(got), problems)
	}
}

func trickyText(t *rapid.T) string {
	piece := rapid.OneOf(rapid.SampledFrom([]string{"${", "${", "}", "}", "{", `"`, `"`, `\`, "$", "'", "\n", "a"}), rapid.StringN(0, 2, -1))
	return strings.Join(rapid.SliceOfN(piece, 0, 24).Draw(t, "pieces"), "")
}

func TestTheScannerFindsWhatKROFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { findsWhatKROFinds(t, trickyText(t)) })
	// Every text of up to seven pieces.
	var extend func(text string, more int)
	extend = func(text string, more int) {
		findsWhatKROFinds(t, text)
		for _, piece := range []string{"${", "{", "}", `"`, `\`} {
			if more > 0 && !t.Failed() {
				extend(text+piece, more-1)
			}
		}
	}
	extend("", 7)
}

func TestEscapedTextIsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { escapedTextIsItself(t, trickyText(t)) })
	escapedTextIsItself(t, "${"+strings.Repeat("é\t", 100_000))
}

func TestAnExpressionInAKeyGetsAWarning(t *testing.T) {
	_, problems := Composition(given(t, `{name: a, kind: A, resources: {a: {template: {spec: [{"x-${schema.spec.key}": 1, "${HOME}": 2}]}}}}`))
	wantProblems(t, problems, `INVALID_ARGUMENT|"x-${schema.spec.key}"|At resources.a.template.spec.0.x-`)
}

func FuzzScan(f *testing.F) {
	for text := range scans {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		findsWhatKROFinds(t, text)
		if utf8.ValidString(text) {
			escapedTextIsItself(t, text)
		}
		if got, problems := scanText(text); got.IsUnknown() != problems.HasErrors() {
			t.Errorf("%q: got %s, %v", text, shown(got), problems)
		}
	})
}

// BenchmarkUnclosed scans a text in which each ${ is left open, beside KRO's scanner.
func BenchmarkUnclosed(b *testing.B) {
	text := strings.Repeat(`"${"`, 500)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			findExpressions(text)
		}
	})
	b.Run("kro", func(b *testing.B) {
		for b.Loop() {
			_, _ = kroparser.ExtractExpressions(text)
		}
	})
}
