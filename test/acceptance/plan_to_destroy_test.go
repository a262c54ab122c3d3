package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestKROsWebAppExampleFromPlanToDestroy(t *testing.T) {
	t.Parallel()
	kro, err := toolchain.KRODir(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rgd := fileText(t, filepath.Join(kro, "examples", "kubernetes", "webapp", "rg.yaml"))
	walkEverywhere(t, func(_ *testing.T, w *tfcli.Workspace, e webExample) string {
		w.Write("rg.yaml", rgd)
		return fmt.Sprintf(`
resource "typekro_composition" "web" {
  source_yaml = file("rg.yaml")
  name        = %q
  kind        = %q
  revision    = "1"
  target      = %q
}
resource "typekro_instance" "shop" {
  composition = typekro_composition.web
  name        = "shop"
  namespace   = %[4]q
  spec        = { name = "shop", namespace = %[4]q, image = "nginx:1.27", replicas = 2 }
}`, e.name, e.kind, e.target, e.namespace)
	}, func(t *testing.T, status map[string]any, _ *kube.Client) {
		if conditions, _ := status["deploymentConditions"].([]any); status["availableReplicas"] != 2.0 || len(conditions) == 0 || status["url"] != nil {
			t.Errorf("the status is %v", status)
		}
	})
}

func TestDocumentedExampleFromPlanToDestroy(t *testing.T) {
	t.Parallel()
	walkEverywhere(t, func(t *testing.T, _ *tfcli.Workspace, e webExample) string {
		return e.config(t)
	}, func(t *testing.T, status map[string]any, k *kube.Client) {
		want := map[string]any{"available": 2.0, "address": k.Get("Service", "shop").Field(".spec.clusterIP")}
		if diff := cmp.Diff(want, status); diff != "" {
			t.Error(diff)
		}
	})
}

// walkEverywhere takes a configuration with a Deployment and a Service called
// shop through its whole life, on both targets and under both CLIs.
func walkEverywhere(t *testing.T, configure func(*testing.T, *tfcli.Workspace, webExample) string, checkStatus func(*testing.T, map[string]any, *kube.Client)) {
	for _, target := range policy.Direct.Values() {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
				c := cluster.Shared(t)
				k := kube.New(t, c)
				e := newWebExample(k.Namespace, target)
				config := configure(t, w, e)
				w.Connect(c.Config())
				w.Config(config)

				w.Apply()
				deployment := k.Get("Deployment", "shop").MustHave(".status.availableReplicas", "2")
				state := w.Resource(shop).Attributes
				if state["phase"] != "ready" || state["target"] != string(target) {
					t.Errorf("the state is %v", state)
				}
				checkStatus(t, state["status"].(map[string]any), k)
				w.MustBeQuiet()

				w.Config(config, "nginx:1.27", "nginx:1.28")
				plan := w.Plan()
				want := []string{"deployment: spec.template.spec.containers[0].image"}
				if target == policy.KRO {
					want = append([]string{"@instance: spec.image"}, want...)
				}
				if diff := cmp.Diff(want, changedFields(t, plan, shop)); diff != "" || plan.Action("typekro_composition.web") != "no-op" {
					t.Fatalf("%s\n%s", diff, plan)
				}
				plan.MustSay(`image = "nginx:1.27" -> "nginx:1.28"`)
				w.Apply(plan.File)
				k.Get("Deployment", "shop").MustHave(".metadata.uid", deployment.Field(".metadata.uid")).
					MustHave(".spec.template.spec.containers[0].image", "nginx:1.28").MustHave(".status.updatedReplicas", "2")

				w.Destroy()
				e.mustBeGone(t, k)
			})
		})
	}
}

// mustBeGone requires that nothing is left of the example but, on kro, the generated CRD.
func (e webExample) mustBeGone(t *testing.T, k *kube.Client) {
	t.Helper()
	kinds := []string{"Deployment", "ReplicaSet", "Pod", "Service", "Secret", "ConfigMap"}
	if e.target == policy.KRO {
		kinds = append(kinds, e.kind+".kro.run")
	}
	for _, kind := range kinds {
		for _, left := range k.List(kind) {
			if name := left.Field(".metadata.name"); name != "kube-root-ca.crt" {
				t.Errorf("%s %s is still there", kind, name)
			}
		}
	}
	k.MustBeGone("ResourceGraphDefinition.kro.run", e.name)
	k.In("default").MustBeGone("ConfigMap", "typekro.composition."+e.name)
}

