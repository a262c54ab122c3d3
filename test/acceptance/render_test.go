package acceptance

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// renderedApp is a composition with one instance, shop, in a workspace whose
// outputs definition and instance hold the YAML of each side.
type renderedApp struct {
	*tfcli.Workspace
	k      *kube.Client
	target policy.Target
	// kind is the composition's kind and, in lower case, its name.
	kind string
}

func newRenderedApp(t *testing.T, target policy.Target, k *kube.Client) renderedApp {
	app := renderedApp{tfcli.New(t, tfcli.Tofu), k, target, cluster.Unique("Store")}
	app.Var("target", string(target))
	app.Var("namespace", k.Namespace)
	return app
}

func (a renderedApp) useTheGuidesExample(t *testing.T) {
	t.Helper()
	a.Write("documents.tf", exampleFile(t, "compositions/documents.tf"))
	a.Config(exampleFile(t, "compositions/main.tf"), `name = "store"
    kind = "Store"`, `name = "`+strings.ToLower(a.kind)+`"
    kind = "`+a.kind+`"`)
}

// applyBothWays deploys with OpenTofu, and then from scratch with kubectl from the
// YAML. It calls check each time, and requires the same objects, each given as KIND/NAME.
func (a renderedApp) applyBothWays(t *testing.T, check func(), objects ...string) {
	t.Helper()
	live := func() map[string]map[string]any {
		found := map[string]map[string]any{}
		for _, object := range objects {
			kind, name, _ := strings.Cut(object, "/")
			stored := a.k.Await(kind, name)
			unstructured.RemoveNestedField(stored.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
			found[object] = withoutBookkeeping(stored)
		}
		check()
		return found
	}
	a.Connect(cluster.Shared(t).Config())
	a.Apply()
	a.MustBeQuiet()
	applied := live()
	definition, instance := a.Output("definition").(string), a.Output("instance").(string)
	a.Destroy()
	for _, object := range objects {
		kind, name, _ := strings.Cut(object, "/")
		a.k.MustBeGone(kind, name)
	}

	if a.target == policy.KRO {
		applyWithKubectl(t, definition)
		a.k.AwaitCondition("ResourceGraphDefinition", strings.ToLower(a.kind), "Ready")
		a.k.Resource(a.kind) // kubectl needs the kind in discovery
	}
	applyWithKubectl(t, instance)
	if diff := cmp.Diff(applied, live()); diff != "" {
		t.Errorf("the objects differ (-OpenTofu +kubectl):\n%s", diff)
	}
}

// applyWithKubectl applies YAML, and deletes its objects when the test ends.
func applyWithKubectl(t *testing.T, text string) {
	t.Helper()
	kubectl, err := toolchain.Path(t.Context(), toolchain.Kubectl)
	if err != nil {
		t.Fatal(err)
	}
	flags := []string{"--kubeconfig", cluster.Shared(t).Kubeconfig, "--cache-dir", t.TempDir(), "--filename", "-"}
	run := func(verb string) {
		command := exec.Command(kubectl, append([]string{verb}, flags...)...)
		command.Stdin = strings.NewReader(text)
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("kubectl %s: %v\n%s\n%s", verb, err, output, text)
		}
	}
	run("apply")
	t.Cleanup(func() { run("delete") })
}

func TestRenderedYAMLGivesTheObjectsThatApplyGives(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		app := newRenderedApp(t, target, k)
		app.useTheGuidesExample(t)
		app.applyBothWays(t, func() {
			k.Get("ConfigMap", "shop-cache").MustHave(".data.memory", "64Mi").MustHave(".metadata.labels.team", "payments")
			k.Get("Deployment", "shop").
				MustHave(".spec.template.spec.containers[0].image", "registry.example.com/store:1.4.2").
				MustHave(".spec.template.spec.containers[0].env[0].value", "warn")
		}, "ConfigMap/shop-cache", "ServiceAccount/store", "Deployment/shop", "Service/shop-eu", "Service/shop-us")
	})
}
