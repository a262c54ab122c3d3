package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFind(t *testing.T) {
	// The folder's own name would be a glob.
	root := filepath.Join(t.TempDir(), "mod[1]")
	for _, name := range []string{
		"m/b.yml", "m/a.yaml", "m/c.json", "m/README.md", "m/.hidden.yaml", "m/sub/d.yaml", "m/.git/e.yaml", "m/x.txt", "odd[1].yaml", "docs/README.md", "large.yaml",
	} {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		must(t, os.WriteFile(path, nil, 0o600))
	}
	must(t, os.Symlink(root, filepath.Join(root, "m", "loop")))
	must(t, os.Truncate(filepath.Join(root, "large.yaml"), document.MaxSize+1))

	for pattern, want := range map[string]string{
		"m":               "m/a.yaml m/b.yml m/c.json",
		"./m/":            "m/a.yaml m/b.yml m/c.json",
		"m/*":             "m/a.yaml m/b.yml m/c.json",
		"m/**":            "m/a.yaml m/b.yml m/c.json m/sub/d.yaml",
		"m/**/*.yaml":     "m/a.yaml m/sub/d.yaml",
		"m/{b,a}.y*ml":    "m/a.yaml m/b.yml",
		"m/*.txt":         "m/x.txt",
		"m/x.txt":         "m/x.txt",
		"m/.hidden.yaml":  "m/.hidden.yaml",
		"docs/../m/?.yml": "m/b.yml",
		"odd[1].yaml":     "odd[1].yaml",
		"none.yaml":       string(diag.FileNotFound),
		"none/*.yaml":     string(diag.FileNotFound),
		"m/*.toml":        string(diag.FileNotFound),
		"docs":            string(diag.FileNotFound),
		"m/[a":            string(diag.InvalidArgument),
		"large.yaml":      string(diag.LimitExceeded),
		os.DevNull:        string(diag.UnreadableFile),
	} {
		found, err := new(Reader).Find(root, pattern)
		var got []string
		for _, file := range found {
			got = append(got, filepath.ToSlash(strings.TrimPrefix(file.Path, root+string(filepath.Separator))))
		}
		for _, problem := range diag.From(err, "") {
			got = append(got, string(problem.Code))
		}
		if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%s: %v\n%s", pattern, err, diff)
		}
	}
}

func TestTheLimitsOfAComposition(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.yaml")
	must(t, os.WriteFile(path, []byte("a: b"), 0o600))
	full := map[string][]byte{}
	for i := range MaxFiles {
		full[strings.Repeat("x", i)] = nil
	}
	for name, reader := range map[string]*Reader{"files": {content: full}, "bytes": {bytes: MaxBytes - 1}} {
		_, err := reader.Read("", path)
		if !diag.From(err, "").Has(diag.LimitExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	search := &boundedFS{FS: os.DirFS(filepath.Dir(path)), entries: MaxEntries}
	_, err := search.ReadDir(".")
	if err == nil {
		t.Error("a search goes on past its limit")
	}
}
