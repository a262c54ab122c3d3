package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// directShortTimeouts is for the waits that are meant to run out.
const directShortTimeouts = "timeouts {\ncreate = \"4s\"\nupdate = \"4s\"\ndelete = \"4s\"\n}"

// directApp is a workspace of instances on the direct target, in a namespace of
// its own. It reaches the cluster through a proxy.
type directApp struct {
	*tfcli.Workspace
	t     *testing.T
	k     *kube.Client
	proxy *faultproxy.Proxy
}

func newDirectApp(t *testing.T) directApp {
	t.Helper()
	t.Parallel()
	return directAppOn(t, cluster.Shared(t))
}

func directAppOn(t *testing.T, c *cluster.Cluster) directApp {
	t.Helper()
	a := directApp{tfcli.New(t, tfcli.Tofu), t, kube.New(t, c), faultproxy.New(t, c.Config())}
	a.Connect(a.proxy.Config())
	a.Var("namespace", a.k.Namespace)
	return a
}

// instance configures typekro_instance.NAME, from its resources as YAML and its further arguments.
func (a directApp) instance(name, resources string, arguments ...string) {
	a.t.Helper()
	a.Write(name+".yaml", resources)
	a.Write(name+".tf", fmt.Sprintf(`resource "typekro_instance" %[1]q {
  composition = { name = "app", kind = "App", revision = "1", resources = yamldecode(file("%[1]s.yaml")) }
  name        = %[1]q
  namespace   = %[2]q
  %[3]s
}`, name, a.k.Namespace, strings.Join(arguments, "\n")))
}

// edit replaces each old with its new in a file of the workspace.
func (a directApp) edit(file string, oldNew ...string) {
	a.t.Helper()
	edit(a.t, a.Workspace, file, oldNew...)
}

// mustPlan requires that a plan changes exactly these fields of the instance shop.
func (a directApp) mustPlan(fields ...string) *tfcli.Plan {
	a.t.Helper()
	plan := a.Plan()
	if diff := cmp.Diff(fields, changedFields(a.t, plan, shop)); diff != "" || plan.Action(shop) != "update" {
		a.t.Fatalf("%s\n%s", diff, plan)
	}
	return plan
}

// remember returns a check that the objects, given as KIND/NAME, are still the same ones.
func (a directApp) remember(objects ...string) (mustBeTheSame func()) {
	a.t.Helper()
	uids := func() map[string]string {
		found := map[string]string{}
		for _, object := range objects {
			kind, name, _ := strings.Cut(object, "/")
			found[object] = a.k.UID(kind, name)
		}
		return found
	}
	before := uids()
	return func() {
		a.t.Helper()
		if diff := cmp.Diff(before, uids()); diff != "" {
			a.t.Fatalf("an object was recreated:\n%s", diff)
		}
	}
}

// written lists, in order and once each, the objects that were sent such writes. Inventories are left out.
func (a directApp) written(verbs ...string) []string {
	var names []string
	for _, request := range a.proxy.Requests(faultproxy.Writes, faultproxy.Verb(verbs...)) {
		if !strings.HasPrefix(request.Name, "typekro-") && !slices.Contains(names, request.Name) {
			names = append(names, request.Name)
		}
	}
	return names
}

func (a directApp) mustEqual(what string, want, got any) {
	a.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		a.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// configMapEntry is an entry of resources, as YAML, whose object has its id for a name.
func configMapEntry(id, data string, options ...string) string {
	return fmt.Sprintf("%[1]s: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s}, data: {%[2]s}}, %[3]s}\n", id, data, strings.Join(options, ", "))
}

// workloadEntry is the same for a workload, with more fields for its spec and its container.
func workloadEntry(kind, id, spec, container string, options ...string) string {
	return fmt.Sprintf("%[2]s: {template: {apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s}, spec: {selector: {matchLabels: {app: %[2]s}}, "+
		"template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, %[4]s}]}}, %[3]s}}, %[5]s}\n", kind, id, spec, container, strings.Join(options, ", "))
}

// widgetEntry is the same for a custom object.
func widgetEntry(widget kube.Widget, id, spec string, options ...string) string {
	return fmt.Sprintf("%[1]s: {template: {apiVersion: %[2]s, kind: %[3]s, metadata: {name: %[1]s}, spec: {%[4]s}}, %[5]s}\n",
		id, widget.APIVersion, widget.Kind, spec, strings.Join(options, ", "))
}

// jobEntry is the same for a Job that is not retried.
func jobEntry(id, image string) string {
	return fmt.Sprintf("%[1]s: {template: {apiVersion: batch/v1, kind: Job, metadata: {name: %[1]s}, "+
		"spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: %[2]q}]}}}}}\n", id, image)
}

const mainContainer = ".spec.template.spec.containers[0]"

const pvcKind = "PersistentVolumeClaim"

// pvcEntry is an entry of resources, as YAML, for a PersistentVolumeClaim.
func pvcEntry(id, name string, options ...string) string {
	return fmt.Sprintf("%s: {template: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %q}, "+
		"spec: "+pvcSpec+"}, %s}\n", id, name, strings.Join(options, ", "))
}
