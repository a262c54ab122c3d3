package tfvalue

import (
	"math/big"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

type object = map[string]any

func number(t *testing.T, text string) tftypes.Value {
	t.Helper()
	parsed, _, err := big.ParseFloat(text, 10, numberPrecision, big.ToNearestEven)
	if err != nil {
		t.Fatal(err)
	}
	return tftypes.NewValue(tftypes.Number, parsed)
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	for text, want := range map[string]any{
		"9007199254740993":     int64(9007199254740993),
		"-9223372036854775808": int64(-9223372036854775808),
		"3.0":                  int64(3),
		"0.1":                  0.1,
		"1e30":                 1e30,
	} {
		tree, problems := ToExpr(number(t, text), diag.Place{})
		if tree.Literal != want || problems != nil {
			t.Errorf("%s: got %#v, %v", text, tree.Literal, problems)
		}
		if back := FromJSON(tree.JSON()); !back.Equal(number(t, text)) {
			t.Errorf("%s came back as %s", text, back)
		}
	}
}

func TestNumbersThatWouldLoseDigitsAreRefused(t *testing.T) {
	for _, text := range []string{"9223372036854775808", "123456789012345678901234567890", "1e400", "Inf"} {
		if _, problems := ToExpr(number(t, text), diag.Argument("spec")); !problems.Has(diag.InvalidArgument) {
			t.Errorf("%s: got %v", text, problems)
		}
	}
}

func TestTreesSurviveTheWireWithUnknownsAndPlaces(t *testing.T) {
	tree := object{"empty": object{}, "none": []any{}, "null": nil, "items": []any{"a", true, nil, object{"later": expr.Unknown{}}}}
	wire, err := tfprotov6.NewDynamicValue(tftypes.DynamicPseudoType, FromJSON(tree))
	if err != nil {
		t.Fatal(err)
	}
	value, err := wire.Unmarshal(tftypes.DynamicPseudoType)
	if err != nil {
		t.Fatal(err)
	}
	got, problems := ToExpr(value, diag.Argument("spec"))
	if diff := cmp.Diff(tree, got.JSON()); diff != "" || problems != nil {
		t.Error(diff, problems)
	}
	if place := got.Get("items").Items[3].Get("later").Place.String(); place != "spec.items.3.later" {
		t.Errorf("the place is %s", place)
	}
}

func TestASetWithAnUnknownElementIsUnknown(t *testing.T) {
	set := tftypes.NewValue(tftypes.Set{ElementType: tftypes.String}, []tftypes.Value{FromJSON("a"), Unknown(tftypes.String)})
	if got, _ := ToExpr(set, diag.Place{}); !got.IsUnknown() {
		t.Errorf("got %v", got.JSON())
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	var tree any = "leaf"
	for range expr.MaxDepth + 1 {
		tree = []any{tree}
	}
	if _, problems := ToExpr(FromJSON(tree), diag.Place{}); !problems.Has(diag.LimitExceeded) {
		t.Errorf("got %v", problems)
	}
}

func TestResolveKeepsWhatWasPromised(t *testing.T) {
	later := expr.Unknown{}
	planned := object{"known": "promised", "live": later, "group": object{"missing": later, "list": later}}
	for name, test := range map[string]struct{ actual, want any }{
		"after an apply": {
			object{"known": "other", "live": int64(2), "extra": true, "group": object{"list": []any{"x"}}},
			object{"known": "promised", "live": int64(2), "group": object{"missing": nil, "list": []any{"x"}}},
		},
		"after a failure": {object{}, object{"known": "promised", "live": nil, "group": object{"missing": nil, "list": nil}}},
	} {
		if got := Resolve(FromJSON(planned), FromJSON(test.actual)); !got.Equal(FromJSON(test.want)) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestDiagnosticsPointAtTheirArgument(t *testing.T) {
	at := func(steps ...string) diag.Diagnostic {
		return diag.Errorf(diag.InvalidArgument, "wrong").At(diag.Argument(steps...))
	}
	var got []string
	for _, d := range Diagnostics(diag.List{
		at("name"), at("name"), at("resources", "web", "template", "kind"), at("aspects", "2", "where"),
		at(SecretsArgument, "password"), at(), diag.Infof(diag.StatusClientOnly, "a note"),
	}) {
		pointer := "nowhere"
		if placed, ok := d.(tfdiag.DiagnosticWithPath); ok {
			pointer = placed.Path().String()
		}
		got = append(got, pointer)
	}
	if diff := cmp.Diff([]string{"name", `resources["web"]`, "aspects[2]", "nowhere", "nowhere"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFunctionErrorHoldsEveryErrorAndNoWarning(t *testing.T) {
	warning := diag.Warningf(diag.UnknownField, "doubtful")
	if failure := FunctionError(diag.List{warning}); failure != nil {
		t.Errorf("a warning gave %v", failure)
	}
	text := FunctionError(diag.List{diag.Errorf(diag.InvalidID, "first"), warning, diag.Errorf(diag.InvalidSpec, "second")}).Text
	if !strings.Contains(text, "first") || !strings.Contains(text, "second") || strings.Contains(text, "doubtful") {
		t.Errorf("got %q", text)
	}
}

func TestSubstituteSwapsOnlyAValueThatIsThere(t *testing.T) {
	dynamic := tftypes.DynamicPseudoType
	schemaType := tftypes.Object{AttributeTypes: map[string]tftypes.Type{"before": dynamic, "big": dynamic, "last": dynamic}}
	around := Attributes{"before": FromJSON(object{"big": expr.Unknown{}}), "last": FromJSON("kept")}
	tree := FromJSON(object{"items": []any{int64(1), nil, expr.Unknown{}}})
	for name, test := range map[string]struct{ given, want, taken tftypes.Value }{
		"a value": {tree, FromJSON("stand-in"), tree},
		"null":    {Null(dynamic), Null(dynamic), Null(dynamic)},
		"unknown": {Unknown(dynamic), Unknown(dynamic), Null(dynamic)},
	} {
		wire, err := tfprotov6.NewDynamicValue(schemaType, around.With(Attributes{"big": test.given}).As(schemaType))
		if err != nil {
			t.Fatal(err)
		}
		taken := Null(dynamic)
		got, err := Substitute(&wire, "big", func(value tfprotov6.DynamicValue) string {
			taken, _ = value.Unmarshal(dynamic)
			return "stand-in"
		}).Unmarshal(schemaType)
		if err != nil || !got.Equal(around.With(Attributes{"big": test.want}).As(schemaType)) || !taken.Equal(test.taken) {
			t.Errorf("%s: got %s, took %s, %v", name, got, taken, err)
		}
	}
}
