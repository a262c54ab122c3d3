package tfcli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// runTimeout turns a hung run into a failure that shows its output.
const runTimeout = 4 * time.Minute

// Running is a command that has been started.
type Running struct {
	w              *Workspace
	cmd            *exec.Cmd
	process        *proc.Process
	stdout, stderr bytes.Buffer
}

// Run runs the CLI with exactly these arguments, and accepts any exit code.
func (w *Workspace) Run(args ...string) Result {
	w.t.Helper()
	return w.Start(args...).Wait()
}

// Start starts the CLI with exactly these arguments. It is killed when the test ends.
func (w *Workspace) Start(args ...string) *Running {
	w.t.Helper()
	// With the provider overridden there is no init, but local modules must still be recorded.
	if w.hasModules {
		w.start(w.cli, "get").Wait().MustSucceed()
	}
	return w.start(w.cli, args...)
}

// Standalone runs the provider's binary as the standalone CLI, and accepts any exit code.
func (w *Workspace) Standalone(args ...string) Result {
	w.t.Helper()
	return w.StartStandalone(args...).Wait()
}

// StartStandalone starts the provider's binary as the standalone CLI.
func (w *Workspace) StartStandalone(args ...string) *Running {
	w.t.Helper()
	return w.launch(w.providers[Source], args...)
}

// Shell runs a script in which typekro is the standalone CLI and the tools are on PATH, and accepts any exit code.
func (w *Workspace) Shell(script string, tools ...toolchain.Tool) Result {
	w.t.Helper()
	bin := w.t.TempDir()
	for _, tool := range tools {
		w.check(os.Symlink(w.tool(tool), filepath.Join(bin, string(tool))))
	}
	w.check(os.Symlink(w.providers[Source], filepath.Join(bin, "typekro")))
	return w.launch("sh", "-c", `PATH="$0:$PATH"; `+script, bin).Wait()
}

func (w *Workspace) start(tool toolchain.Tool, args ...string) *Running {
	w.t.Helper()
	return w.launch(w.tool(tool), args...)
}

func (w *Workspace) launch(program string, args ...string) *Running {
	w.t.Helper()
	r := &Running{w: w, cmd: exec.Command(program, args...)}
	r.cmd.Dir, r.cmd.Env, r.cmd.Stdout, r.cmd.Stderr = w.Dir, w.env, &r.stdout, &r.stderr
	var err error
	r.process, err = proc.Start(r.cmd)
	w.check(err)
	w.t.Cleanup(r.process.Kill)
	return r
}

// Done is closed once the command has ended.
func (r *Running) Done() <-chan struct{} { return r.process.Done() }

// Interrupt does what Ctrl-C does.
func (r *Running) Interrupt() {
	r.w.t.Helper()
	r.w.check(r.process.Interrupt())
}

// Kill ends the command and its provider at once, as a lost machine would. Any goroutine may call it.
func (r *Running) Kill() { r.process.Kill() }

// Wait returns the command's result. That of a killed one has code -1.
func (r *Running) Wait() Result {
	r.w.t.Helper()
	select {
	case <-r.Done():
		return r.result()
	case <-time.After(runTimeout):
		r.Kill()
		r.w.t.Fatalf("no end after %s: %s", runTimeout, r.result())
		return Result{}
	}
}

func (r *Running) result() Result {
	return Result{
		Code: r.cmd.ProcessState.ExitCode(), Stdout: r.stdout.String(), Stderr: r.stderr.String(),
		t: r.w.t, command: filepath.Base(r.cmd.Path) + " " + strings.Join(r.cmd.Args[1:], " "),
	}
}
