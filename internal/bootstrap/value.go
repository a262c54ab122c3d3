package bootstrap

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap/guard"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// GuardArgument is the guard's API version, where there is no cluster to ask.
const GuardArgument = "label_guard_api_version"

// Value returns the composition from its arguments alone, for a user to render,
// extend or deploy. It is nil if there are errors, or while an argument is unknown.
func Value(arguments *expr.Value) (*expr.Value, diag.List) {
	guardVersion := arguments.Get(GuardArgument)
	if guardVersion != nil {
		arguments = arguments.With(GuardArgument, nil)
	}
	options, problems := ReadOptions(arguments)
	switch version, _ := guardVersion.Text(); {
	case guardVersion.IsNull():
		guardVersion = expr.String("")
	case !guardVersion.IsUnknown() && !slices.Contains(guard.APIVersions(), version):
		problems.Add(diag.Errorf(diag.InvalidArgument, "%s must be one of %s", GuardArgument, diag.Quoted(guard.APIVersions())).
			At(diag.Argument(GuardArgument)).Fix("The data source typekro_cluster tells which of them a cluster serves."))
	}
	if options != nil && options.URL != "" {
		problems.Add(diag.Errorf(diag.InvalidArgument, "%s is needed, as a function downloads nothing", ManifestArgument).
			Fix(`Give the text of Flux's install.yaml, or set %s = %q.`, InstallationArgument, external))
	}
	if options == nil || guardVersion.IsUnknown() || problems.HasErrors() {
		return nil, problems
	}
	composition, problems := Composition(options, []byte(options.Manifest), guardVersion)
	manifests := composition.Get("resources", fluxID, "manifests")
	if manifests == nil {
		return composition, problems
	}
	// Terraform passes a text around far faster than a tree with every CRD's schema in it.
	text, err := canon.MarshalTree(manifests.JSON())
	return composition.WithPath(expr.String(string(text)), "resources", fluxID, "manifests"), append(problems, diag.From(err, diag.ManifestInvalid)...)
}
