package prune

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

func TestWhatEveryNamespaceHas(t *testing.T) {
	added := []NamespaceDefault{{"configmap", "trust-*"}, {"Policy.example.com", "base"}, {"ServiceAccount", "ci"}}
	for _, test := range []struct {
		apiVersion, kind, name, account string
		want                            bool
	}{
		{"v1", "ConfigMap", "istio-ca-root-cert", "", true},
		{"v1", "Secret", "istio-ca-root-cert", "", false},
		{"example.com/v1", "ConfigMap", "istio-ca-root-cert", "", false},
		{"v1", "Secret", "builder-dockercfg-x7k2p", "", true},
		{"v1", "Secret", "builder-dockercfg-production", "", false},
		{"v1", "Secret", "deployer-token-x7k2p", "deployer", true},
		{"v1", "Secret", "ci-token-x7k2p", "ci", true},
		{"v1", "Secret", "default-token-admin", "", false},
		{"v1", "Secret", "app-token-x7k2p", "app", false},
		{"rbac.authorization.k8s.io/v1", "RoleBinding", "system:image-pullers", "", true},
		{"v1", "ConfigMap", "trust-bundle", "", true},
		{"example.com/v1", "Policy", "base", "", true},
		{"example.org/v1", "Policy", "base", "", false},
	} {
		object := cluster.Object{"apiVersion": test.apiVersion, "kind": test.kind, "metadata": map[string]any{
			"name": test.name, "annotations": map[string]any{"kubernetes.io/service-account.name": test.account},
		}}
		if isDefault(object, added) != test.want {
			t.Errorf("%+v", test)
		}
	}
}
