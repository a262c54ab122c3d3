package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// stage is a directory that serves as root module, home and provider mirror.
type stage struct {
	Options

	dir           string
	configuration string
	headings      int
}

// prepare installs the provider from a mirror: with dev_overrides every command would print a warning.
func (s *stage) prepare() error {
	mirror := filepath.Join(s.dir, "mirror")
	release := filepath.Join(mirror, "registry.opentofu.org", tfcli.Source, "0.0.1", runtime.GOOS+"_"+runtime.GOARCH)
	return errors.Join(
		os.MkdirAll(release, 0o750),
		os.Symlink(s.Provider, filepath.Join(release, filepath.Base(s.Provider))),
		s.write("cli.tfrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %s\n  }\n}\n", tfcli.Quote(mirror))),
		os.CopyFS(filepath.Join(s.dir, "web-app"), s.Module),
	)
}

func (s *stage) write(name, text string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600)
}

func (s *stage) environment() []string {
	variables := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + s.dir, "KUBECONFIG=" + s.Kubeconfig,
		"TF_CLI_CONFIG_FILE=" + filepath.Join(s.dir, "cli.tfrc"), "TF_INPUT=0", "TF_IN_AUTOMATION=1",
	}
	if !s.Color {
		variables = append(variables, "TF_CLI_ARGS=-no-color")
	}
	return variables
}

// say prints the numbered heading of the next steps.
func (s *stage) say(format string, args ...any) step {
	return func(context.Context) error {
		s.headings++
		s.line("1;36", fmt.Sprintf("==> %d. ", s.headings)+fmt.Sprintf(format, args...))
		return nil
	}
}

func (s *stage) prompt(command string) { s.line("1", "$ "+command) }

// line writes text after an empty line, in a terminal's graphic style.
func (s *stage) line(style, text string) {
	if s.Color {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	fmt.Fprintf(s.Out, "\n%s\n", text)
}

// show runs a command, and prints it and its output.
func (s *stage) show(tool toolchain.Tool, args ...string) step {
	return func(ctx context.Context) error { return s.run(ctx, s.Out, "", tool, args) }
}

// quietly runs a command whose output is shown only if it fails.
func (s *stage) quietly(tool toolchain.Tool, args ...string) step {
	return func(ctx context.Context) error {
		var output bytes.Buffer
		if err := s.run(ctx, &output, " >/dev/null", tool, args); err != nil {
			return fmt.Errorf("%w\n%s", err, output.Bytes())
		}
		return nil
	}
}

func (s *stage) run(ctx context.Context, out io.Writer, redirection string, tool toolchain.Tool, args []string) error {
	path, err := toolchain.Path(ctx, tool)
	if err != nil {
		return err
	}
	command := string(tool) + " " + strings.Join(args, " ")
	s.prompt(command + redirection)
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.environment(), out, out
	process, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	err = process.Wait()
	if ctx.Err() != nil {
		return errors.New("the demo was interrupted")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", command, err)
	}
	return nil
}
