package source

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// given builds arguments as Terraform hands them over, from YAML in which the
// word UNKNOWN is an unknown value.
func given(t testing.TB, text string) *expr.Value {
	t.Helper()
	documents, problems := document.Read([]byte(text), diag.Place{})
	if len(documents) != 1 {
		t.Fatalf("reading %s: %v", text, problems)
	}
	return placed(documents[0], diag.Place{})
}

func placed(v *expr.Value, place diag.Place) *expr.Value {
	if v.Literal == "UNKNOWN" {
		v = expr.UnknownValue()
	}
	v.Place = place
	for key, field := range v.Fields {
		v.Fields[key] = placed(field, place.Child(key))
	}
	for i, item := range v.Items {
		v.Items[i] = placed(item, place.Child(strconv.Itoa(i)))
	}
	return v
}

func withRGD(t testing.TB, rgd, others string) *expr.Value {
	t.Helper()
	return given(t, others).With("source_yaml", expr.String(rgd).At(diag.Argument("source_yaml")))
}

func mustDecode(t testing.TB, arguments *expr.Value) *plan.Definition {
	t.Helper()
	definition, problems := Composition(arguments)
	if len(problems) > 0 || definition.Partial {
		t.Fatalf("partial: %t, problems: %v", definition.Partial, problems)
	}
	return definition
}

// shown writes v as JSON, with <...> around what is computed or unknown.
func shown(v *expr.Value) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v.Map(func(leaf *expr.Value) *expr.Value {
		switch {
		case leaf.IsComputed():
			return expr.String("<" + leaf.Interpolation() + ">")
		case leaf.IsUnknown():
			return expr.String("<unknown>")
		default:
			return leaf
		}
	}).JSON())
	return strings.TrimSpace(out.String())
}

// wantProblems checks that there is one diagnostic for each want, which lists
// parts of its text between bars.
func wantProblems(t testing.TB, problems diag.List, wants ...string) {
	t.Helper()
	if len(problems) != len(wants) {
		t.Fatalf("got %d problems, want %d: %v", len(problems), len(wants), problems)
	}
	for i, want := range wants {
		for part := range strings.SplitSeq(want, "|") {
			if !strings.Contains(problems[i].Error(), part) {
				t.Errorf("problem %d lacks %q:\n%s", i, part, problems[i].Error())
			}
		}
	}
}
