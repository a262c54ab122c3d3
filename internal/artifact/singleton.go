package artifact

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// SingletonMismatch refuses to change a singleton, or an object of its definition, that another composition made.
func SingletonMismatch(what, maker string, differences []string) diag.Diagnostic {
	const most = 32
	if len(differences) > most {
		differences = append(differences[:most:most], "and more")
	}
	return diag.Errorf(diag.SingletonMismatch, "%s is shared, and this composition differs from %q, which made it, in %s", what, maker, strings.Join(differences, ", ")).
		Fix("Make the two alike, or change it through %q first. For a singleton of your own, choose another key or, if the definitions differ, another kind.", maker)
}
