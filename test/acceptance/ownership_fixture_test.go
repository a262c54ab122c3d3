package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

const (
	pvcSpec       = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	retainOption  = "lifecycle: {deletion: retain}"
	shopInventory = "typekro-app-shop"
)

// namedPVC is an entry of resources, as YAML, whose PersistentVolumeClaim has its id for a name.
func namedPVC(id string, options ...string) string {
	return pvcEntry(id, id, options...)
}

// cliApp runs the standalone CLI on the instance shop, of kind App, in a namespace of its own.
type cliApp struct {
	*tfcli.Workspace
	t *testing.T
	k *kube.Client
	// header is the composition without its resources, as YAML.
	header string
}

func newCLIApp(t *testing.T) *cliApp {
	t.Helper()
	t.Parallel()
	return cliAppIn(t, kube.New(t, cluster.Shared(t)))
}

func cliAppIn(t *testing.T, k *kube.Client) *cliApp {
	t.Helper()
	a := &cliApp{Workspace: tfcli.New(t, tfcli.Tofu), t: t, k: k, header: "name: app\nkind: App\nrevision: '1'\n"}
	a.ConnectAmbient(cluster.Shared(t).Config())
	return a
}

// start runs a command on a composition with these resources. Each run has a file of its own, so runs can overlap.
func (a *cliApp) start(command, resources string, flags ...string) *tfcli.Running {
	a.t.Helper()
	file := cluster.Unique("app-") + ".yaml"
	a.Write(file, a.header+"resources:\n  "+strings.ReplaceAll(resources, "\n", "\n  "))
	return a.StartStandalone(append([]string{command, "-f", file, "--name", "shop", "-n", a.k.Namespace, "-o", "json"}, flags...)...)
}

func (a *cliApp) deploy(resources string, flags ...string) tfcli.Result {
	a.t.Helper()
	return a.start("deploy", resources, flags...).Wait()
}

func (a *cliApp) startDelete(flags ...string) *tfcli.Running {
	a.t.Helper()
	return a.StartStandalone(append([]string{"delete", "kro.run/App/" + a.k.Namespace + "/shop", "-o", "json"}, flags...)...)
}

func (a *cliApp) delete(flags ...string) tfcli.Result {
	a.t.Helper()
	return a.startDelete(flags...).Wait()
}

// watchOver returns a check that none of the objects has since been deleted or recreated.
func watchOver(t *testing.T, k *kube.Client, objects ...*kube.Object) (mustSurvive func()) {
	return func() {
		t.Helper()
		for _, before := range objects {
			now := k.In(before.GetNamespace()).Find(before.GetKind(), before.GetName())
			if now == nil || now.GetUID() != before.GetUID() || now.GetDeletionTimestamp() != nil {
				t.Fatalf("%s %s/%s was deleted", before.GetKind(), before.GetNamespace(), before.GetName())
			}
		}
	}
}

// copyMetadata makes an empty PersistentVolumeClaim or ConfigMap with the labels and annotations of another object.
func copyMetadata(t *testing.T, k *kube.Client, from *kube.Object, kind, name string) *kube.Object {
	t.Helper()
	body := map[string]string{pvcKind: "spec: " + pvcSpec}[kind]
	metadata := jsonText(t, map[string]any{"name": name, "labels": from.GetLabels(), "annotations": from.GetAnnotations()})
	return k.Apply(fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: %s, %s}", kind, metadata, body))
}

// withVersion1Annotations leaves an object with the annotations that the first release would have written.
func withVersion1Annotations(t *testing.T, k *kube.Client, object *kube.Object) *kube.Object {
	t.Helper()
	patch := map[string]any{}
	for key := range object.GetAnnotations() {
		name, isOurs := strings.CutPrefix(key, "typekro.io/")
		if isOurs && !slices.Contains([]string{"instance", "node", "deletion", "token"}, name) {
			patch[key] = nil
		}
	}
	patch["typekro.io/marks"] = "1"
	return k.Patch(object.GetKind(), object.GetName(), "metadata: {annotations: "+jsonText(t, patch)+"}")
}

// backUpInventory returns a function that puts the inventory of shop back as it is now, as a restore from a backup does.
func backUpInventory(t *testing.T, k *kube.Client) (restore func()) {
	t.Helper()
	saved := k.Get("ConfigMap", shopInventory)
	saved.Object["metadata"] = map[string]any{"name": shopInventory, "labels": saved.GetLabels(), "annotations": saved.GetAnnotations()}
	return func() {
		t.Helper()
		k.Delete("ConfigMap", shopInventory)
		k.Apply(jsonText(t, saved.Object))
	}
}

// heldEntries make a deploy write the ConfigMap started, and then wait until the test calls [releaseHeldRun].
// After that it writes the ConfigMap late.
var heldEntries = configMapEntry("started", "") + `gate: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: gate}}}
late: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: late, labels: {gate: "${gate.data.label}"}}}}
`

// releaseHeldRun lets the deploy go on. With a label that is not valid, it then fails.
func releaseHeldRun(k *kube.Client, label string) {
	k.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: gate}, data: {label: %q}}", label))
}
