package source

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestEveryExampleOfKROIsRead(t *testing.T) {
	dir, err := toolchain.KRODir(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	faulty := map[string]string{
		"gcp/gemma-on-tpu/rgd.yaml":         `external_ref takes no key "name"`,
		"kubernetes/core-dns/core-dns.yaml": `the key "selector" is already set`,
	}
	isRGD, read := regexp.MustCompile(`(?m)^kind: ResourceGraphDefinition`), 0
	examples := os.DirFS(filepath.Join(dir, "examples"))
	err = fs.WalkDir(examples, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".yaml" {
			return err
		}
		data, err := fs.ReadFile(examples, path)
		if err != nil || !isRGD.Match(data) {
			return err
		}
		read++
		arguments, problems := CompositionFile(path, data)
		if arguments != nil {
			_, problems = Composition(arguments)
		}
		if fault := faulty[path]; fault == "" && problems.HasErrors() || !strings.Contains(fmt.Sprint(problems), fault) {
			t.Errorf("%s: %v", path, problems)
		}
		return nil
	})
	if err != nil || read < 20 {
		t.Errorf("read %d examples: %v", read, err)
	}
}
