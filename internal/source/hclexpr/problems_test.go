package hclexpr

import (
	"strings"
	"testing"

	celgo "github.com/google/cel-go/cel"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestPassingTheBudgetIsAlwaysReported(t *testing.T) {
	for _, source := range []string{`can(s.labels[s.word])`, `try(s.names[s.n], "none")`, `[for n in s.sizes : n + 1]`, `things["a"]`} {
		for limit := range 100 {
			l := newLowerer(t, source)
			l.walker.scope.Types["things"] = celgo.ListType(celgo.DynType)
			l.walker.scope.ForEach = map[string]hclsyntax.Expression{"things": parse(t, "schema.spec.labels")}
			l.walker.budget = budget{limit: limit}
			v := l.Value(parse(t, source), Site{})
			if v.HasUnknown() != l.Problems().Has(diag.LimitExceeded) {
				t.Errorf("%s with a limit of %d is unknown: %t, with the problems %v", source, limit, v.HasUnknown(), l.Problems())
			}
		}
	}
}

func TestALoopWithoutAKeySuggestsNoEmptyName(t *testing.T) {
	_, problems := lowered(t, `[for item in s.names : unheard_of]`)
	if !problems.Has(diag.UnknownReference) || strings.Contains(problems[0].Remedy, `""`) {
		t.Error(problems)
	}
}
