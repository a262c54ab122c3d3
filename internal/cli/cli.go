// Package cli is the standalone host: a command line for the same engine that
// the provider runs. It keeps no state but the cluster.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/cli/input"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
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

// Main runs the command of this process, and returns its exit code.
func Main(version string) int {
	return Run(context.Background(), Process{os.Args, os.Environ(), os.Stdin, os.Stdout, os.Stderr, version})
}

// Run runs one command, and returns its exit code.
func Run(ctx context.Context, process Process) int {
	a := &app{
		Process: process, name: programName(process.Args[0]), files: input.Files{Stdin: process.Stdin},
		out: terminal.NewWriter(process.Stdout, process.getenv), errOut: terminal.NewWriter(process.Stderr, process.getenv),
	}
	defer a.disconnect()
	root := a.rootCommand()
	root.SetArgs(process.Args[1:])
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil {
		a.readOutputFlag()
		a.problems.Add(diag.Errorf(diag.Usage, "%s", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n\n", "\n")).Fix("See '%s --help'.", cmd.CommandPath()))
	}
	a.report()
	switch failed := a.problems.HasErrors(); {
	case failed && a.interrupted:
		return exitInterrupted
	case failed && (cmd.Name() == "diff" || cmd.Name() == "changes"):
		return exitDiffFailed
	case failed:
		return exitFailed
	case a.differs:
		return exitDiffers
	default:
		return exitOK
	}
}

// app is one run of the CLI.
type app struct {
	Process
	name        string
	files       input.Files
	out, errOut *terminal.Writer
	output      string
	connection  connectionFlags
	engine      engine.Engine
	cluster     *engine.Cluster

	problems diag.List
	// result holds the fields of the JSON document, and answered says that the command has written its own.
	result               map[string]any
	answered             bool
	differs, interrupted bool
}

// check collects diagnostics, and reports whether the run is still free of errors.
func (a *app) check(problems diag.List) bool {
	a.problems.Add(problems...)
	return !a.problems.HasErrors()
}

var plainName = regexp.MustCompile(`^[\w.-]+$`)

// programName is what the user types, so that help and completion fit it.
func programName(path string) string {
	if name := strings.TrimSuffix(filepath.Base(path), ".exe"); plainName.MatchString(name) {
		return name
	}
	return "typekro"
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: a.name, Version: a.Version, SilenceErrors: true, SilenceUsage: true,
		Short: "Deploy typed Kubernetes compositions, directly or through KRO",
		Long: `Deploy typed Kubernetes compositions, directly or through KRO.

This is the typekro provider for OpenTofu and Terraform, run by itself. It gives
the same objects and digests as the provider, and keeps no state but the cluster.`,
		Example: `  # See what would change, deploy it, and delete it again
  typekro diff -f web.yaml -i shop.yaml
  typekro deploy -f web.yaml -i shop.yaml
  typekro delete web/shop`,
	}
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	a.output = textOutput
	a.outputFlag(root.PersistentFlags())
	a.connection.register(root)

	addGroup(root, "cluster", "Commands that use a cluster:", a.diffCommand(), a.deployCommand(), a.statusCommand(), a.listCommand(), a.deleteCommand(),
		a.bootstrapCommand())
	addGroup(root, "offline", "Commands that need no cluster:", a.inspectCommand(), a.planCommand(), a.compileCommand(), a.renderCommand(), a.graphCommand(),
		a.healthCommand(), a.changesCommand(), a.convertCommand())
	addCompletionCommand(root)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "{{.LocalFlags.FlagUsages", "{{.LocalFlags.FlagUsagesWrapped 110", 1))
	for _, cmd := range append(root.Commands(), root) {
		cmd.Example = strings.ReplaceAll(cmd.Example, " typekro ", " "+a.name+" ")
		completeChoices(cmd)
	}
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = id
		if cmd.Args == nil {
			cmd.Args, cmd.ValidArgsFunction = noOperands, cobra.NoFileCompletions
		}
		root.AddCommand(cmd)
	}
}

// interruptible returns a context that Ctrl-C cancels. A second one ends the process at once.
func (a *app) interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	signalled, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(signalled, stop)
	// A reader that has left, such as head, must not kill the run halfway.
	brokenPipe := make(chan os.Signal, 1)
	signal.Notify(brokenPipe, syscall.SIGPIPE)
	return signalled, func() {
		a.interrupted = signalled.Err() != nil
		signal.Stop(brokenPipe)
		stop()
	}
}
