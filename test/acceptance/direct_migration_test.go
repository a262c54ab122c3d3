package acceptance

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestKubernetesManifestObjectsMoveIntoOneInstance(t *testing.T) {
	a := newDirectApp(t)
	a.Provide("hashicorp/kubernetes", toolchain.KubernetesProvider)
	a.Write("kubernetes.tf", replaced(t, tfcli.ProviderBlock(cluster.Shared(t).Config()), `"typekro"`, `"kubernetes"`))
	a.Config(exampleFile(t, "guides/migrating/before/main.tf"))
	a.Apply()
	unchanged := a.remember("ConfigMap/shop", "Deployment/shop")

	a.Config(exampleFile(t, "guides/migrating/after/main.tf"))
	a.Apply().MustSay("2 added, 0 changed, 0 destroyed").
		MustHaveWarning(diag.ObjectAdopted, "ConfigMap "+a.k.Namespace+"/shop").
		MustHaveWarning(diag.ObjectAdopted, "Deployment "+a.k.Namespace+"/shop")
	unchanged()
	a.mustEqual("rollouts", 1, len(a.k.List("ReplicaSet")))
	a.mustEqual("resources in state", 2, len(a.Resources()))

	// The former manager neither keeps a field alive nor stands in the way of server-side apply.
	a.Write("kubernetes.tf", "")
	a.edit("main.tf", `, banner = "sale"`, "", "nginx:1.27", "nginx:1.28",
		`apply = { existing_resource = "patch" }`, `apply_overrides = { web = { strategy = "server-side-apply" } }`)
	a.Apply()
	unchanged()
	a.k.Get("ConfigMap", "shop").MustHave(".data", `{"currency":"EUR"}`)
	a.k.Get("Deployment", "shop").MustHave(mainContainer+".image", "nginx:1.28")
	a.MustBeQuiet()
}

func TestAFieldThatKubectlAppliedGoesWhenItLeavesTheDefinition(t *testing.T) {
	a := newDirectApp(t)
	kubectl, err := toolchain.Path(t.Context(), toolchain.Kubectl)
	if err != nil {
		t.Fatal(err)
	}
	names, manifests, resources := []string{"patched", "applied"}, "", ""
	for _, name := range names {
		manifests += "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata: {a: '1', b: '2'}\n"
		resources += configMapEntry(name, "a: '1', b: '2'", "lifecycle: {creation: adopt}")
	}
	command := exec.CommandContext(t.Context(), kubectl, "apply", "--filename=-", "--validate=false",
		"--kubeconfig="+cluster.Shared(t).Kubeconfig, "--namespace="+a.k.Namespace, "--cache-dir="+t.TempDir())
	command.Stdin = strings.NewReader(manifests)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, name := range names {
		a.k.Patch("ConfigMap", name, "metadata: {labels: {team: other}}")
	}
	unchanged := a.remember("ConfigMap/patched", "ConfigMap/applied")

	a.instance("shop", resources, `apply_overrides = { applied = { strategy = "server-side-apply" } }`)
	a.Apply()
	a.edit("shop.yaml", ", b: '2'", "")
	a.Apply()
	unchanged()
	for _, name := range names {
		a.k.Get("ConfigMap", name).MustHave(".data", `{"a":"1"}`).MustHave(".metadata.labels.team", "other")
	}
	a.MustBeQuiet()
}
