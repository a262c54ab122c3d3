//go:build corpus

// Package corpus takes other projects' manifests, charts and Kustomize folders through
// install, upgrade and destroy. They are read from a folder, and none is in this repository.
package corpus

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"

	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

var corpus = flag.String("corpus", "", "the folder that holds manifests, a chart or a kustomization in each PROJECT/VERSION")

// No Pod runs in the test cluster, so the aspects keep the API server from calling any.
const config = `
variable "folder" {}
variable "namespace" {}

resource "typekro_instance" "bundle" {
  name      = "bundle"
  namespace = var.namespace
  apply     = { immutable_field_policy = "recreate" }
  composition = {
    name                 = "bundle"
    kind                 = "Bundle"
    revision             = "1"
    allow_inline_secrets = true
    resources            = { all = BODY }
    aspects = [
      {
        where    = { kinds = ["ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"] }
        expect   = "zero-or-more"
        override = { "webhooks[*].matchConditions" = { replace = [{ name = "never", expression = "false" }] } }
      },
      {
        where    = { kinds = ["APIService"] }
        expect   = "zero-or-more"
        override = { spec = { merge = { service = null, caBundle = null, insecureSkipTLSVerify = null } } }
      },
      {
        where    = { kinds = ["CustomResourceDefinition"] }
        expect   = "zero-or-more"
        override = { spec = { merge = { conversion = null } } }
      },
      { where = { kinds = ["Job"] }, expect = "zero-or-more", override = { spec = { merge = { ttlSecondsAfterFinished = null } } } },
      # No operator or load balancer runs either, to give these a status.
      { where = { kinds = ["Prometheus", "Alertmanager", "Service"] }, expect = "zero-or-more", options = { readiness = "exists" } },
    ]
  }
}`

func TestEachProjectInstallsUpgradesAndLeavesNothing(t *testing.T) {
	for _, project := range folders(t, *corpus) {
		t.Run(filepath.Base(project), func(t *testing.T) {
			c := cluster.New(t, cluster.Options{NoKRO: true})
			w := tfcli.New(t, tfcli.Tofu)
			w.Connect(c.Config())
			namespace := kube.New(t, c)
			namespace.Await("ServiceAccount", "default")
			namespace.Await("ConfigMap", "kube-root-ca.crt")
			w.Var("namespace", namespace.Namespace)
			before, kept := contents(t, c), map[string]bool{}

			for _, version := range folders(t, project) {
				w.Var("folder", version)
				w.Config(config, "BODY", bodyFor(version))
				if isChart(version) {
					mustRenderAsHelm(t, w, version, namespace.Namespace)
					noteKept(t, version, namespace.Namespace, kept)
				}
				w.Apply()
				w.MustBeQuiet()
				t.Logf("%s is applied and its plan is empty; the cluster has %d objects more", filepath.Base(version), len(contents(t, c))-len(before))
			}
			w.Destroy()
			kube.Eventually(t, func() error {
				after := slices.DeleteFunc(contents(t, c), func(name string) bool { return kept[name] })
				if diff := cmp.Diff(before, after); diff != "" {
					return fmt.Errorf("the cluster differs (-before +after):\n%s", diff)
				}
				return nil
			})
		})
	}
}

// bodyFor gives the entry that deploys a folder.
func bodyFor(folder string) string {
	switch {
	case isChart(folder):
		return fmt.Sprintf(`{ chart = { path = var.folder, kube_version = %q, values = [%s] } }`, plan.DefaultKubeVersion, tfcli.Quote(valuesFor(folder)))
	case exists(filepath.Join(folder, "kustomization.yaml")):
		return `{ kustomization = var.folder }`
	}
	return `{ manifests = [for path in fileset(var.folder, "**/*.{yaml,yml,json}") : file("${var.folder}/${path}")] }`
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// folders lists the folders in a folder, in the order of their names.
func folders(t *testing.T, parent string) []string {
	t.Helper()
	entries, err := os.ReadDir(parent)
	var paths []string
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(parent, entry.Name()))
		}
	}
	if len(paths) == 0 {
		t.Fatalf("%q holds no folders (%v); run make corpus CORPUS=FOLDER, with manifests in FOLDER/PROJECT/VERSION", parent, err)
	}
	return paths
}

// contents names every object of the cluster, but for the kinds that the control plane keeps changing.
func contents(t *testing.T, c *cluster.Cluster) []string {
	t.Helper()
	// An APIService with no backend fails discovery in part.
	served, _ := discovery.NewDiscoveryClientForConfigOrDie(c.Config()).ServerPreferredResources()
	client := metadata.NewForConfigOrDie(c.Config())
	var names []string
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, served) {
		version := schema.FromAPIVersionAndKind(list.GroupVersion, "").GroupVersion()
		for _, resource := range list.APIResources {
			if resource.Kind == "Event" || resource.Kind == "Lease" {
				continue
			}
			objects, err := client.Resource(version.WithResource(resource.Name)).List(t.Context(), metav1.ListOptions{})
			if err != nil {
				t.Fatal(err)
			}
			for _, object := range objects.Items {
				names = append(names, resource.Kind+" "+object.Namespace+"/"+object.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}
