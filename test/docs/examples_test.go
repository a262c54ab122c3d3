package docs

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// configurations returns the text of the .tf files of each folder under examples.
func configurations(t *testing.T) map[string]string {
	folders := map[string]string{}
	for name, text := range files(t, filepath.Join(root, "examples")) {
		if path.Ext(name) == ".tf" && !strings.Contains(name, ".terraform/") {
			folders[path.Dir(name)] += text
		}
	}
	return folders
}

// providerUse matches the name of a provider in a block's type, in a provider block and in a call of a function.
var providerUse = regexp.MustCompile(`(?m)(?:^(?:resource|data|ephemeral|provider) "|provider::)([a-z0-9]+)`)

// The acceptance tests add required_providers themselves, so they would not miss it.
func TestEachExampleDeclaresItsProviders(t *testing.T) {
	for folder, text := range configurations(t) {
		for _, use := range providerUse.FindAllStringSubmatch(text, -1) {
			declaration := regexp.MustCompile(`(?s)required_providers \{.*\b` + use[1] + `\s+= \{\s+source\s+= "`)
			if use[1] != "terraform" && !declaration.MatchString(text) {
				t.Errorf("examples/%s uses %s, which is not in its required_providers", folder, use[1])
				break
			}
		}
	}
}

// The acceptance tests run these files together with others. Here each folder stands alone.
func TestEachExampleOfAReferencePageIsComplete(t *testing.T) {
	w := tfcli.New(t, tfcli.Tofu)
	examples := os.DirFS(filepath.Join(root, "examples"))
	must(t, os.CopyFS(filepath.Join(w.Dir, "examples"), examples))
	w.Write("examples/functions/runtime_bootstrap/install.yaml", fluxtest.Manifest) // The reader supplies this one.
	var modules strings.Builder
	for _, group := range []string{"resources", "data-sources", "functions"} {
		folders, err := fs.ReadDir(examples, group)
		must(t, err)
		for _, folder := range folders {
			modules.WriteString(`module "` + group + "-" + folder.Name() + `" { source = "./examples/` + group + "/" + folder.Name() + "\" }\n")
		}
	}
	w.Config(modules.String())
	if problems := w.Validate(); len(problems) > 0 {
		t.Errorf("%+v", problems)
	}
}
