//go:build upgrade

package upgrade

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// deployment is a workspace and a namespace. It runs the release until upgrade is called.
type deployment struct {
	*tfcli.Workspace
	t      *testing.T
	kube   *kube.Client
	target policy.Target
	widget kube.Widget
	// suffix ends the names and kinds of the compositions, so that no other test has them.
	suffix string
}

func onEachTarget(t *testing.T, cli toolchain.Tool, test func(d *deployment)) {
	t.Helper()
	t.Parallel()
	for _, target := range []policy.Target{policy.Direct, policy.KRO} {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			d := &deployment{Workspace: tfcli.New(t, cli), t: t, target: target, widget: kube.NewWidget(), suffix: cluster.Unique("")}
			d.use(toolchain.ReleasedProvider)
			d.kube = kube.New(t, cluster.Shared(t))
			d.ConnectAmbient(cluster.Shared(t).Config())
			test(d)
		})
	}
}

func (d *deployment) upgrade() { d.use(toolchain.Provider) }

func (d *deployment) use(build toolchain.Tool) {
	d.t.Helper()
	path, err := toolchain.Path(d.t.Context(), build)
	d.check(err)
	d.UseProvider(path)
}

func (d *deployment) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *deployment) expand(text string) string {
	crd, err := yaml.YAMLToJSON([]byte(d.widget.CRD))
	d.check(err)
	return strings.NewReplacer(
		"_SUFFIX_", d.suffix, "_TARGET_", string(d.target), "_NAMESPACE_", d.kube.Namespace,
		"_WIDGET_CRD_", string(crd), "_WIDGET_", d.widget.Kind,
	).Replace(text)
}

func (d *deployment) copyFixtures(names ...string) {
	d.t.Helper()
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		d.check(err)
		d.Write(name, d.expand(string(text)))
	}
}

type objectKey struct{ Kind, Namespace, Name string }

// fingerprint is what an upgrade must not change about an object.
type fingerprint struct{ UID, PodTemplate string }

// snapshot holds every object of a deployment, with its inventories and its Pods.
type snapshot map[objectKey]fingerprint

// without leaves out the objects of an instance, which all have its name in theirs.
func (s snapshot) without(instance string) snapshot {
	rest := maps.Clone(s)
	maps.DeleteFunc(rest, func(key objectKey, _ fingerprint) bool { return strings.Contains(key.Name, instance) })
	return rest
}

// snapshot lists by kind and not by label, so that it also finds an object that has lost its labels.
func (d *deployment) snapshot() snapshot {
	d.t.Helper()
	objects := snapshot{}
	add := func(client *kube.Client, kind, nameContains string) {
		for _, object := range client.List(kind) {
			if strings.Contains(object.GetName(), nameContains) {
				objects[objectKey{kind, object.GetNamespace(), object.GetName()}] = fingerprint{string(object.GetUID()), object.Field(".spec.template")}
			}
		}
	}
	for kind := range strings.FieldsSeq("ConfigMap Secret Service ServiceAccount Role RoleBinding PersistentVolumeClaim Deployment ReplicaSet Job Pod") {
		add(d.kube, kind, "")
	}
	// Kubernetes puts these two in every namespace.
	delete(objects, objectKey{"ConfigMap", d.kube.Namespace, "kube-root-ca.crt"})
	delete(objects, objectKey{"ServiceAccount", d.kube.Namespace, "default"})

	add(d.kube.In("default"), "ConfigMap", d.suffix)
	add(d.kube.In(policy.SingletonNamespace), "ConfigMap", d.suffix)
	add(d.kube, "ResourceGraphDefinition", d.suffix)
	for _, crd := range d.kube.List("CustomResourceDefinition") {
		switch kind := crd.Field(".spec.names.kind"); {
		case kind == d.widget.Kind:
			objects[objectKey{Kind: crd.GetKind(), Name: crd.GetName()}] = fingerprint{UID: string(crd.GetUID())}
			add(d.kube, kind, "")
		case strings.HasSuffix(kind, d.suffix): // KRO generated it, and it outlives its RGD
			add(d.kube.In(""), kind, "")
		}
	}
	return objects
}

// mustStillHave requires each of the objects to have the UID and the Pod template that it had.
func (d *deployment) mustStillHave(before snapshot) {
	d.t.Helper()
	now := d.snapshot()
	maps.DeleteFunc(now, func(key objectKey, _ fingerprint) bool { _, known := before[key]; return !known })
	if diff := cmp.Diff(before, now); diff != "" {
		d.t.Fatalf("objects were deleted or recreated, or their Pods restarted (-before +now):\n%s", diff)
	}
}

// mustHaveOnlyRetained requires that nothing is left but the PVCs among the objects, which are retained.
func (d *deployment) mustHaveOnlyRetained(before snapshot) {
	d.t.Helper()
	retained := snapshot{}
	for key, object := range before {
		if key.Kind == "PersistentVolumeClaim" {
			retained[key] = object
		}
	}
	// The garbage collector may still be deleting Pods.
	kube.Eventually(d.t, func() error {
		if diff := cmp.Diff(retained, d.snapshot()); diff != "" {
			return fmt.Errorf("after the destroy (-want +got):\n%s", diff)
		}
		return nil
	})
}
