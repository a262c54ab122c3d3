package cli

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// flagSpellings turns the provider's arguments, where a remedy of the executor names them, into flags.
var flagSpellings = strings.NewReplacer(
	`use target = "direct"`, "use --target direct",
	`or apply = { existing_resource = "patch" }`, "or give --existing-resource patch",
	`set immutable_field_policy = "recreate" for it in apply_overrides`, "give --apply-override ID.immutable_field_policy=recreate",
	`set field_conflict_policy = "force-owned-fields"`, "give --field-conflict-policy force-owned-fields",
)

// inFlagTerms rewords a diagnostic for someone who has flags, and no arguments.
func inFlagTerms(d diag.Diagnostic) diag.Diagnostic {
	d = d.ForCLI()
	d.Remedy = flagSpellings.Replace(d.Remedy)
	if d.Place.File == "" && d.Place.Line == 0 {
		d.Place = diag.Place{}
	}
	return d
}
