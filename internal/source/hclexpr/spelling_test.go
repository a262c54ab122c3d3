package hclexpr

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestSimpleThingsAreSpelledAsInCEL(t *testing.T) {
	for source, want := range map[string]string{
		`s.n`:                                            `${s.n}`,
		`"${s.word}"`:                                    `${s.word}`,
		`"${s.word}-${s.n}"`:                             `${s.word}-${string(s.n)}`,
		`format("%s:%d", s.word, 80)`:                    `${s.word}:80`,
		`"$${HOME}/${s.word}"`:                           `${"${HOME}"}/${s.word}`,
		`s.n + 2 * 3`:                                    `${s.n + 6}`,
		`s.n / 2`:                                        `${double(s.n) / 2.0}`,
		`s.n > 1 && !s.on ? "many" : "one"`:              `${s.n > 1 && !s.on ? "many" : "one"}`,
		`s.labels["a.b/c"]`:                              `${s.labels["a.b/c"]}`,
		`s.optText`:                                      `${has(s.optText) ? s.optText : omit()}`,
		`s.optText != null`:                              `${has(s.optText)}`,
		`s.optN == null ? 1 : s.optN`:                    `${!has(s.optN) ? 1 : s.optN}`,
		`s.on ? 1 : null`:                                `${s.on ? 1 : omit()}`,
		`try(s.optPort.protocol, "TCP")`:                 `${s.?optPort.?protocol.orValue("TCP")}`,
		`lookup(s.labels, s.word, "")`:                   `${s.labels[?s.word].orValue("")}`,
		`[for n in s.sizes : n + 1 if s.on]`:             `${s.sizes.filter(n, s.on).map(n, n + 1)}`,
		`merge(s.labels, { app = s.word })`:              `${s.labels.merge({"app": s.word})}`,
		`concat(s.names, ["a"])`:                         `${s.names + ["a"]}`,
		`join(",", s.names)`:                             `${s.names.join(",")}`,
		`range(s.count)`:                                 `${lists.range(s.count)}`,
		`upper(schema.metadata.name)`:                    `${schema.metadata.name.upperAscii()}`,
		`upper("é")`:                                     `"É"`,
		`[for n in [1, 2] : { n = s.n * n }]`:            `[{"n": s.n * 1}, {"n": s.n * 2}]`,
		`[for p in s.ports : { protocol = p.protocol }]`: `${dyn(s.ports.map(p, {"protocol": has(p.protocol) ? p.protocol : omit()}))}`,
	} {
		if got := strings.ReplaceAll(shown(mustLower(t, source)), "schema.spec", "s"); got != want {
			t.Errorf("%s\n  is   %s\n  want %s", source, got, want)
		}
	}
}

func TestAGuardedFieldIsNotOmitted(t *testing.T) {
	for source, want := range map[string]string{
		`can(s.optPort.protocol) ? s.optPort.protocol : "TCP"`:         `${s.?optPort.?protocol.hasValue() ? s.optPort.protocol : "TCP"}`,
		`try(s.optText, "") != "" ? s.optText : "x"`:                   `${s.?optText.orValue("") != "" ? s.optText : "x"}`,
		`try(s.optText, "") == "" ? "x" : s.optText`:                   `${s.?optText.orValue("") == "" ? "x" : s.optText}`,
		`s.on && s.optN > 1 ? s.optN : 1`:                              `${s.on && s.optN > 1 ? s.optN : 1}`,
		`length(try(s.optNames, [])) > 0 ? s.optNames : s.names`:       `${size(s.?optNames.orValue([])) > 0 ? s.optNames : s.names}`,
		`[for p in s.ports : p.protocol if try(p.protocol, "") != ""]`: `${s.ports.filter(p, p.?protocol.orValue("") != "").map(p, p.protocol)}`,
	} {
		if got := strings.ReplaceAll(shown(mustLower(t, source)), "schema.spec", "s"); got != want {
			t.Errorf("%s\n  is   %s\n  want %s", source, got, want)
		}
		agree(t, source)
	}
}

func TestRefusalsSayWhyAndWhere(t *testing.T) {
	for _, test := range []struct {
		source string
		code   diag.Code
		column int
		says   string
	}{
		{`[1, timestamp()]`, diag.HCLUnsupported, 5, "impure"},
		{`file("a")`, diag.HCLUnsupported, 1, "impure"},
		{`uper(s.text)`, diag.HCLUnsupported, 1, "Did you mean upper()?"},
		{`rsadecrypt(s.text, s.word)`, diag.HCLUnsupported, 1, "inputs"},
		{`sensitive(s.text)`, diag.HCLUnsupported, 1, "sensitive = true"},
		{`try(s.free.port + 1, 0)`, diag.HCLUnsupported, 5, "cannot catch"},
		{`yamlencode({ a = s.n / 3 })`, diag.HCLUnsupported, 1, "1/3"},
		{`format("%.20f", s.n / 7)`, diag.HCLUnsupported, 1, "1/3"},
		{`s.names == []`, diag.HCLUnsupported, 1, "length()"},
		{`s.n % 1.5`, diag.HCLUnsupported, 1, "whole numbers"},
		{`s.n * (2 / 3)`, diag.HCLUnsupported, 1, "Divide last"},
		{`jsonencode({ a = s.n / 3 })`, diag.HCLUnsupported, 1, "1/3"},
		{`can(upper(s.free.map))`, diag.HCLUnsupported, 5, "type is not known"},
		{`concat(s.names, s.sizes)`, diag.HCLUnsupported, 1, "tostring()"},
		{`s.on ? s.limits : s.labels`, diag.HCLUnsupported, 1, "into strings"},
		{`12345678901234567890123`, diag.HCLUnsupported, 1, "64 bits"},
		{`1e999999999`, diag.HCLUnsupported, 1, "64 bits"},
		{`s.n == "7"`, diag.ExpressionType, 1, "a number never equals a string"},
		{`s.on ? 1 : [1]`, diag.ExpressionType, 1, "no common type"},
		{`upper(s.names)`, diag.ExpressionType, 7, "this is a list, and a string belongs here"},
		{`upper(s.text, 1)`, diag.ExpressionType, 1, "takes one argument"},
		{`s.n / 0`, diag.ExpressionFailed, 1, "division by zero"},
		{`format("%999999999d", 1)`, diag.ExpressionFailed, 1, "limit"},
		{`try(s.txet, "")`, diag.UnknownReference, 6, `Did you mean "text"?`},
		{`var.image`, diag.UnknownReference, 1, "inputs.NAME"},
		{`[for a in range(1000) : [for b in range(1000) : range(1000)]]`, diag.LimitExceeded, 49, "limit"},
	} {
		_, problems := lowered(t, test.source)
		if len(problems) != 1 || problems[0].Code != test.code || problems[0].Place.Column != test.column || !strings.Contains(problems[0].Error(), test.says) {
			t.Errorf("%s gives %v\n  want one %s at column %d that says %q", test.source, problems, test.code, test.column, test.says)
		}
	}
}

func TestCountedCodePointsAreCharactersOfTheirOwn(t *testing.T) {
	refused := regexp.MustCompile(mayCombine)
	for r := range unicode.MaxRune / 8 {
		if refused.MatchString(string(r)) {
			continue
		}
		// Each stands after a letter, after itself and before a letter.
		if count := must(stdlib.Strlen(cty.StringVal("a" + string(r) + string(r) + "a"))); !count.RawEquals(cty.NumberIntVal(4)) {
			t.Errorf("%U joins its neighbours", r)
		}
	}
}
