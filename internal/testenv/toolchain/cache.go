package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

// cacheVariable moves the cache away from the user's cache directory.
const cacheVariable = "TYPEKRO_TOOL_CACHE"

// cached returns the cache's directory of that name, which fill makes the first
// time. What an interrupted fill left behind is never used.
func cached(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	root, err := cacheRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, name)
	marker := filepath.Join(dir, ".complete")
	return dir, locked(ctx, dir, func() error {
		if _, err := os.Stat(marker); err == nil {
			return nil
		}
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return err
		}
		return os.WriteFile(marker, nil, 0o600)
	})
}

func cacheRoot() (string, error) {
	if dir := os.Getenv(cacheVariable); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: set %s to a directory for the tools", err, cacheVariable)
	}
	return filepath.Join(dir, "typekro-tools"), nil
}

// locked runs work while no other goroutine or process works on path.
func locked(ctx context.Context, path string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", path, err)
	}
	defer lock.Close()
	return work()
}

// runWithProgress runs a slow command, and keeps saying so until it ends.
func runWithProgress(doing string, cmd *exec.Cmd) error {
	fmt.Fprintf(os.Stderr, "testenv: %s\n", doing)
	done := make(chan struct{})
	defer close(done)
	go func() {
		start := time.Now()
		for tick := time.Tick(30 * time.Second); ; {
			select {
			case <-done:
				return
			case <-tick:
				fmt.Fprintf(os.Stderr, "testenv: still at it after %s: %s\n", time.Since(start).Round(time.Second), doing)
			}
		}
	}()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", doing, err, out)
	}
	return nil
}

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
