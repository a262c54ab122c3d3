package toolchain

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// pastCommit is the checkout's own program as of a commit. Its binary is alone in its directory.
type pastCommit string

func (commit pastCommit) locate(ctx context.Context, tool Tool) (string, error) {
	if errRoot != nil {
		return "", errRoot
	}
	// Read even if the build is cached, so that a shallow clone fails on every machine alike.
	source, err := commit.files(ctx)
	if err != nil {
		return "", err
	}
	binary := filepath.Join("bin", executable(string(Provider)))
	dir, err := cached(ctx, fmt.Sprintf("%s-%.12s", tool, commit), func(dir string) error {
		if err := os.CopyFS(dir, source); err != nil {
			return err
		}
		build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, ".")
		build.Dir = dir
		return runWithProgress(fmt.Sprintf("building the provider of commit %.7s, once", commit), build)
	})
	return filepath.Join(dir, binary), err
}

func (commit pastCommit) files(ctx context.Context) (*zip.Reader, error) {
	var stderr bytes.Buffer
	git := exec.CommandContext(ctx, "git", "archive", "--format=zip", "-0", string(commit))
	git.Dir, git.Stderr = root, &stderr
	archive, err := git.Output()
	if err != nil {
		return nil, fmt.Errorf("the git history of this checkout does not have commit %.7s; use a full clone, or run git fetch --unshallow: %w\n%s",
			commit, err, &stderr)
	}
	return zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
}
