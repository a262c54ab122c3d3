package expr_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

type object = map[string]any

func tree(t testing.TB, text string) any {
	t.Helper()
	var decoded any
	if err := canon.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestEvalLeavesOutNullAndOmit(t *testing.T) {
	value := expr.Object(map[string]*expr.Value{
		"null": expr.Null(), "none": parse(t, `x.?absent`), "omitted": parse(t, `omit()`), "empty": expr.Object(nil),
		"list":  expr.List(expr.Int(1), parse(t, `omit()`), expr.Null()),
		"inner": parse(t, `{"a": omit(), "b": null, "c": [omit(), 4.0 / 2.0, 0.5]}`),
	})
	got, err := value.Eval(expr.Scope{"x": {Data: object{}}})
	if diff := cmp.Diff(tree(t, `{"empty": {}, "list": [1, null], "inner": {"c": [2, 0.5]}}`), got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestEvalWithPlaceholders(t *testing.T) {
	scope := expr.Scope{
		"spec":   {Data: object{"port": int64(80), "image": expr.Unknown{}, "env": []any{object{"name": "A", "value": expr.Unknown{}}}}},
		"inputs": {Data: object{"password": expr.Masked{}}},
		"svc":    {Data: object{"name": "web", "labels": object{"a": "b", "ip": expr.Symbolic{Text: "${other.ip}"}}}, Partial: true},
	}
	for name, test := range map[string]struct {
		value *expr.Value
		want  any
	}{
		"beside an unknown":       {parse(t, `spec.port + 1`), int64(81)},
		"from an unknown":         {parse(t, `spec.image + ":1"`), expr.Unknown{}},
		"whether unknown is set":  {parse(t, `has(spec.image)`), expr.Unknown{}},
		"beside it in each item":  {parse(t, `spec.env.map(e, e.name)`), []any{"A"}},
		"from it in an item":      {parse(t, `spec.env.map(e, e.value)`), expr.Unknown{}},
		"from a secret":           {parse(t, `size(inputs.password)`), expr.Masked{}},
		"unknown beats secret":    {parse(t, `inputs.password + spec.image`), expr.Unknown{}},
		"a field that is written": {parse(t, `svc.name`), "web"},
		"a live field":            {parse(t, `svc.ip`), expr.Symbolic{Text: "${svc.ip}"}},
		"whether it will be set":  {parse(t, `has(svc.ip)`), expr.Symbolic{Text: "${has(svc.ip)}"}},
		"a copy of a mixed map":   {parse(t, `svc.labels`), object{"a": "b", "ip": expr.Symbolic{Text: "${other.ip}"}}},
		"text around a live part": {expr.Template(parse(t, `svc.ip`), expr.String(":"), parse(t, `string(spec.port)`)), expr.Symbolic{Text: "${svc.ip}:80"}},
		"text around a secret":    {expr.Template(parse(t, `svc.ip`), parse(t, `inputs.password`)), expr.Masked{}},
	} {
		got, err := test.value.Eval(scope)
		if diff := cmp.Diff(test.want, got); diff != "" || err != nil {
			t.Errorf("%s: %s %v", name, diff, err)
		}
	}
}

func TestEvalErrors(t *testing.T) {
	scope := expr.Scope{"x": {Data: object{"n": int64(0), "list": []any{}}}}
	for source, want := range map[string]struct {
		pending bool
		code    diag.Code
	}{
		`x.absent`:   {true, diag.ExpressionFailed},
		`x.list[0]`:  {true, diag.ExpressionFailed},
		`1 / x.n`:    {false, diag.ExpressionFailed},
		`1.0 / 0.0`:  {false, diag.ExpressionFailed},
		`bytes("a")`: {false, diag.ExpressionFailed},
		`lists.range(100000).map(i, lists.range(100000).size())`: {false, diag.LimitExceeded},
		`lists.range(9).map(a, "ab").join().replace("", lists.range(9999).map(a, "abcdefgh").join())` + strings.Repeat(`.replace("a", lists.range(999).map(a, "a").join())`, 3): {false, diag.LimitExceeded},
		`size(lists.range(300000).distinct())`: {false, diag.LimitExceeded},
		`cel.bind(a, lists.range(999), cel.bind(b, a.map(i, a), cel.bind(c, a.map(i, b), c == c))) || true`: {false, diag.LimitExceeded},
		`random.seededString(9000000000, "s")`:                                  {false, diag.LimitExceeded},
		`cel.bind(a, lists.range(9999), cel.bind(b, a.map(i, a), b.map(i, b)))`: {false, diag.LimitExceeded},
	} {
		value := expr.Object(map[string]*expr.Value{"spec": expr.List(parse(t, source))})
		_, err := value.Eval(scope)
		failure, ok := errors.AsType[*expr.Error](err)
		if !ok {
			t.Errorf("%s gives %v", source, err)
			continue
		}
		if d := failure.Diagnostic("node"); expr.IsPending(err) != want.pending || d.Code != want.code || d.Path != "spec[0]" {
			t.Errorf("%s gives %v (pending: %t)", source, d, failure.Pending)
		}
	}
}

func TestTemplatesJoinOnlyText(t *testing.T) {
	_, err := expr.Template(expr.String("port "), parse(t, `x`)).Eval(expr.Scope{"x": {Data: int64(80)}})
	if err == nil || !strings.Contains(err.Error(), "convert it with string()") {
		t.Errorf("got %v", err)
	}
}

func TestFoldComputesOnlyWhatIsDetermined(t *testing.T) {
	value := expr.List(
		parse(t, `spec.n + 1`), parse(t, `spec.n > 5 ? 1 : omit()`), parse(t, `spec.absent`), parse(t, `spec.later`),
		expr.Template(parse(t, `string(spec.n)`), expr.String("-"), parse(t, `node.name`)),
	)
	got := value.Fold(expr.Scope{"spec": {Data: object{"n": int64(1), "later": expr.Unknown{}}}})
	want := expr.List(expr.Int(2), parse(t, `spec.absent`), parse(t, `spec.later`), expr.Template(expr.String("1-"), parse(t, `node.name`)))
	if !got.Equal(want) {
		t.Errorf("got %v, want %v", got.JSON(), want.JSON())
	}
}

func TestAll(t *testing.T) {
	scope := expr.Scope{"x": {Data: object{"later": expr.Unknown{}}}}
	for conditions, want := range map[string]any{
		`1 < 2; 2 < 3`:      true,
		`x.?absent; 1 / 0`:  false,
		`x.later; 1 > 2`:    false,
		`x.later; x.absent`: expr.Unknown{},
	} {
		var values []*expr.Value
		for source := range strings.SplitSeq(conditions, ";") {
			values = append(values, parse(t, source))
		}
		if got, err := expr.All(values, scope); got != want || err != nil {
			t.Errorf("%s gives %v, %v; want %v", conditions, got, err, want)
		}
	}
}

func TestExpand(t *testing.T) {
	iterators := []expr.Iterator{{Name: "a", List: parse(t, `["x", "y"]`)}, {Name: "b", List: parse(t, `lists.range(2)`)}}
	expansion, err := expr.Expand(iterators, nil, 4)
	var got []any
	for _, scope := range expansion.Scopes {
		got = append(got, scope["a"].Data, scope["b"].Data)
	}
	if diff := cmp.Diff(tree(t, `["x", 0, "x", 1, "y", 0, "y", 1]`), any(got)); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if _, err := expr.Expand(iterators, nil, 3); !diag.From(err, "").Has(diag.LimitExceeded) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestPruneKeepsWhatIsRead(t *testing.T) {
	instance, _ := tree(t, `{"spec": {"password": "p", "a": {"b": 1, "c": 2}, "l": [{"x": 1}], "o": {"y": 1}}, "metadata": {"name": "n"}}`).(object)
	value := parse(t, `[schema.spec.a.b, schema.spec.l[0].x, has(schema.spec.o.absent), other.spec.a.c]`)
	got := expr.Prune(instance, "schema", value.References())
	if diff := cmp.Diff(tree(t, `{"spec": {"a": {"b": 1}, "l": [{"x": 1}], "o": {}}}`), any(got)); diff != "" {
		t.Error(diff)
	}
}
