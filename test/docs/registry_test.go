// Package docs keeps the documentation true: its generated pages current, its
// examples the ones that tests run, and its links whole.
package docs

import (
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

const root = "../.."

var update = flag.Bool("update", false, "rewrite the generated pages")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRegistryDocsAreCurrent(t *testing.T) {
	generated, committed := generate(t), filepath.Join(root, "docs")
	if *update {
		must(t, os.RemoveAll(committed))
		must(t, os.CopyFS(committed, os.DirFS(generated)))
	}
	if diff := cmp.Diff(files(t, committed), files(t, generated)); diff != "" {
		t.Errorf("docs/ is stale: run make generate.\n%s", diff)
	}
}

// generate runs tfplugindocs on a copy of the project. The guides are their own
// templates, so that each stands in the repository once.
func generate(t *testing.T) string {
	project := t.TempDir()
	for from, to := range map[string]string{"docs": "docs", "examples": "examples", "templates": "templates", "docs/guides": "guides"} {
		must(t, os.CopyFS(filepath.Join(project, to), os.DirFS(filepath.Join(root, from))))
	}
	must(t, os.Rename(filepath.Join(project, "guides"), filepath.Join(project, "templates", "guides")))
	name := path.Base(tfcli.Source)
	must(t, os.WriteFile(filepath.Join(project, "schema.json"), providerSchema(t, name), 0o600))

	tool, err := toolchain.Path(t.Context(), toolchain.PluginDocs)
	must(t, err)
	for _, command := range []string{"generate", "validate"} {
		run := exec.CommandContext(t.Context(), tool, command, "--provider-name", name, "--providers-schema", "schema.json")
		run.Dir = project
		if output, err := run.CombinedOutput(); err != nil {
			t.Fatalf("tfplugindocs %s: %v\n%s", command, err, output)
		}
	}
	return filepath.Join(project, "docs")
}

// providerSchema returns the CLI's description of the provider, under the short name that tfplugindocs looks for.
func providerSchema(t *testing.T, name string) []byte {
	var schemas struct {
		FormatVersion string                     `json:"format_version"`
		Providers     map[string]json.RawMessage `json:"provider_schemas"`
	}
	result := tfcli.New(t, tfcli.Terraform).Run("providers", "schema", "-json")
	result.MustSucceed()
	result.Decode(&schemas)
	for _, schema := range schemas.Providers {
		schemas.Providers = map[string]json.RawMessage{name: schema}
	}
	encoded, err := json.Marshal(schemas)
	must(t, err)
	return encoded
}

// files reads every file below dir, by its path from there.
func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	contents := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		contents[name] = string(content)
		return err
	}))
	return contents
}
