package tfcli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// diagnosticStart matches how OpenTofu, Terraform and the standalone CLI begin a diagnostic.
var diagnosticStart = regexp.MustCompile(`(?im)^(error|warning): `)

// Reports reports whether one diagnostic has the severity and the code, and mentions all the names.
func (r Result) Reports(severity diag.Severity, code diag.Code, names ...string) bool {
	wanted := append([]string{"[" + string(code) + "]"}, names...)
	for _, stream := range []string{r.Stdout, r.Stderr} {
		bodies := diagnosticStart.Split(stream, -1)[1:]
		for i, start := range diagnosticStart.FindAllStringSubmatch(stream, -1) {
			lacks := func(name string) bool { return !strings.Contains(collapse(bodies[i]), collapse(name)) }
			if strings.EqualFold(start[1], string(severity)) && !slices.ContainsFunc(wanted, lacks) {
				return true
			}
		}
	}
	return false
}

// MustHaveError requires an error with the code that mentions all the names, such as those of objects and fields.
func (r Result) MustHaveError(code diag.Code, names ...string) Result {
	r.t.Helper()
	return r.mustReport(diag.SeverityError, code, names)
}

// MustHaveWarning is [Result.MustHaveError] for a warning.
func (r Result) MustHaveWarning(code diag.Code, names ...string) Result {
	r.t.Helper()
	return r.mustReport(diag.SeverityWarning, code, names)
}

func (r Result) mustReport(severity diag.Severity, code diag.Code, names []string) Result {
	r.t.Helper()
	if !r.Reports(severity, code, names...) {
		r.t.Fatalf("want the %s %s, with %q: %s", severity, code, names, r)
	}
	return r
}
