package acceptance

import (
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
