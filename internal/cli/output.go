package cli

import (
	"encoding/json"
	"io"
	"maps"
	"strings"

	"github.com/spf13/pflag"

	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// The values of --output.
const (
	textOutput = "text"
	jsonOutput = "json"
)

// outputVersion is the format version of the CLI's own JSON documents.
const outputVersion = 1

func (a *app) outputFlag(flags *pflag.FlagSet) {
	flags.VarP(choiceOf(&a.output, textOutput, jsonOutput), "output", "o", "Output format: text or json")
}

// readOutputFlag finds --output after a bad flag, at which parsing has stopped.
func (a *app) readOutputFlag() {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	a.outputFlag(flags)
	_ = flags.Parse(a.Args[1:]) // The run has its error already.
}

// answer gives a command's result: the lines for people, or the fields for JSON.
func (a *app) answer(lines []terminal.Line, fields map[string]any) {
	if a.result = fields; a.output == textOutput {
		a.out.Print(lines...)
	}
}

// answerWithText is answer for a result in a format that escapes its own content, such as YAML.
func (a *app) answerWithText(text string, fields map[string]any) {
	if a.result = fields; a.output == textOutput {
		a.out.Document(text)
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
		a.problems[i] = problem.ForCLI()
		if problem.Place.File == "" && problem.Place.Line == 0 {
			a.problems[i].Place = diag.Place{} // it names an argument of the provider
		}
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
	document := map[string]any{"version": outputVersion, "diagnostics": canon.OrEmpty(a.problems)}
	maps.Copy(document, a.result)
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	a.problems.Add(diag.From(encoder.Encode(document), diag.OutputFailed)...)
	a.out.Document(terminal.SafeJSON(text.String()))
}
