package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

const (
	rgdKind        = "ResourceGraphDefinition"
	crdKind        = "CustomResourceDefinition"
	kroComposition = "typekro_composition.app"
)

// The line of a kroApp's composition that sets its target.
const (
	onDirect = `target   = "direct"`
	onKRO    = `target   = "kro"`
)

// kroApp is a composition with the target kro, whose name and kind no other test has.
// In its texts, _NAME_, _KIND_ and _NAMESPACE_ stand for those.
type kroApp struct {
	*tfcli.Workspace
	t *testing.T
	k *kube.Client
	// proxy sees every request of the provider.
	proxy            *faultproxy.Proxy
	name, kind, text string
}

func newKROApp(t *testing.T, c *cluster.Cluster) *kroApp {
	t.Helper()
	a := &kroApp{
		Workspace: tfcli.New(t, tfcli.Tofu), t: t, k: kube.New(t, c), proxy: faultproxy.New(t, c.Config()),
		name: cluster.Unique("app"), kind: cluster.Unique("App"),
	}
	a.Connect(a.proxy.Config())
	return a
}

// parallelKROApp starts a parallel test on the shared cluster.
func parallelKROApp(t *testing.T) *kroApp {
	t.Helper()
	t.Parallel()
	return newKROApp(t, cluster.Shared(t))
}

// define writes the composition's arguments, and the blocks that follow it.
func (a *kroApp) define(arguments string, blocks ...string) {
	a.t.Helper()
	a.text = fmt.Sprintf(`
resource "typekro_composition" "app" {
  name     = "_NAME_"
  kind     = "_KIND_"
  revision = "1"
  target   = "kro"
  # composition
  %s
}
%s`, arguments, strings.Join(blocks, "\n"))
	a.try()
}

// try writes the configuration with replacements, and edit keeps them.
func (a *kroApp) try(oldNew ...string) {
	a.t.Helper()
	a.Config(a.expand(replaced(a.t, a.text, oldNew...)))
}

func (a *kroApp) edit(oldNew ...string) {
	a.t.Helper()
	a.text = replaced(a.t, a.text, oldNew...)
	a.try()
}

func (a *kroApp) expand(text string) string {
	return strings.NewReplacer("_NAME_", a.name, "_KIND_", a.kind, "_NAMESPACE_", a.k.Namespace).Replace(text)
}

func (a *kroApp) crdName() string { return strings.ToLower(a.kind) + "s.kro.run" }

func (a *kroApp) status() map[string]any {
	status, _ := a.Resource(shop).Attributes["status"].(map[string]any)
	return status
}

// applyOutside makes an instance as kubectl would.
func (a *kroApp) applyOutside(name, spec string) {
	a.t.Helper()
	a.k.Apply(fmt.Sprintf("{apiVersion: kro.run/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}", a.kind, name, spec))
	a.k.AwaitCondition(a.kind, name, "Ready")
}

// mustSendInOrder requires that the provider's first request of each step, such as
// "create secrets", came in this order since the proxy was reset. Dry runs do not count.
func (a *kroApp) mustSendInOrder(steps ...string) {
	a.t.Helper()
	var sent []string
	for _, request := range a.proxy.Requests(faultproxy.Writes) {
		if step := request.Verb + " " + request.Resource; slices.Contains(steps, step) && !slices.Contains(sent, step) {
			sent = append(sent, step)
		}
	}
	if !slices.Equal(sent, steps) {
		a.t.Errorf("the order was %q, want %q", sent, steps)
	}
}

func kroInstance(name, arguments string) string {
	return fmt.Sprintf(`
resource "typekro_instance" %[1]q {
  composition = typekro_composition.app
  name        = %[1]q
  namespace   = "_NAMESPACE_"
  %[2]s
  # instance
}`, name, arguments)
}

func kroConfigMap(name, data string) string {
	return fmt.Sprintf(`template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = %q }, data = { %s } }`, name, data)
}

func kroDeployment(name, image string) string {
	return fmt.Sprintf(`template = {
  apiVersion = "apps/v1", kind = "Deployment", metadata = { name = %[1]q }
  spec = {
    selector = { matchLabels = { app = %[1]q } }
    template = { metadata = { labels = { app = %[1]q } }, spec = { containers = [{ name = "main", image = %[2]q }] } }
  }
}`, name, image)
}

func kroJob(name, image string) string {
	return fmt.Sprintf(`template = {
  apiVersion = "batch/v1", kind = "Job", metadata = { name = %q }
  spec = { backoffLimit = 0, template = { spec = { restartPolicy = "Never", containers = [{ name = "main", image = %q }] } } }
}`, name, image)
}

// kroGreeter makes one ConfigMap, named as its instance.
var kroGreeter = `
schema = { greeting = "string | default=hello" }
resources = {
  config = {
    ` + kroConfigMap("$${schema.metadata.name}", `greeting = "$${schema.spec.greeting}", edition = "first"`) + `
  }
  # resources
}`

const kroShortTimeouts = "timeouts {\ncreate = \"3s\"\nupdate = \"3s\"\n}"

// onBothTargets runs a test with a kroApp whose define gives the composition each target in turn.
func onBothTargets(t *testing.T, test func(a *kroApp, target policy.Target, define func(arguments string, blocks ...string))) {
	t.Helper()
	t.Parallel()
	for _, target := range policy.Direct.Values() {
		t.Run(string(target), func(t *testing.T) {
			a := parallelKROApp(t)
			test(a, target, func(arguments string, blocks ...string) {
				a.define(arguments, blocks...)
				a.edit(onKRO, fmt.Sprintf("target = %q", target))
			})
		})
	}
}