func TestDocumentedExampleIsCreatedUpdatedAndImported(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		e := newWebExample(k.Namespace, target)
		first := tfcli.ProviderBlock(cluster.Shared(t).Config()) + e.config(t)
		second := replaced(t, first, "nginx:1.27", "nginx:1.28")
		address, id := e.importCommand(t, "typekro_instance")
		resource.Test(t, resource.TestCase{
			ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){
				"typekro": func() (tfprotov6.ProviderServer, error) { return provider.NewServer("test"), nil },
			},
			Steps: []resource.TestStep{{
				Config: first,
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
					plancheck.ExpectKnownValue(shop, tfjsonpath.New("compiled_artifact_digest"), knownvalue.NotNull()),
					plancheck.ExpectUnknownValue(shop, tfjsonpath.New("status").AtMapKey("address")),
				}},
				ConfigStateChecks: []statecheck.StateCheck{
					statecheck.ExpectKnownValue(shop, tfjsonpath.New("id"), knownvalue.StringExact(id)),
					statecheck.ExpectKnownValue(shop, tfjsonpath.New("composition"), knownvalue.Null()),
					statecheck.ExpectKnownValue(shop, tfjsonpath.New("status").AtMapKey("available"), knownvalue.Int64Exact(2)),
					statecheck.ExpectKnownOutputValue("address", knownvalue.NotNull()),
				},
			}, {
				Config: second,
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
					plancheck.ExpectResourceAction(shop, plancheck.ResourceActionUpdate),
				}},
				PostApplyFunc: func() { k.Get("Deployment", "shop").MustHave(".spec.template.spec.containers[0].image", "nginx:1.28") },
			}, {
				ResourceName: address, ImportState: true, ImportStateId: id, ImportStateVerify: true,
				// These come from the configuration, with the update that follows an import.
				ImportStateVerifyIgnore: []string{"spec", "objects", "object_details"},
			}},
			CheckDestroy: func(*terraform.State) error {
				e.mustBeGone(t, k)
				return nil
			},
		})
	})
}

func TestLostStateIsImportedWithNoObjectChanged(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		e := newWebExample(k.Namespace, target)
		w := tfcli.New(t, tfcli.Terraform)
		w.Connect(cluster.Shared(t).Config())
		w.Config(e.config(t))
		w.Apply()
		before := k.Get("Deployment", "shop")

		w.Run("state", "rm", "typekro_composition.web", shop).MustSucceed()
		for _, resourceType := range []string{"typekro_composition", "typekro_instance"} {
			address, id := e.importCommand(t, resourceType)
			w.Write(resourceType+".tf", fmt.Sprintf("import {\n  to = %s\n  id = %q\n}\n", address, id))
		}
		w.Apply().MustSay("2 imported, 0 added, 2 changed, 0 destroyed")
		k.Get("Deployment", "shop").MustHave(".metadata.uid", before.Field(".metadata.uid")).MustHave(".metadata.generation", before.Field(".metadata.generation"))
		w.MustBeQuiet()

		w.Write("list.tf", replaced(t, exampleFile(t, "data-sources/typekro_instances/data-source.tf"), `"Web"`, `"`+e.kind+`"`))
		w.Apply()
		if diff := cmp.Diff(map[string]any{"shop": w.Output("address")}, w.Output("addresses")); diff != "" {
			t.Error(diff)
		}
		w.Destroy()
		e.mustBeGone(t, k)
	})
}

func TestFirstPlanShowsEveryObjectWithNoClusterReachable(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		home := t.TempDir()
		if err := os.Mkdir(filepath.Join(home, ".kube"), 0o750); err != nil {
			t.Fatal(err)
		}
		nobody := faultproxy.Unreachable(t)
		if err := os.Rename(cluster.WriteKubeconfig(t, nobody.Config()), filepath.Join(home, ".kube", "config")); err != nil {
			t.Fatal(err)
		}
		w.Setenv("HOME", home)
		w.Write("versions.tf", exampleFile(t, "provider/provider.tf"))
		w.Config(newWebExample("default", policy.Direct).config(t))
		w.Write("kro.tf", replaced(t, newWebExample("default", policy.KRO).config(t),
			`" "web"`, `" "kro"`, "composition.web", "composition.kro", `" "shop"`, `" "kro"`, `output "address"`, `output "kro"`))

		plan := w.Plan()
		for _, address := range []string{shop, "typekro_instance.kro"} {
			fields := previewFields(t, plan.Change(address).After)
			if fields["deployment: spec.replicas"] != int64(2) || fields["service: spec.selector.app"] != "shop" {
				t.Errorf("the preview of %s is %v", address, fields)
			}
		}
		if warnings := plan.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "DRY_RUN_SKIPPED") || len(nobody.Requests()) == 0 {
			t.Errorf("want the kubeconfig's server tried, and one warning: %s", plan)
		}
	})
}
