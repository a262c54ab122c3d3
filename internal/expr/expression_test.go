package expr_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func parse(t testing.TB, source string) *expr.Value {
	t.Helper()
	e, err := expr.Parse(source)
	if err != nil {
		t.Fatalf("Parse(%q): %v", source, err)
	}
	return expr.Computed(e)
}

func TestExpressionsHaveOneSpelling(t *testing.T) {
	for source, want := range map[string]string{
		"a . b\n  .c":                    `a.b.c`,
		`'it"s' + "\u00e9\n"`:            `"it\"s" + "é\n"`,
		`((a + b)) * c - (d - e)`:        `(a + b) * c - (d - e)`,
		`a && (b && c) || (d || e)`:      `a && b && c || d || e`,
		`(a || b) && !(c == d)`:          `(a || b) && !(c == d)`,
		`(a ? b : c) ? (d ? e : f) : g`:  `(a ? b : c) ? (d ? e : f) : g`,
		`(-a).b + (-1).c() - -2`:         `(-a).b + (-1).c() - -2`,
		`1.0 + 1e3 + 0x10 + 2u + 1e100`:  `1.0 + 1000.0 + 16 + 2u + 1e+100`,
		`b'\xff"' `:                      `b"\xff\x22"`,
		`a.?b[?"c"].orValue( 1 )`:        `a.?b[?"c"].orValue(1)`,
		`[?a.?b, c] + [{?"k": x, 1: y}]`: `[?a.?b, c] + [{?"k": x, 1: y}]`,
		`x in [1,2] // why`:              `x in [1, 2]`,
		`l.map(i,i>0,base64.encode(i))`:  `l.map(i, i > 0, base64.encode(i))`,
	} {
		if got := parse(t, source).Expression.String(); got != want {
			t.Errorf("%s is printed as %s, want %s", source, got, want)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for source, want := range map[string]diag.Code{
		`a +`:          diag.ExpressionSyntax,
		``:             diag.ExpressionSyntax,
		`PORT:-80`:     diag.ExpressionSyntax,
		`Pod{name: 1}`: diag.ExpressionSyntax,
		`[?Pod{}]`:     diag.ExpressionSyntax,
		`_unknown.x`:   diag.UnknownReference,
		strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000): diag.LimitExceeded,
		`"` + strings.Repeat("x", 200_000) + `"`:                    diag.LimitExceeded,
	} {
		_, err := expr.Parse(source)
		if got, _ := errors.AsType[diag.Diagnostic](err); got.Code != want {
			t.Errorf("Parse(%.20q) gives %.200v, want %s", source, err, want)
		}
	}
}

func TestReferences(t *testing.T) {
	depths := map[expr.Depth]string{expr.Whole: "", expr.Shape: " (shape)", expr.Presence: " (presence)"}
	for source, want := range map[string][]string{
		`a.b + a.b + c`:                          {"a.b", "c"},
		`a.m["x.y"][0].z`:                        {`a.m["x.y"][0].z`},
		`a.m[b.key]`:                             {"a.m[*]", "b.key"},
		`a.x__dash__y`:                           {"a.x-y"},
		`a.?b.orValue(c)`:                        {"a.b", "c"},
		`has(a.b) && size(a.c) > a.d.size()`:     {"a.b (presence)", "a.c (shape)", "a.d (shape)"},
		`has(a.b) ? a.b : 1`:                     {"a.b"},
		`pods.map(p, p.name)`:                    {"pods (shape)", "pods[*].name"},
		`pods.filter(p, p.up)[0].ip`:             {"pods (shape)", "pods[*].up", "pods[*].ip"},
		`pods.sortBy(p, p.n)[0]`:                 {"pods (shape)", "pods[*]", "pods[*].n"},
		`pods.filter(p, p.up)`:                   {"pods", "pods[*].up"},
		`m.transformMap(k, v, k + v.x + other)`:  {"m (shape)", "m[*].x", "other"},
		`cel.bind(x, a.b, x.c + y)`:              {"a.b (presence)", "a.b.c", "y"},
		`[1].map(a, a) + [a]`:                    {"a"},
		`lists.range(2).map(i, hash.md5(i + s))`: {"s"},
		`lists.size()`:                           {"lists (shape)"},
	} {
		got := map[string]bool{}
		for _, reference := range parse(t, source).References() {
			got[reference.String()+depths[reference.Depth]] = true
		}
		for _, reference := range want {
			if !got[reference] {
				t.Errorf("%s reads %v, which lacks %s", source, got, reference)
			}
		}
		if len(got) != len(want) {
			t.Errorf("%s reads %v, want %v", source, got, want)
		}
	}
}

func TestSubstitute(t *testing.T) {
	with := expr.Substitution{
		"old": expr.Ident("renamed").Value(),
		"s": expr.Object(map[string]*expr.Value{
			"n": expr.Int(2), "text": expr.String("a ${b}"), "list": expr.List(expr.Int(1), parse(t, "x.y")),
			"passed": parse(t, "outer.field"), "sum": parse(t, "x + 1"), "later": expr.UnknownValue(),
		}),
	}
	for source, want := range map[string]string{
		`old.a + other`:                      `${renamed.a + other}`,
		`s.text`:                             `a ${"${b}"}`,
		`s.sum * s["n"]`:                     `${(x + 1) * 2}`,
		`s.list[1].z`:                        `${x.y.z}`,
		`has(s.n) && has(s.absent)`:          `${true && false}`,
		`has(s.passed)`:                      `${has(outer.field)}`,
		`s.?passed.orValue(1)`:               `${outer.?field.orValue(1)}`,
		`s.?absent.?deep.orValue(s.n)`:       `${2}`,
		`s.?n.hasValue()`:                    `${optional.of(2).hasValue()}`,
		`s.absent`:                           `${dyn({}).absent}`,
		`[1].map(old, old)`:                  `${[1].map(old, old)}`,
		`[1].map(x, x + s.sum)`:              `${[1].map(x_, x_ + (x + 1))}`,
		`cel.bind(x, s.sum, x + s.sum)`:      `${cel.bind(x_, x + 1, x_ + (x + 1))}`,
		`[1].map(x, [2].map(x_, s.sum + x))`: `${[1].map(x_, [2].map(x__, x + 1 + x_))}`,
	} {
		if got := parse(t, source).Substitute(with).Interpolation(); got != want {
			t.Errorf("%s becomes %s, want %s", source, got, want)
		}
	}

	mixed := parse(t, `s.later + node.name`).Substitute(with)
	if diff := cmp.Diff([]string{"node"}, mixed.Roots()); diff != "" || !mixed.HasUnknown() {
		t.Errorf("an expression with an unknown in it must be unknown, and keep its references: %s", diff)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`a.b[0]`, `x ? -1 : !y`, `{"k": [?a.?b]}`, `l.map(i, i * 2.5e-3)`, `b"\x00" + r'\d'`, `- -1`, `!!a`, `-(1)`, `(`, `.a.b`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		first, err := expr.Parse(source)
		if err != nil {
			return
		}
		if second, err := expr.Parse(first.String()); err != nil || !second.Equal(first) {
			t.Errorf("%q is printed as %q, which reads back as %v (%v)", source, first, second, err)
		}
	})
}
