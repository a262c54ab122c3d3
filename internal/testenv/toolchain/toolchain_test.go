package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestVersionOnPathMustFit(t *testing.T) {
	exact, loose := condaPackage{version: "1.34.3"}, condaPackage{version: "3.4.16", anyMinor: true}
	for _, tc := range []struct {
		pin    condaPackage
		output string
		want   bool
	}{
		{exact, "Kubernetes v1.34.0", true},
		{exact, "Client Version: v1.32.4\nKustomize Version: v1.34.0", false},
		{exact, "v1.3.4", false},
		{exact, "unknown", false},
		{loose, "etcd Version: 3.6.1", true},
		{loose, "etcd Version: 2.4.16", false},
	} {
		if got := tc.pin.fits(tc.output); got != tc.want {
			t.Errorf("%q fits %s: %t, want %t", tc.output, tc.pin.version, got, tc.want)
		}
	}
}

func TestMissingToolSaysWhatToInstall(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(cacheVariable, t.TempDir())
	_, err := Path(t.Context(), APIServer)
	for _, want := range []string{"micromamba", "kube-apiserver " + kubernetesVersion, "TYPEKRO_TOOL_KUBE_APISERVER"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error: %v, want %q in it", err, want)
		}
	}
	t.Setenv("TYPEKRO_TOOL_KUBE_APISERVER", "/chosen")
	if path, err := Path(t.Context(), APIServer); path != "/chosen" {
		t.Errorf("path: %q, %v, want the chosen one", path, err)
	}
}

func TestCacheIsFilledOnceAndNeverHalf(t *testing.T) {
	t.Setenv(cacheVariable, t.TempDir())
	broken := errors.New("interrupted")
	dir, err := cached(t.Context(), "tool", func(dir string) error {
		return errors.Join(os.MkdirAll(filepath.Join(dir, "half"), 0o750), broken)
	})
	if !errors.Is(err, broken) {
		t.Fatalf("error: %v, want the fill's", err)
	}
	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if _, err := cached(t.Context(), "tool", func(dir string) error {
				fills.Add(1)
				return os.Mkdir(dir, 0o750)
			}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if _, err := os.Stat(filepath.Join(dir, "half")); fills.Load() != 1 || !os.IsNotExist(err) {
		t.Errorf("%d fills, want 1; what the broken one left: %v", fills.Load(), err)
	}
}

func TestKRODirHoldsTheExamples(t *testing.T) {
	dir, err := KRODir(t.Context())
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, "examples", "kubernetes", "webapp", "rg.yaml"))
	}
	if err != nil {
		t.Fatal(err)
	}
}
