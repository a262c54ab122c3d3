// Package tfcli drives the real OpenTofu or Terraform CLI against the real
// provider binary, and that binary as the standalone CLI. It needs no network,
// and nothing of the user's environment reaches what it runs.
package tfcli

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/client-go/rest"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// Source is the provider's address in required_providers.
const Source = "typekro/typekro"

// requiredProviders is the block with which the root module requires the provider.
const requiredProviders = `terraform {
  required_providers {
    typekro = { source = "` + Source + `" }
  }
}
`

// The CLIs that a [Workspace] can run.
const (
	Tofu      = toolchain.Tofu
	Terraform = toolchain.Terraform
)

// Workspace is a root module in a temporary directory, with local state. Its
// methods fail the test when they cannot do what they say.
type Workspace struct {
	// Dir is the root module's directory.
	Dir string

	t    testing.TB
	cli  toolchain.Tool
	home string
	env  []string
	// providers holds the program of each provider, by its source address.
	providers  map[string]string
	hasModules bool
}

// scratch stands in for the system's temporary directory, where a killed plugin
// leaves its socket. A test's own directory is too long for a socket's name.
var scratch = sync.OnceValues(func() (string, error) { return proc.TempDir("tfcli-") })

// New makes a workspace whose only file requires the provider.
func New(t testing.TB, cli toolchain.Tool) *Workspace {
	t.Helper()
	w := &Workspace{Dir: t.TempDir(), t: t, cli: cli, home: t.TempDir(), providers: map[string]string{}}
	tmp, err := scratch()
	w.check(err)
	w.Provide(Source, toolchain.Provider)
	w.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "USERPROFILE=" + w.home, "TMPDIR=" + tmp,
		"TF_CLI_CONFIG_FILE=" + w.cliConfig(), "TF_CLI_ARGS=-no-color", "TF_INPUT=0", "TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1",
		// Both spare the CPU: a run starts the provider several times, each for a moment.
		"TF_DISABLE_PLUGIN_TLS=1", "GOGC=400",
	}
	w.Write("versions.tf", requiredProviders)
	return w
}

// UseCLI makes all later runs use another CLI.
func (w *Workspace) UseCLI(cli toolchain.Tool) { w.cli = cli }

// Provide has the CLI run a tool as the provider of that source address.
func (w *Workspace) Provide(source string, tool toolchain.Tool) {
	w.t.Helper()
	w.override(source, w.tool(tool))
}

// UseProvider makes another build both the provider and the standalone CLI. It must be alone in its directory.
func (w *Workspace) UseProvider(path string) {
	w.t.Helper()
	w.override(Source, path)
}

func (w *Workspace) override(source, program string) {
	w.t.Helper()
	w.providers[source] = program
	var overrides strings.Builder
	for source, program := range w.providers {
		fmt.Fprintf(&overrides, "    %q = %s\n", source, Quote(filepath.Dir(program)))
	}
	w.check(os.WriteFile(w.cliConfig(), []byte("provider_installation {\n  dev_overrides {\n"+overrides.String()+"  }\n}\n"), 0o600))
}

func (w *Workspace) cliConfig() string { return filepath.Join(w.home, "cli.tfrc") }

// Each runs test as a parallel subtest under OpenTofu, and under Terraform.
func Each(t *testing.T, test func(t *testing.T, w *Workspace)) {
	t.Helper()
	for _, cli := range []toolchain.Tool{Tofu, Terraform} {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			test(t, New(t, cli))
		})
	}
}

var moduleBlock = regexp.MustCompile(`(?m)^\s*module\s+"`)

// Write creates or replaces a file, by its slash-separated path in the workspace.
func (w *Workspace) Write(name, text string) {
	w.t.Helper()
	path := filepath.Join(w.Dir, name)
	w.check(os.MkdirAll(filepath.Dir(path), 0o750))
	w.check(os.WriteFile(path, []byte(text), 0o600))
	w.hasModules = w.hasModules || strings.HasSuffix(name, ".tf") && moduleBlock.MatchString(text)
}

// Config writes main.tf, after replacing each old with its new in text.
func (w *Workspace) Config(text string, oldNew ...string) {
	w.t.Helper()
	w.Write("main.tf", strings.NewReplacer(oldNew...).Replace(text))
}

// Copy writes the files under dir into the workspace, over those of the same name.
func (w *Workspace) Copy(dir string) {
	w.t.Helper()
	w.check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			w.Write(name, w.read(filepath.Join(dir, name)))
		}
		return err
	}))
}

// Read returns a file of the workspace.
func (w *Workspace) Read(name string) string {
	w.t.Helper()
	return w.read(filepath.Join(w.Dir, name))
}

func (w *Workspace) read(path string) string {
	w.t.Helper()
	data, err := os.ReadFile(path)
	w.check(err)
	return string(data)
}

// Connect writes provider.tf, with a provider block for the connection and any further argument lines.
func (w *Workspace) Connect(config *rest.Config, arguments ...string) {
	w.t.Helper()
	w.Write("provider.tf", ProviderBlock(config, arguments...))
}

// ConnectAmbient makes the connection the one that kubectl would use, for the
// standalone CLI and for a provider that is given no arguments.
func (w *Workspace) ConnectAmbient(config *rest.Config) {
	w.t.Helper()
	w.Setenv("KUBECONFIG", cluster.WriteKubeconfig(w.t, config))
}

// ProviderBlock returns a provider block for a connection by token, with any further argument lines.
func ProviderBlock(config *rest.Config, arguments ...string) string {
	lines := append([]string{
		"host = " + Quote(config.Host),
		"token = " + Quote(config.BearerToken),
		"cluster_ca_certificate = " + Quote(string(config.CAData)),
	}, arguments...)
	return "provider \"typekro\" {\n  " + strings.Join(lines, "\n  ") + "\n}\n"
}

// Quote returns text as an HCL string in which nothing is interpolated.
func Quote(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// Setenv sets an environment variable for all later runs.
func (w *Workspace) Setenv(name, value string) { w.env = append(w.env, name+"="+value) }

// Var sets an input variable for all later runs.
func (w *Workspace) Var(name, value string) { w.Setenv("TF_VAR_"+name, value) }

// Trace turns on the most detailed logs of the CLI and the provider. The
// function returned gives all that later runs have logged.
func (w *Workspace) Trace() func() string {
	path := filepath.Join(w.home, "trace.log")
	w.Setenv("TF_LOG", "TRACE")
	w.Setenv("TF_LOG_PATH", path)
	return func() string { return w.read(path) }
}

func (w *Workspace) tool(tool toolchain.Tool) string {
	w.t.Helper()
	// Not the test's context, which has ended by the time that a cleanup runs the CLI.
	path, err := toolchain.Path(context.Background(), tool)
	w.check(err)
	return path
}

func (w *Workspace) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
