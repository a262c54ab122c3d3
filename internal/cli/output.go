package cli

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// The values of --output.
const (
	textOutput = "text"
	jsonOutput = "json"
)

// outputVersion is the format version of the CLI's own JSON documents.
const outputVersion = 1

// answer gives a command's result: the lines for people, or the fields for JSON.
func (a *app) answer(lines []terminal.Line, fields map[string]any) {
	if a.result = fields; a.output == textOutput {
		a.out.Print(lines...)
	}
}

// answerWithDocument is answer for a result that is a versioned JSON document already.
func (a *app) answerWithDocument(lines []terminal.Line, document string) {
	if a.answered = true; a.output == textOutput {
		a.out.Print(lines...)
		return
	}
	a.out.Document(terminal.SafeJSON(document) + "\n")
}

// progress follows an operation on the stream that JSON leaves free.
func (a *app) progress() *view.Progress {
	if a.output == jsonOutput {
		return view.NewProgress(a.errOut)
	}
	return view.NewProgress(a.out)
}

// report ends a run: it writes the JSON document, if one is due, and the diagnostics.
func (a *app) report() {
	a.problems = a.problems.Distinct()
	for i, problem := range a.problems {
		a.problems[i] = inFlagTerms(problem)
	}
	if a.output == jsonOutput && !a.answered && (a.result != nil || a.problems.HasErrors()) {
		a.writeJSON()
	}
	if err := a.out.Err(); err != nil {
		a.problems.Add(diag.Errorf(diag.OutputFailed, "cannot write the output: %s", err))
	}
	a.errOut.Print(view.Diagnostics(a.problems)...)
}

func (a *app) writeJSON() {
	document := map[string]any{"version": outputVersion, "diagnostics": orEmpty(a.problems)}
	maps.Copy(document, a.result)
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	a.problems.Add(diag.From(encoder.Encode(document), diag.OutputFailed)...)
	a.out.Document(terminal.SafeJSON(text.String()))
}

// orEmpty makes an absent list [] in JSON, and not null.
func orEmpty[S ~[]E, E any](list S) S {
	if list == nil {
		return S{}
	}
	return list
}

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

// inFlagTerms rewords a diagnostic for someone who has flags, and no arguments.
func inFlagTerms(d diag.Diagnostic) diag.Diagnostic {
	d.Remedy = flagSpellings.Replace(d.Remedy)
	switch {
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
