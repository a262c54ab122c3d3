// Package cli is the standalone host: a command line for the same engine that
// the provider runs. It keeps no state but the cluster.
package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// The exit codes.
const (
	exitOK     = 0
	exitFailed = 1
	// As for kubectl diff, 1 means that there are differences, and more is an error.
	exitDiffers    = 1
	exitDiffFailed = 2
	// exitInterrupted is what a shell reports after Ctrl-C.
	exitInterrupted = 130
)

// diffExitCodes is the key of an annotation on the commands that exit as kubectl diff does.
const diffExitCodes = "diff-exit-codes"

// Process is what a command sees of the program that runs it.
type Process struct {
	// Args starts with the program's own name.
	Args           []string
	Environment    []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Version        string
}

func (p Process) getenv(name string) string {
	for _, variable := range p.Environment {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// programName is the name that the user typed, for help, completion and remedies.
func (p Process) programName() string {
	if name := strings.TrimSuffix(filepath.Base(p.Args[0]), ".exe"); plainName.MatchString(name) {
		return name
	}
	return "typekro"
}

// Main runs the command of this process, and returns its exit code.
func Main(version string) int {
	return Run(context.Background(), Process{os.Args, os.Environ(), os.Stdin, os.Stdout, os.Stderr, version})
}

// Run runs one command, and returns its exit code.
func Run(ctx context.Context, process Process) int {
	a := &app{
		process: process, files: &input.Files{Stdin: process.Stdin},
		printer: newPrinter(process), connector: newConnector(process.Version),
	}
	defer a.connector.close()
	root := newRootCommand(a)
	root.SetArgs(process.Args[1:])
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil {
		a.printer.findFormat(process.Args[1:])
		message := strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n\n", "\n")
		a.outcome.problems.Add(diag.Errorf(diag.Usage, "%s", message).Fix("See '%s --help'.", cmd.CommandPath()))
	}
	a.outcome.problems = a.printer.finish(a.outcome.problems)
	return a.outcome.exitCode(cmd)
}

// app holds what all commands share.
type app struct {
	process   Process
	files     *input.Files
	printer   *printer
	connector *connector
	outcome   outcome
}

// action adapts a command's function to cobra. Errors that reach cobra are then only those of usage.
func (a *app) action(run func(ctx context.Context, operands []string) diag.List) func(*cobra.Command, []string) {
	return func(cmd *cobra.Command, operands []string) { a.outcome.problems = run(cmd.Context(), operands) }
}

// outcome is how a command ended.
type outcome struct {
	problems diag.List
	// differs means that diff found differences, or changes an action of --fail-on.
	differs     bool
	interrupted bool
}

func (o outcome) exitCode(cmd *cobra.Command) int {
	_, isDiff := cmd.Annotations[diffExitCodes]
	switch failed := o.problems.HasErrors(); {
	case failed && o.interrupted:
		return exitInterrupted
	case failed && isDiff:
		return exitDiffFailed
	case failed:
		return exitFailed
	case o.differs:
		return exitDiffers
	default:
		return exitOK
	}
}
