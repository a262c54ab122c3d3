// Package acceptance tests the provider and the standalone CLI as their users
// run them: the real binary, under the real CLIs, against a real control plane.
package acceptance

import (
	"context"
	"log"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestMain(m *testing.M) {
	if err := prepareEnvironment(); err != nil {
		log.Fatal(err)
	}
	cluster.Main(m)
}

// prepareEnvironment is for terraform-plugin-testing, which serves the provider
// inside this process: it runs OpenTofu, and cannot find the user's own cluster.
func prepareEnvironment() error {
	tofu, err := toolchain.Path(context.Background(), toolchain.Tofu)
	if err != nil {
		return err
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "KUBE") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	for name, value := range map[string]string{
		"KUBECONFIG":                os.DevNull,
		"CHECKPOINT_DISABLE":        "1",
		"TF_CLI_CONFIG_FILE":        os.DevNull,
		"TF_ACC":                    "1",
		"TF_ACC_TERRAFORM_PATH":     tofu,
		"TF_ACC_PROVIDER_HOST":      "registry.opentofu.org",
		"TF_ACC_PROVIDER_NAMESPACE": path.Dir(tfcli.Source),
	} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
