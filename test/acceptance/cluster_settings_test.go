package acceptance

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// The composition creates the Namespace that holds its inventory, and others put objects in it.
func TestTheInventoryNamespaceAndItsDefaults(t *testing.T) {
	a := newDirectApp(t)
	name := cluster.Unique("platform")
	inventory, owned := "typekro.composition."+name, a.k.In(name)
	a.Config(fmt.Sprintf(`resource "typekro_composition" "platform" {
  name          = %q
  kind          = "Platform"
  revision      = "1"
  target        = "direct"
  prerequisites = [{ apiVersion = "v1", kind = "Namespace", metadata = { name = %[1]q } }]
}`, name))
	a.Apply()
	a.k.In("default").Get("ConfigMap", inventory)

	a.Connect(a.proxy.Config(), fmt.Sprintf("inventory_namespace = %q", name), `namespace_defaults = [{ kind = "ConfigMap", name = "trust-*" }]`)
	a.Apply().MustSay("INVENTORY_MISPLACED")
	a.k.In("default").MustBeGone("ConfigMap", inventory)
	owned.Get("ConfigMap", inventory)
	a.MustBeQuiet()

	kubeconfig := cluster.WriteKubeconfig(t, a.proxy.Config())
	a.Standalone("status", "composition/"+name, "--kubeconfig", kubeconfig, "--inventory-namespace", name).MustSucceed().MustNotSay("INVENTORY_")
	a.Standalone("status", "composition/"+name, "--kubeconfig", kubeconfig, "--inventory-namespace", "default").MustSay("INVENTORY_MISPLACED")

	for _, configMap := range []string{"istio-ca-root-cert", "trust-bundle"} {
		owned.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + configMap + "}}")
	}
	a.Destroy()
	a.k.MustBeGone("Namespace", name)
}

func TestTheCLIAcceptsAnRGDWhoseConditionReadsASecret(t *testing.T) {
	a := newDirectApp(t)
	a.k.Apply("{apiVersion: v1, kind: Secret, metadata: {name: switch}, stringData: {mode: enabled, password: canary-5d1e}}")
	a.Write("rgd.yaml", `apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: gated}
spec:
  schema: {apiVersion: v1alpha1, kind: Gated}
  resources:
    - {id: switch, externalRef: {apiVersion: v1, kind: Secret, metadata: {name: switch}}}
    - id: extra
      includeWhen: ["${string(switch.data.mode) == 'enabled'}"]
      template: {apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}
    - id: broken
      includeWhen: ["${int(string(switch.data.password)) > 0}"]
      template: {apiVersion: v1, kind: ConfigMap, metadata: {name: broken}}
`)
	deploy := []string{"deploy", "-f", "rgd.yaml", "--revision", "1", "--name", "a", "-n", a.k.Namespace, "--kubeconfig", cluster.WriteKubeconfig(t, a.proxy.Config())}
	a.Standalone(deploy...).MustFail("SENSITIVE_VALUE", "allow_inline_secrets: true")
	a.Write("allow.yaml", "allow_inline_secrets: true")
	deploy = append(deploy, "-f", "allow.yaml")
	a.Standalone(deploy...).MustFail("EXPRESSION_FAILED").MustNotSay("canary-5d1e")
	a.edit("rgd.yaml", "int(string(switch.data.password)) > 0", "string(switch.data.mode) == 'other'")
	a.Standalone(deploy...).MustSucceed()
	a.k.Get("ConfigMap", "extra")
	a.k.MustBeGone("ConfigMap", "broken")
}
