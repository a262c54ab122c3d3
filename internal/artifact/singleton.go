package artifact

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// SingletonMismatch refuses to change a singleton, or an object of its definition, that another composition created.
func SingletonMismatch(what, creator string, differences []string) diag.Diagnostic {
	const most = 32
	if len(differences) > most {
		differences = append(differences[:most:most], "and more")
	}
	return diag.Errorf(diag.SingletonMismatch, "%s is shared, and this composition differs from %q, which created it, in %s", what, creator, strings.Join(differences, ", ")).
		Fix("Make the two the same, or change it through %q first. For a singleton of your own, choose another key or, if the definitions differ, another kind.", creator)
}
