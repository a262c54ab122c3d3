package expr_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func TestEmptyTakesThePlaceOfWhatLeavesAFieldOut(t *testing.T) {
	for _, c := range []struct {
		source, want string
		mayBeAbsent  bool
	}{
		{`x.a`, `dyn(x.a)`, false},
		{`null`, `dyn([])`, true},
		{`x.?a.b`, `dyn(x.?a.b.orValue(dyn([])))`, false},
		{`dyn(x.?a)`, `dyn(x.?a.orValue(dyn([])))`, false},
		{`c ? x.a : omit()`, `dyn(c ? x.a : dyn([]))`, true},
		{`c ? x.?a : dyn(null)`, `dyn(c ? x.?a.orValue(dyn([])) : dyn(dyn([])))`, true},
		{`x.?a.orValue(omit())`, `dyn(x.?a.orValue(dyn([])))`, true},
		{`cel.bind(v, null, v == x ? v : null)`, `dyn(cel.bind(v, null, v == x ? v : dyn([])))`, true},
		{`[null]`, `dyn([null])`, false},
	} {
		parsed, err := expr.Parse(c.source)
		if err != nil {
			t.Fatal(err)
		}
		if got := parsed.Term().OrEmpty(expr.ListOf()).String(); got != c.want {
			t.Errorf("%s becomes %s, want %s", c.source, got, c.want)
		}
		if got := parsed.Term().MayBeAbsent(); got != c.mayBeAbsent {
			t.Errorf("%s: MayBeAbsent is %v", c.source, got)
		}
	}
}
