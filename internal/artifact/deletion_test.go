package artifact

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestManyBlockersMakeFewDiagnostics(t *testing.T) {
	result := DeletionResult{Status: DeletionProgressing}
	for i := range 100 {
		ref := Ref{APIVersion: "v1", Kind: "ConfigMap", Name: fmt.Sprint("config-", i)}
		result.Remaining = append(result.Remaining, Remnant{Ref: ref, Finalizers: []string{"example.test/hold"}})
		result.Blockers = append(result.Blockers, Blocker{Code: diag.FinalizersRemain, Resource: ref, Message: "held"})
	}
	diagnostics := result.Diagnostics()
	summary := diagnostics[len(diagnostics)-1].Message
	if len(diagnostics) != maxReported+1 || !strings.Contains(summary, "config-10 (finalizers: example.test/hold)") || !strings.HasSuffix(summary, "and 80 more") {
		t.Errorf("%d diagnostics, ending in %q", len(diagnostics), summary)
	}
}
