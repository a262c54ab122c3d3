package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// flagSpellings turns the provider's arguments, where a remedy names them, into flags.
var flagSpellings = strings.NewReplacer(
	`render for target = "kro"`, "render with --target kro",
	`use target = "direct"`, "use --target direct",
	`Use target = "kro"`, "Use --target kro",
	`Give it one, such as revision = "1".`, "Give it one, in the file or as in --revision 1.",
	"Set allow_plaintext_secrets", "Give --allow-plaintext-secrets",
	`set flux_installation = "external"`, "give --flux-installation external",
	`or apply = { existing_resource = "patch" }`, "or give --existing-resource patch",
	`set immutable_field_policy = "recreate" for it in apply_overrides`, "give --apply-override ID.immutable_field_policy=recreate",
	`set field_conflict_policy = "force-owned-fields"`, "give --field-conflict-policy force-owned-fields",
)

// snakeCase matches a word with an underscore, with what stands before it.
var snakeCase = regexp.MustCompile(`(^| )[a-z]+_\w+`)

// withRuntimeFlags turns the bootstrap's arguments in a text into its flags.
func withRuntimeFlags(text string) string {
	return snakeCase.ReplaceAllStringFunc(text, func(match string) string {
		name := strings.TrimSpace(match)
		if !slices.Contains(bootstrap.Arguments(), name) {
			return match
		}
		return strings.TrimSuffix(match, name) + "--" + input.FlagName(name)
	})
}

// inFlagTerms rewords a diagnostic for someone who has flags, and no arguments.
func inFlagTerms(d diag.Diagnostic, isBootstrap bool) diag.Diagnostic {
	d.Remedy = flagSpellings.Replace(d.Remedy)
	if isBootstrap {
		d.Message, d.Remedy = withRuntimeFlags(d.Message), withRuntimeFlags(d.Remedy)
	}
	switch {
	case strings.HasPrefix(d.Message, "source_yaml holds no"):
		d.Message = strings.Replace(d.Message, "source_yaml", "the file", 1)
		d.Remedy = "Give an instance with -i, and its composition with -f. " + d.Remedy
	case d.Code == diag.UnboundInput && strings.Contains(d.Remedy, "secrets_wo"):
		d = d.Fix("Give each with --secret-file NAME=FILE or --secret-env NAME=VARIABLE.")
	case d.Code == diag.UnboundInput && strings.Contains(d.Remedy, "artifacts"):
		d = d.Fix("Give each with --artifact INPUT.OUTPUT=VALUE.")
	}
	if d.Place.File == "" && d.Place.Line == 0 {
		d.Place = diag.Place{}
	}
	return d
}
