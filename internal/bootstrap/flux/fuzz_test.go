package flux

import (
	"os"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func FuzzRead(f *testing.F) {
	manifest, err := os.ReadFile("../../testenv/fluxtest/install.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(manifest)
	f.Add([]byte("<html>Not found</html>"))
	f.Add([]byte("{apiVersion: v1, kind: Namespace, metadata: {name: 1}}\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: [], spec: 1}"))
	f.Fuzz(func(t *testing.T, manifest []byte) {
		if installation, problems := Read(manifest, diag.Place{}, "elsewhere"); !problems.HasErrors() && len(installation.Controllers) < 2 {
			t.Error("a manifest without the two controllers is accepted")
		}
	})
}
