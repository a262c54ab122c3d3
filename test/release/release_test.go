//go:build release

// Package release installs the provider as its users do, from a clone of the
// last commit, and runs an example with it. It compiles the provider afresh,
// so it is not part of make test: run it with make release-check.
package release

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func clone(t *testing.T) string {
	root, err := toolchain.Root()
	must(t, err)
	dir := t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "file://"+root, ".")
	return dir
}

func TestSnapshotArchiveInstallsFromAMirror(t *testing.T) {
	checkout, mirror := clone(t), t.TempDir()
	settings, err := os.ReadFile(filepath.Join(checkout, ".goreleaser.yml"))
	must(t, err)
	var onePlatform []string
	for line := range strings.Lines(string(settings)) {
		for key, value := range map[string]string{"goos:": runtime.GOOS, "goarch:": runtime.GOARCH} {
			if indent, _, found := strings.Cut(line, key); found {
				line = fmt.Sprintf("%s%s [%s]\n", indent, key, value)
			}
		}
		onePlatform = append(onePlatform, line)
	}
	config := filepath.Join(t.TempDir(), "goreleaser.yml")
	must(t, os.WriteFile(config, []byte(strings.Join(onePlatform, "")), 0o600))
	goreleaser, err := toolchain.Path(t.Context(), toolchain.GoReleaser)
	must(t, err)
	run(t, checkout, goreleaser, "release", "--snapshot", "--skip=sign", "--config", config)

	archives, err := filepath.Glob(filepath.Join(checkout, "dist", "*.zip"))
	must(t, err)
	if len(archives) != 1 {
		t.Fatalf("GoReleaser made %v", archives)
	}
	archive, err := os.ReadFile(archives[0])
	must(t, err)
	for _, registry := range []string{"registry.opentofu.org", "registry.terraform.io"} {
		dir := filepath.Join(mirror, registry, tfcli.Source)
		must(t, os.MkdirAll(dir, 0o750))
		must(t, os.WriteFile(filepath.Join(dir, filepath.Base(archives[0])), archive, 0o600))
	}
	runExample(t, checkout, mirror)
}

func TestMakeInstallServesBothCLIs(t *testing.T) {
	checkout, plugins, bin := clone(t), t.TempDir(), t.TempDir()
	run(t, checkout, "make", "install", "VERSION=1.2.3", "PLUGIN_DIR="+plugins, "BIN_DIR="+bin)
	if version := run(t, bin, filepath.Join(bin, "typekro"), "--version"); !strings.Contains(version, "1.2.3") {
		t.Errorf("the CLI says %q", version)
	}
	runExample(t, checkout, plugins)
}

func runExample(t *testing.T, checkout, mirror string) {
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		c := cluster.Shared(t)
		k := kube.New(t, c)
		w.Write("cli.tfrc", "provider_installation {\n  filesystem_mirror { path = "+tfcli.Quote(mirror)+" }\n}\n")
		w.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(w.Dir, "cli.tfrc"))
		w.Copy(filepath.Join(checkout, "examples", "hcl"))
		w.Connect(c.Config())
		w.Var("namespace", k.Namespace)
		w.Run("init").MustSucceed()
		w.Apply()
		k.Get("Deployment", "docs").MustHave(".status.availableReplicas", "2")
		w.MustBeQuiet()
		w.Destroy()
		k.MustBeGone("Deployment", "docs")
	})
}

func TestOtherPlatformsCompile(t *testing.T) {
	checkout := clone(t)
	t.Setenv("CGO_ENABLED", "0")
	for system, architecture := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		t.Setenv("GOOS", system)
		t.Setenv("GOARCH", architecture)
		run(t, checkout, "go", "build", "-trimpath", "-o", filepath.Join(t.TempDir(), "provider"), ".")
	}
}
