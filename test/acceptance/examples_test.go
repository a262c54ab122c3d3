package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// exampleFile returns a file under examples.
func exampleFile(t *testing.T, name string) string {
	t.Helper()
	root, err := toolchain.Root()
	if err != nil {
		t.Fatal(err)
	}
	return fileText(t, filepath.Join(root, "examples", name))
}

func fileText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// replaced returns text with each old replaced by its new. Every old must be there.
func replaced(t *testing.T, text string, oldNew ...string) string {
	t.Helper()
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(text, oldNew[i]) {
			t.Fatalf("want %q in:\n%s", oldNew[i], text)
		}
	}
	return strings.NewReplacer(oldNew...).Replace(text)
}

// webExample is the example of the two resources' pages, with a name, a kind
// and a namespace that no other test has.
type webExample struct {
	name, kind, namespace string
	target                policy.Target
}

func newWebExample(namespace string, target policy.Target) webExample {
	return webExample{name: cluster.Unique("web"), kind: cluster.Unique("Web"), namespace: namespace, target: target}
}

func (e webExample) config(t *testing.T) string {
	t.Helper()
	return replaced(t, exampleFile(t, "resources/typekro_composition/resource.tf")+exampleFile(t, "resources/typekro_instance/resource.tf"),
		`name     = "web"`, `name = "`+e.name+`"`,
		`"Web"`, `"`+e.kind+`"`,
		`target   = "direct"`, `target = "`+string(e.target)+`"`,
		`name        = "shop"`, "name = \"shop\"\nnamespace = \""+e.namespace+`"`,
	)
}

// importCommand returns the address and the id in a resource's import.sh.
func (e webExample) importCommand(t *testing.T, resourceType string) (address, id string) {
	t.Helper()
	words := strings.Fields(exampleFile(t, "resources/"+resourceType+"/import.sh"))
	address, id = words[len(words)-2], words[len(words)-1]
	return address, strings.NewReplacer("web", e.name, "Web", e.kind, "default", e.namespace).Replace(id)
}
