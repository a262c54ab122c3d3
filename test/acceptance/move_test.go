package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// movingApp has what a move could lose: a volume, a generated password, Pods, a finished Job, a collection, and a dependent of the instance.
var movingApp = `
inputs = { password = { sensitive = true } }
resources = {
  data = { template = {
    apiVersion = "v1", kind = "PersistentVolumeClaim", metadata = { name = "data" }
    spec = { accessModes = ["ReadWriteOnce"], resources = { requests = { storage = "1Gi" } } }
  }, readiness = "exists" }
  login = { template = {
    apiVersion = "v1", kind = "Secret", metadata = { name = "login" }
    stringData = { password = "$${inputs.password}", first = "$${inputs.password}", second = "$${inputs.password}" }
  } }
  service = { template = {
    apiVersion = "v1", kind = "Service", metadata = { name = "server" }
    spec = { type = "NodePort", selector = { app = "server" }, ports = [{ port = 80 }] }
  } }
  server = { after_ready = ["setup"], ` + kroDeployment("server", "server:latest") + ` }
  setup  = { ` + kroJob("setup", "setup") + ` }
  pages = {
    for_each = [{ page = "$${['a', 'b']}" }]
    template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "page-$${page}" }, data = { kept = "yes", one = "1", two = "2" } }
  }
  dependent = { template = {
    apiVersion = "v1", kind = "ConfigMap"
    metadata = {
      name = "dependent"
      ownerReferences = [{ apiVersion = "kro.run/v1alpha1", kind = "_KIND_", name = "shop", uid = "$${schema.metadata.uid}" }]
    }
  } }
}
status = { address = "$${service.spec.clusterIP}" }`

// lasting returns what a move must not change of a namespace.
func lasting(k *kube.Client) map[string]string {
	found := map[string]string{}
	for _, kind := range []string{"PersistentVolumeClaim", "Secret", "Service", "Deployment", "ReplicaSet", "Job", "Pod", "ConfigMap"} {
		for _, object := range k.List(kind) {
			found[kind+" "+object.GetName()] = strings.Join([]string{
				string(object.GetUID()), object.Field(".metadata.deletionTimestamp"), object.Field(".spec"), object.Field(".data.password"),
			}, " ")
		}
	}
	delete(found, "ConfigMap kube-root-ca.crt")
	return found
}

func mustLast(t *testing.T, k *kube.Client, before map[string]string) {
	t.Helper()
	if diff := cmp.Diff(before, lasting(k)); diff != "" {
		t.Fatalf("the move changed the objects (-before +after):\n%s", diff)
	}
}

// mustBeOn requires that an object has the labels and annotations of one target, and none of the other's.
func mustBeOn(t *testing.T, target policy.Target, object *kube.Object) {
	t.Helper()
	var ours, kros bool
	for _, entries := range []map[string]string{object.GetLabels(), object.GetAnnotations()} {
		for key := range entries {
			ours = ours || artifact.IsOurKey(key) && key != artifact.PassAnnotation
			kros = kros || artifact.IsKROKey(key) || key == artifact.KROManagedByLabel || key == artifact.PassAnnotation
		}
	}
	if ours != (target == policy.Direct) || kros != (target == policy.KRO) {
		t.Errorf("%s is not only on %s: %v %v", object.GetName(), target, object.GetLabels(), object.GetAnnotations())
	}
}

func TestTheTargetChangesInPlace(t *testing.T) {
	a := parallelKROApp(t)
	a.UseCLI(tfcli.Terraform)
	a.define(movingApp, kroInstance("shop", `secrets_wo = { password = var.password }
  prevent_deletion = ["PersistentVolumeClaim"]
  on_failure = "rollback"`), `variable "password" { ephemeral = true }`)
	a.Var("password", "the-first-password")
	a.edit(onKRO, onDirect)
	a.Apply()
	// The Pods keep the pull policy that the tag "latest" gave them, which the server would not choose again.
	a.edit("server:latest", "server:1")
	a.Apply()
	kube.Eventually(t, func() error {
		if pods := a.k.List("Pod", "app=server"); len(pods) != 1 {
			return fmt.Errorf("there are %d Pods", len(pods))
		}
		return nil
	})
	before, address := lasting(a.k), a.status()["address"]

	move := func(to policy.Target, gone ...string) {
		t.Helper()
		a.Var("password", "generated-for-"+string(to))
		plan := a.Plan()
		plan.MustHaveWarning(diag.TargetMove, "shop")
		if plan.Action(shop) != "update" || plan.Action(kroComposition) != "update" || plan.Reports(diag.SeverityWarning, diag.DestructivePlan) {
			t.Fatalf("want two updates that destroy nothing: %s", plan)
		}
		a.Apply()
		mustLast(t, a.k, before)
		for kind, name := range map[string]string{"PersistentVolumeClaim": "data", "Secret": "login", "Deployment": "server", "Job": "setup", "ConfigMap": "page-b"} {
			mustBeOn(t, to, a.k.Get(kind, name))
		}
		a.k.Get("ConfigMap", "page-a").MustHave(".data.kept", "yes").MustHave(".data."+gone[0], "")
		a.k.Get("Secret", "login").MustHave(".data."+gone[1], "")
		if a.status()["address"] != address || a.Resource(shop).Attributes["target"] != string(to) {
			t.Errorf("the state is %v", a.Resource(shop).Attributes)
		}
		a.MustBeQuiet()
	}
	a.edit(onDirect, onKRO, `, one = "1"`, "", `, first = "$${inputs.password}"`, "")
	move(policy.KRO, "one", "first")
	a.k.Get("ConfigMap", "dependent").MustHave(".metadata.ownerReferences[0].uid", a.k.UID(a.kind, "shop"))

	a.edit(onKRO, onDirect, `, two = "2"`, "", `, second = "$${inputs.password}"`, "")
	move(policy.Direct, "two", "second")
	a.k.MustBeGone(a.kind, "shop")
	a.k.MustBeGone(rgdKind, a.name)
	a.k.In("default").MustBeGone("ConfigMap", artifact.Owner{Composition: a.name}.InventoryRef().Name)
	a.k.Get("ConfigMap", "dependent").MustHave(".metadata.ownerReferences", "")
}

