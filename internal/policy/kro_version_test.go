package policy

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestAVersionOfKROThatMayNotWorkIsNamedInAWarning(t *testing.T) {
	for version, warns := range map[string]bool{
		"0.8.5": true, "0.9.2": true, "v0.9.2": true, "0.10.0-rc.0": true, "0.10.0": true, "v0.11.2": true, "1.0.0": true,
		"0.9.3": false, TestedKRO: false, "0.9.12": false, "0.0.0-dev": false, "main": false, "": false,
	} {
		problems := CheckKROVersion(version)
		if problems.Has(diag.KROVersion) != warns || problems.HasErrors() || warns && !strings.Contains(problems[0].Message, version) {
			t.Errorf("%q: want a warning: %t, got %v", version, warns, problems)
		}
	}
}
