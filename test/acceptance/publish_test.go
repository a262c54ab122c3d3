package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

var (
	readVerbs  = []string{"get", "list", "watch"}
	writeVerbs = append([]string{"create", "update", "patch", "delete"}, readVerbs...)
)

// applicationUser has what the guide lists for the instances of a kind, in one namespace.
func applicationUser(t *testing.T, c *cluster.Cluster, namespace, kind string, target policy.Target, children cluster.Grant) *cluster.User {
	children.Namespace, children.Verbs = namespace, writeVerbs
	user := c.User(t, cluster.Grant{Namespace: namespace, Verbs: writeVerbs, Groups: []string{""}, Resources: []string{"configmaps"}})
	if target == policy.KRO {
		children.Verbs = readVerbs
		user.Allow(t, cluster.Grant{Namespace: namespace, Verbs: writeVerbs, Groups: []string{"kro.run"}, Resources: []string{strings.ToLower(kind) + "s"}})
		user.Allow(t, cluster.Grant{Verbs: []string{"get"}, Groups: []string{"kro.run"}, Resources: []string{"resourcegraphdefinitions"}})
	}
	user.Allow(t, children)
	return user
}

func TestAnotherTeamUsesAPublishedComposition(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, apps *kube.Client) {
		c := cluster.Shared(t)
		shared := kube.New(t, c)
		name, kind, place := cluster.Unique("web"), cluster.Unique("Web"), "inventory_namespace = "+tfcli.Quote(shared.Namespace)
		names := []string{`"web"` + "\n", tfcli.Quote(name) + "\n", `"Web"`, tfcli.Quote(kind), `"direct"`, tfcli.Quote(string(target)), `"apps"`, tfcli.Quote(apps.Namespace)}

		platform, source := tfcli.New(t, tfcli.Tofu), exampleFile(t, "publishing/web.hcl")
		platform.Connect(c.Config(), place)
		platform.Write("web.hcl", source)
		platform.Config(exampleFile(t, "publishing/main.tf"), names...)
		platform.Apply()
		digest := platform.Resource("typekro_composition.web").Attributes["definition_digest"]

		user := applicationUser(t, c, apps.Namespace, kind, target, cluster.Grant{Groups: []string{"apps"}, Resources: []string{"deployments"}})
		team := tfcli.New(t, cliFor(target))
		team.Connect(user.Config, place)
		team.Config(exampleFile(t, "data-sources/typekro_composition/data-source.tf"), names...)
		team.PlanFails().MustHaveError(diag.Forbidden, "typekro.published."+name)

		shared.Apply(replaced(t, exampleFile(t, "publishing/reader.yaml"), "platform", shared.Namespace, "published.web", "published."+name))
		shared.Apply(fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: use-web},
				roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: use-web}, subjects: [{kind: User, name: %q}]}`, user.Name))
		// The server takes up bindings in order, so this waits for the one above.
		user.Allow(t, cluster.Grant{Namespace: shared.Namespace, Verbs: []string{"get"}, Groups: []string{""}, Resources: []string{"limitranges"}})
		team.Apply()
		apps.Get("Deployment", "shop").MustHave(".spec.replicas", "1")
		if got := team.Resource("data.typekro_composition.web").Attributes; got["definition_digest"] != digest || got["kind"] != kind {
			t.Errorf("the data source has %v and %v", got["definition_digest"], got["kind"])
		}

		// An edit of the file reaches the team's next plan, and an edit of the ConfigMap is put back.
		platform.Write("web.hcl", replaced(t, source, `name = "web"`, `name = "server"`))
		shared.Patch("ConfigMap", "typekro.published."+name, `data: {version: "9"}`)
		platform.Apply()
		team.Apply().MustSay(`"server"`)
		apps.Get("Deployment", "shop").MustHave(".spec.template.spec.containers[0].name", "server")
		team.MustBeQuiet()
		platform.MustBeQuiet()

		if target == policy.KRO {
			// The team needs the ConfigMap for the destroy that this waits for.
			platform.DestroyFails().MustHaveError(diag.InstancesRemain)
			shared.Get("ConfigMap", "typekro.published."+name)
			team.Destroy()
			platform.Destroy()
		} else {
			platform.Config(exampleFile(t, "publishing/main.tf"), append(names, "= true", "= false")...)
			platform.Apply()
			team.PlanFails().MustHaveError(diag.NotPublished, name)
			team.Config("")
			team.Apply()
		}
		apps.MustBeGone("Deployment", "shop")
		shared.MustBeGone("ConfigMap", "typekro.published."+name)
	})
}

func TestAPublishedCompositionIsAValueInTheUsualNamespaceAlone(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	k, w, name := kube.New(t, c), tfcli.New(t, tfcli.Tofu), cluster.Unique("web")
	w.ConnectAmbient(c.Config())
	w.Write("web.hcl", exampleFile(t, "publishing/web.hcl"))
	w.Write("publish.yaml", fmt.Sprintf("{name: %s, kind: %s, revision: '1', publish: true}", name, cluster.Unique("Web")))
	w.Standalone("deploy", "-f", "web.hcl", "-f", "publish.yaml", "--side", "definition", "--inventory-namespace", k.Namespace).MustSucceed()

	w.Config(`
