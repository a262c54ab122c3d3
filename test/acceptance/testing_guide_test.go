package acceptance

import (
	"path/filepath"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestTheGuideToTestingNeedsNoCluster(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		nobody := faultproxy.Unreachable(t)
		w.ConnectAmbient(nobody.Config())
		w.Copy(filepath.Join("..", "..", "examples", "guides", "testing"))
		w.Run("test").MustSucceed().MustSay("4 passed, 0 failed")
		if requests := nobody.Requests(); len(requests) > 0 {
			t.Errorf("the cluster was called: %v", requests)
		}
	})
}

// Terraform configures a test file's provider once, and uses it for every plan and apply of the file.
func TestTerraformTestCreatesUpdatesAndDestroys(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	w, k := tfcli.New(t, tfcli.Terraform), kube.New(t, c)
	w.Var("namespace", k.Namespace)
	w.Config(`
variable "namespace" {}
variable "name" { default = "one" }
variable "text" { default = "first" }
resource "typekro_instance" "app" {
  composition = {
    name = "app", kind = "App", revision = "1", status = { text = "$${settings.data.text}" }
    resources = { settings = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = var.name }, data = { text = var.text } } } }
  }
  name      = var.name
  namespace = var.namespace
}`)
	w.Write("app.tftest.hcl", tfcli.ProviderBlock(c.Config())+`
run "create" {}
run "replace" {
  variables { name = "two" }
}
run "replace_again" {}
run "update" {
  variables { text = "second" }
  assert {
    condition     = typekro_instance.app.status.text == "second"
    error_message = "The update was not applied."
  }
}`)
	w.Run("test").MustSucceed().MustSay("4 passed, 0 failed")
	k.MustBeGone("ConfigMap", "one")
	k.MustBeGone("ConfigMap", "two")
}
