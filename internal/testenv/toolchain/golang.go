package toolchain

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	kroModule  = "github.com/kubernetes-sigs/kro"
	kwokModule = "sigs.k8s.io/kwok"
	// fluxModules starts the module path of each of Flux's controllers, and fluxTools pins them.
	fluxModules = "github.com/fluxcd/"
	fluxTools   = "tools/flux"
)

// The root is found at start-up, since a test may change directory later.
var root, errRoot = findRoot()

// Root returns the top directory of the checkout that this program was started in.
func Root() (string, error) { return root, errRoot }

func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "tools", "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("no tools/go.mod above the working directory: run this inside the provider's checkout")
}

// goTool is a command that a module of the checkout pins.
type goTool struct{ moduleDir, importPath string }

func (g goTool) locate(ctx context.Context, tool Tool) (string, error) {
	if errRoot != nil {
		return "", errRoot
	}
	pins, err := os.ReadFile(filepath.Join(root, g.moduleDir, "go.mod"))
	if err != nil {
		return "", err
	}
	name := executable(string(tool))
	digest := sha256.Sum256(pins)
	dir, err := cached(ctx, fmt.Sprintf("%s-%x", tool, digest[:6]), func(dir string) error {
		return runWithProgress(fmt.Sprintf("building %s, once (a few minutes with an empty Go cache)", tool),
			goCommand(ctx, g.moduleDir, "build", "-ldflags=-s -w", "-o", filepath.Join(dir, name), g.importPath))
	})
	return filepath.Join(dir, name), err
}

// KRODir returns the source of the pinned KRO module, with its examples, CRDs and chart.
func KRODir(ctx context.Context) (string, error) { return moduleDir(ctx, "tools", kroModule) }

// KWOKDir returns the source of the pinned KWOK module, with its stages.
func KWOKDir(ctx context.Context) (string, error) { return moduleDir(ctx, "tools", kwokModule) }

// FluxDir returns the source of one of Flux's pinned controllers, with its CRDs.
func FluxDir(ctx context.Context, controller Tool) (string, error) {
	return moduleDir(ctx, fluxTools, fluxModules+string(controller))
}

func moduleDir(ctx context.Context, pinnedIn, module string) (string, error) {
	if errRoot != nil {
		return "", errRoot
	}
	out, err := goCommand(ctx, pinnedIn, "mod", "download", "-json", module).Output()
	if err != nil {
		return "", fmt.Errorf("download %s: %w\n%s", module, err, out)
	}
	var download struct{ Dir string }
	err = json.Unmarshal(out, &download)
	return download.Dir, err
}

// mainPackage is the checkout's own program. Its binary is alone in its
// directory, and Go leaves it untouched while it is up to date.
type mainPackage struct{}

func (mainPackage) locate(ctx context.Context, _ Tool) (path string, err error) {
	if errRoot != nil {
		return "", errRoot
	}
	dir := filepath.Join(root, "bin", "test")
	err = locked(ctx, dir, func() error {
		path, err = BuildProvider(ctx, dir)
		return err
	})
	return path, err
}

// BuildProvider builds the checkout's own program into dir, with any further flags
// of go build, and returns its path.
func BuildProvider(ctx context.Context, dir string, flags ...string) (string, error) {
	if errRoot != nil {
		return "", errRoot
	}
	path := filepath.Join(dir, executable(string(Provider)))
	args := slices.Concat([]string{"build", "-ldflags=-s -w", "-o", path}, flags, []string{"."})
	return path, runWithProgress("building the provider", goCommand(ctx, ".", args...))
}

// goCommand prepares a run of go in a directory of the checkout.
func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = filepath.Join(root, dir)
	if dir == fluxTools {
		// Flux needs a newer Go than the provider does. Its controllers are large and do little
		// work here, so they are built without optimizations, which is quicker.
		cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=auto", `GOFLAGS='-gcflags=all=-N -l -dwarf=false' -buildvcs=false`)
	}
	return cmd
}