data "typekro_composition" "web" { name = "_NAME_" }
locals {
  instance = { name = "one", spec = { image = "nginx" } }
  extended = { extends = data.typekro_composition.web, aspects = [{ labels = { merge = { team = "shop" } } }] }
  outer    = { name = "outer", kind = "Outer", resources = { web = { composition = data.typekro_composition.web, spec = local.instance.spec } } }
}
output "extended" { value = provider::typekro::render(local.extended, local.instance) }
output "nested" { value = provider::typekro::render(local.outer, { name = "two" }) }`, "_NAME_", name)
	w.PlanFails().MustHaveError(diag.NotPublished, k.Namespace)
	w.Connect(c.Config(), "inventory_namespace = "+tfcli.Quote(k.Namespace))
	w.Plan().MustSay("team: shop", "name: two-web").MustNotSay("typekro.published")
}

func TestAnInstanceRunsOnAnRGDOfAnotherTool(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	k, w, name, kind := kube.New(t, c), tfcli.New(t, tfcli.Tofu), cluster.Unique("theirs"), cluster.Unique("Other")
	install := func(edition string) {
		k.Apply(fmt.Sprintf(`
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: {name: %s}
spec:
  schema: {apiVersion: v1alpha1, kind: %s, spec: {image: string, tier: string}, status: {account: "${account.metadata.name}"}}
  resources:
    - id: account
      template:
        apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: ${schema.metadata.name}
          annotations: {image: "${schema.spec.image}", edition: %s, tier: "${schema.spec.?tier}", labelled: "${string(has(schema.metadata.labels))}"}`, name, kind, edition))
		k.AwaitCondition(rgdKind, name, "Ready")
	}
	install("first")
	example, names := exampleFile(t, "data-sources/typekro_composition/data-source.tf"), []string{`"web"` + "\n", tfcli.Quote(name) + "\n", `"apps"`, tfcli.Quote(k.Namespace)}
	w.Connect(applicationUser(t, c, k.Namespace, kind, policy.KRO, cluster.Grant{Groups: []string{""}, Resources: []string{"serviceaccounts"}}).Config)
	w.Config(example, names...)
	w.Apply()
	k.Get("ServiceAccount", "shop").MustHave(".metadata.annotations.image", "nginx:1.27")
	if status, _ := w.Resource(shop).Attributes["status"].(map[string]any); status["account"] != "shop" {
		t.Errorf("the status is %v", status)
	}
	w.MustBeQuiet()

	w.Config(example, append(names, "1.27", "1.28")...)
	stale := w.Plan()
	install("second")
	w.StartApply(stale.File).Wait().MustFail().MustHaveError(diag.GraphMismatch, name)
	w.Apply()
	k.Get("ServiceAccount", "shop").MustHave(".metadata.annotations.image", "nginx:1.28")

	w.Destroy()
	k.MustBeGone("ServiceAccount", "shop")
	k.Get(rgdKind, name).MustHave(".metadata.generation", "2").MustHave(".metadata.labels", "")
}
