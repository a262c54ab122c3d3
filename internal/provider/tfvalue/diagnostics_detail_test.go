package tfvalue

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestAMessageInTheSummaryIsNotRepeatedInTheDetail(t *testing.T) {
	const message, remedy = "the message", "The remedy."
	for _, problem := range []diag.Diagnostic{
		diag.Warningf(diag.DestructivePlan, message).Fix(remedy),
		diag.Warningf(diag.UnknownField, message).Fix(remedy),
		diag.Errorf(diag.ImmutableField, message).Fix(remedy),
	} {
		converted := Diagnostics(diag.List{problem})[0]
		if shown := converted.Summary() + converted.Detail(); strings.Count(shown, message) != 1 || !strings.Contains(shown, remedy) {
			t.Errorf("%s is shown as %q", problem.Code, shown)
		}
	}
}
