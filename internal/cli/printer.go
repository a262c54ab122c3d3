package cli

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"

	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// The values of --output. Only the command changes takes markdown.
const (
	textOutput     = "text"
	jsonOutput     = "json"
	markdownOutput = "markdown"
)

// outputVersion is the format version of the CLI's own JSON documents.
const outputVersion = 1

// jsonFields are the fields that a command adds to the JSON document, beside version and diagnostics.
type jsonFields map[string]any

// printer writes a command's result, progress, log and diagnostics, in the format of --output.
type printer struct {
	format         string
	verbose        bool
	stdout, stderr *terminal.Writer

	// fields are kept until finish, which adds the diagnostics to them.
	fields jsonFields
	// printedDocument means that the result was a whole JSON document, so finish writes no other.
	printedDocument bool
}

func newPrinter(process Process) *printer {
	return &printer{
		format: textOutput,
		stdout: terminal.NewWriter(process.Stdout, process.getenv), stderr: terminal.NewWriter(process.Stderr, process.getenv),
	}
}

func (p *printer) addFlags(flags *pflag.FlagSet) {
	flags.VarP(choiceOf(&p.format, textOutput, jsonOutput), "output", "o", "Output format: text or json")
	flags.BoolVar(&p.verbose, "verbose", false, "Log each write, wait and retry to standard error")
}

// findFormat reads --output from a command line that cobra has refused, perhaps before it got to that flag.
func (p *printer) findFormat(args []string) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	p.addFlags(flags)
	_ = flags.Parse(args) // The run has its error already.
}

// result prints the lines, or keeps the fields for the JSON document.
func (p *printer) result(lines []terminal.Line, fields jsonFields) {
	p.fields = fields
	if p.format == textOutput {
		p.stdout.Print(lines...)
	}
}

// rawResult is result for text in a format that escapes its own content, such as YAML.
func (p *printer) rawResult(text string, fields jsonFields) {
	p.fields = fields
	if p.format == textOutput {
		p.stdout.Document(text)
	}
}

// documentResult prints the lines, or a JSON document that has its own version.
func (p *printer) documentResult(lines []terminal.Line, document string) {
	p.printedDocument = true
	if p.format == textOutput {
		p.stdout.Print(lines...)
		return
	}
	p.stdout.Document(terminal.SafeJSON(document) + "\n")
}

// progress shows an operation on standard output, or on standard error if JSON is to go there.
func (p *printer) progress() *view.Progress {
	if p.format == jsonOutput {
		return view.NewProgress(p.stderr)
	}
	return view.NewProgress(p.stdout)
}

// withLog has the executor log to standard error, if --verbose is given.
func (p *printer) withLog(ctx context.Context) context.Context {
	if !p.verbose {
		return ctx
	}
	p.stdout.Height, p.stderr.Height = nil, nil // Progress that is redrawn would erase the log.
	return logr.NewContextWithSlogLogger(ctx, slog.New(slog.NewTextHandler(p.stderr.Out, nil)))
}

// finish prints the JSON document, if one is due, and the diagnostics. It returns them, with any failure to print.
func (p *printer) finish(problems diag.List) diag.List {
	problems = problems.Distinct()
	for i, problem := range problems {
		problems[i] = problem.ForCLI()
		if problem.Place.File == "" && problem.Place.Line == 0 {
			problems[i].Place = diag.Place{} // It names an argument of the provider.
		}
	}
	if p.format == jsonOutput && !p.printedDocument && (p.fields != nil || problems.HasErrors()) {
		problems.Add(diag.From(p.printJSON(problems), diag.OutputFailed)...)
	}
	if err := p.stdout.Err(); err != nil {
		problems.Add(diag.Errorf(diag.OutputFailed, "cannot write the output: %s", err))
	}
	p.stderr.Print(view.Diagnostics(problems)...)
	return problems
}

func (p *printer) printJSON(problems diag.List) error {
	document := jsonFields{"version": outputVersion, "diagnostics": canon.OrEmpty(problems)}
	maps.Copy(document, p.fields)
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(document)
	p.stdout.Document(terminal.SafeJSON(text.String()))
	return err
}