func TestAnRGDStaysUntilItsLastInstanceHasMoved(t *testing.T) {
	a := parallelKROApp(t)
	a.define(kroGreeter+`
generated_crd = "delete-when-unused"
prerequisites = [{ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "licence", namespace = "_NAMESPACE_" } }]`,
		kroInstance("shop", ""), kroInstance("blog", `on_failure = "rollback"`))
	a.Apply()
	a.applyOutside("byhand", "{}")
	before := lasting(a.k)

	a.edit(onKRO, onDirect)
	a.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Resource("configmaps"), faultproxy.Named("blog")), Fault: faultproxy.Forbidden})
	a.ApplyFails().MustHaveError(diag.Forbidden, "blog").MustHaveWarning(diag.InstancesRemain, "byhand")
	mustBeOn(t, policy.Direct, a.k.Get("ConfigMap", "shop"))
	mustBeOn(t, policy.KRO, a.k.Get("ConfigMap", "blog"))
	a.k.Get(rgdKind, a.name)
	mustLast(t, a.k, before)

	a.proxy.Reset()
	a.k.Delete(a.kind, "byhand")
	a.k.AwaitGone(a.kind, "byhand")
	delete(before, "ConfigMap byhand")
	a.Apply().MustHaveWarning(diag.TargetMove, "blog")
	mustBeOn(t, policy.Direct, a.k.Get("ConfigMap", "blog"))
	mustLast(t, a.k, before)
	a.k.MustBeGone(rgdKind, a.name)
	a.k.MustBeGone(crdKind, a.crdName())
	a.MustBeQuiet()
}

func TestASingletonMovesWithItsConsumers(t *testing.T) {
	s := newSharedCache(t, policy.Direct, parallelKROApp(t).k)
	text := "locals {\ncache = {" + cacheArguments + "}\n}" + cacheUser("web", "local.cache", "small", "shop", "blog")
	s.configure(text)
	s.Apply()
	before := lasting(s.k)
	for _, s.target = range []policy.Target{policy.KRO, policy.Direct} {
		s.configure(text)
		s.Apply()
		mustLast(t, s.k, before)
		mustBeOn(t, s.target, s.k.Get("ConfigMap", "store-main"))
	}
	s.k.MustBeGone(rgdKind, "cache"+s.suffix)
	s.k.MustBeGone(rgdKind, "web"+s.suffix)
	s.MustBeQuiet()
}

func TestThePlanRefusesWhatKROCouldNotKeep(t *testing.T) {
	a := parallelKROApp(t)
	a.define(`resources = {
  kept   = { lifecycle = { deletion = "retain" }, `+kroConfigMap("kept", "")+` }
  seeded = { `+kroConfigMap("seeded", `token = "$${random.seededString(8, schema.metadata.uid)}"`)+` }
  relay  = { `+kroConfigMap("relay", `at = "$${kept.metadata.resourceVersion}"`)+` }
  rolled = { `+strings.Replace(kroDeployment("rolled", "app"), "{ metadata = { labels", `{ metadata = { annotations = { at = "$${relay.data.at}" }, labels`, 1)+`
  }
}`, kroInstance("shop", ""))
	a.edit(onKRO, onDirect)
	a.Apply()
	a.edit(onDirect, onKRO, `lifecycle = { deletion = "retain" }, `, "")
	a.PlanFails().MustHaveError(diag.MoveRefused, "/kept", "retain").MustHaveError(diag.MoveRefused, "seeded", "schema.metadata.uid").
		MustHaveError(diag.MoveRefused, "rolled", "relay.data.at")
}

func TestCLIChangesTheTargetInPlace(t *testing.T) {
	s := directStandalone(t)
	s.exits(0, s.on("deploy")...)
	before := lasting(s.k)
	for _, s.target = range []policy.Target{policy.KRO, policy.Direct} {
		s.exits(1, s.on("diff")...).MustSay(s.kind + " " + s.k.Namespace + "/shop would be").MustNotSay("Deployment " + s.k.Namespace + "/shop would be")
		s.exits(0, s.on("deploy")...)
		mustLast(t, s.k, before)
		mustBeOn(t, s.target, s.k.Get("Deployment", "shop"))
		s.exits(0, s.on("diff")...)
	}
	s.k.MustBeGone(rgdKind, s.name)
}
