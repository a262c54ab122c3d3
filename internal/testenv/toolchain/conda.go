package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// condaPackage is a pinned package of conda-forge.
type condaPackage struct {
	name, version string
	// probe holds the arguments that print the version. Without it, PATH is not searched.
	probe string
	// anyMinor accepts any release of the pinned major version on PATH, not only of the pinned minor.
	anyMinor bool
	// glob finds the program in the package when it is not in bin.
	glob string
}

func (p condaPackage) locate(ctx context.Context, tool Tool) (string, error) {
	if path, ok := p.onPath(ctx, tool); ok {
		return path, nil
	}
	prefix, err := cached(ctx, p.name+"-"+p.version, func(dir string) error { return p.install(ctx, tool, dir) })
	if err != nil {
		return "", err
	}
	for _, pattern := range []string{cmp.Or(p.glob, "bin/"+executable(string(tool))), "Library/bin/" + executable(string(tool))} {
		if matches, _ := fs.Glob(os.DirFS(prefix), pattern); len(matches) > 0 {
			return filepath.Join(prefix, matches[0]), nil
		}
	}
	return "", fmt.Errorf("it is not in %s: remove that directory to install it again", prefix)
}

func (p condaPackage) onPath(ctx context.Context, tool Tool) (string, bool) {
	path, err := exec.LookPath(string(tool))
	if err != nil || p.probe == "" {
		return "", false
	}
	cmd := exec.CommandContext(ctx, path, strings.Fields(p.probe)...)
	cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
	out, err := cmd.Output()
	return path, err == nil && p.fits(string(out))
}

var versionPattern = regexp.MustCompile(`(\d+)\.(\d+)(?:\.\d+|\s*$)`)

// fits reports whether the first version in a program's output can stand in for the pinned one.
func (p condaPackage) fits(output string) bool {
	got, want := versionPattern.FindStringSubmatch(output), versionPattern.FindStringSubmatch(p.version)
	return got != nil && got[1] == want[1] && (p.anyMinor || got[2] == want[2])
}

func (p condaPackage) install(ctx context.Context, tool Tool, prefix string) error {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		client, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		return runWithProgress(fmt.Sprintf("installing %s %s from conda-forge with %s", p.name, p.version, name),
			exec.CommandContext(ctx, client, "create", "--yes", "--quiet", "--prefix", prefix,
				"--override-channels", "--channel", "conda-forge", p.name+"="+p.version))
	}
	return fmt.Errorf("no fitting version is on PATH, and there is no conda client to fetch one: "+
		"install micromamba, mamba or conda; or put %s %s on PATH; or set %s to its path", tool, p.version, tool.variable())
}
