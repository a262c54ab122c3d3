package tfcli

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestReportsTiesNamesToOneDiagnostic(t *testing.T) {
	r := Result{
		Stdout: "plan of gamma\n\nWarning: Adopted [OBJECT_ADOPTED]\n\nConfigMap\nshop/alpha\n",
		Stderr: "error: beta is there [OBJECT_EXISTS]\nerror: gamma is late [TIMED_OUT]\n",
	}
	if !r.Reports(diag.SeverityWarning, diag.ObjectAdopted, "ConfigMap shop/alpha") || !r.Reports(diag.SeverityError, diag.ObjectExists, "beta") {
		t.Error("a diagnostic is not found")
	}
	if r.Reports(diag.SeverityError, diag.ObjectAdopted) || r.Reports(diag.SeverityError, diag.ObjectExists, "gamma") {
		t.Error("parts of different diagnostics were taken for one")
	}
}
