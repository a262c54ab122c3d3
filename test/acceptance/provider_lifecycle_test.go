package acceptance

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// These tests are about what Terraform itself does to a resource: taints,
// replacements, second plans and unknown values.

// gated is an instance of two ConfigMaps. The second waits until the first
// has the label open, unless spec.gated is false.
type gated struct {
	*tfcli.Workspace
	k    *kube.Client
	text string
}

func newGated(t *testing.T, w *tfcli.Workspace) gated {
	t.Helper()
	c := cluster.Shared(t)
	k := kube.New(t, c)
	w.Connect(c.Config())
	g := gated{w, k, fmt.Sprintf(`
resource "typekro_composition" "gated" {
  name     = "gated"
  kind     = "Gated"
  revision = "1"
  target   = "direct"
  schema   = { gated = "boolean", mode = "string" }
  resources = {
    first = {
      ready_when = ["$${first.data.gated == 'false' || has(first.metadata.labels.open)}"]
      template = {
        apiVersion = "v1", kind = "ConfigMap", metadata = { name = "first" }
        data = { gated = "$${string(schema.spec.gated)}", mode = "$${schema.spec.mode}" }
      }
    }
    second = {
      template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "second" }, data = { mode = "$${first.data.mode}" } }
    }
  }
  status = { uid = "$${second.metadata.uid}", mode = "$${schema.spec.mode}" }
}
resource "typekro_instance" "shop" {
  composition = typekro_composition.gated
  name        = "shop"
  namespace   = %q
  spec        = { gated = false, mode = "a" }
  # more
}`, k.Namespace)}
	g.edit()
	return g
}

func (g gated) edit(oldNew ...string) { g.Config(g.text, oldNew...) }

// block configures an apply that times out at the gate.
func (g gated) block(oldNew ...string) {
	g.edit(append(oldNew, "gated = false", "gated = true", "# more", "timeouts {\ncreate = \"3s\"\nupdate = \"3s\"\n}")...)
}

func eachGated(t *testing.T, test func(t *testing.T, g gated)) {
	t.Helper()
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) { test(t, newGated(t, w)) })
}

func TestTheRetryOfAFailedCreateKeepsItsObjects(t *testing.T) {
	eachGated(t, func(t *testing.T, g gated) {
		g.block()
		g.ApplyFails().MustHaveError(diag.TimedOut)
		if failed := g.Resource(shop); failed.Status != "tainted" || failed.Attributes["phase"] != "incomplete" {
			t.Fatalf("the state is %+v", failed)
		}
		uid := g.k.UID("ConfigMap", "first")

		g.edit()
		g.Apply().MustSay("1 added, 0 changed, 1 destroyed")
		g.k.Get("ConfigMap", "first").MustHave(".metadata.uid", uid)
		g.MustBeQuiet()

		g.Apply("-replace=" + shop)
		if g.k.UID("ConfigMap", "first") == uid {
			t.Error("a replacement that was asked for kept the object")
		}
	})
}

func TestADestroyCleansUpAfterAFailedCreate(t *testing.T) {
	eachGated(t, func(_ *testing.T, g gated) {
		g.block()
		g.ApplyFails().MustHaveError(diag.TimedOut)
		g.k.Get("ConfigMap", "first")
		g.Destroy()
		g.k.MustBeGone("ConfigMap", "first")
		g.k.MustBeGone("ConfigMap", "typekro-gated-shop")
	})
}

func TestADestroyCleansUpAfterARetryThatLostItsConnection(t *testing.T) {
	t.Parallel()
	g := newGated(t, tfcli.New(t, tfcli.Tofu))
	proxy := faultproxy.New(t, cluster.Shared(t).Config())
	g.Connect(proxy.Config())
	g.block()
	g.ApplyFails().MustHaveError(diag.TimedOut)

	g.edit(`mode = "a"`, `mode = "b"`)
	lost := proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Times: 1, Fault: faultproxy.LostReply})
	proxy.Inject(faultproxy.Rule{Match: func(faultproxy.Request) bool { return lost.Hits() > 0 }, Fault: faultproxy.Forbidden})
	g.ApplyFails("typekro-gated-shop")

	proxy.Reset()
	g.Destroy()
	g.k.MustBeGone("ConfigMap", "first")
	g.k.MustBeGone("ConfigMap", "typekro-gated-shop")
}

func TestAFailedUpdateIsPlannedAgain(t *testing.T) {
	t.Parallel()
	g := newGated(t, tfcli.New(t, tfcli.Tofu))
	g.Apply()
	g.block(`mode = "a"`, `mode = "b"`)
	g.ApplyFails().MustHaveError(diag.TimedOut)
	if fields := previewFields(t, g.Resource(shop).Attributes); fields["first: data.mode"] != "b" || fields["second: data.mode"] != "a" {
		t.Errorf("the state does not hold just what was done: %v", fields)
	}

	g.edit()
	g.Apply().MustSay("0 added, 1 changed")
	g.k.Get("ConfigMap", "first").MustHave(".data.mode", "a")
}

func TestAKilledCreateIsResumed(t *testing.T) {
	t.Parallel()
	g := newGated(t, tfcli.New(t, tfcli.Tofu))
	g.edit("gated = false", "gated = true")
	run := g.StartApply()
	uid := g.k.Await("ConfigMap", "first").Field(".metadata.uid")
	run.Kill()
	run.Wait()

	g.edit()
	g.Apply().MustHaveWarning(diag.Resumed)
	g.k.Get("ConfigMap", "first").MustHave(".metadata.uid", uid)
	g.Destroy()
	g.k.MustBeGone("ConfigMap", "first")
}

func TestADeleteBesideACreateOfTheSameInstanceLeavesItsObjects(t *testing.T) {
	eachGated(t, func(_ *testing.T, g gated) {
		g.edit("# more", "lifecycle { create_before_destroy = true }")
		g.Apply()
		uid := g.k.UID("ConfigMap", "first")
		g.Apply("-replace=" + shop)
		g.k.Get("ConfigMap", "first").MustHave(".metadata.uid", uid)

		// Without moved, the delete and the create run side by side, in either order.
		g.edit(`"typekro_instance" "shop"`, `"typekro_instance" "store"`)
		g.Apply().MustSay("1 added, 0 changed, 1 destroyed")
		g.k.Get("ConfigMap", "second")
		g.MustBeQuiet()
	})
}

func TestTwoResourcesCannotBeOneInstance(t *testing.T) {
	t.Parallel()
	g := newGated(t, tfcli.New(t, tfcli.Tofu))
	g.edit("# more", "count = 2")
	g.ApplyFails("DUPLICATE_INSTANCE")
	g.k.MustBeGone("ConfigMap", "first")
}

func TestAnUnknownNameIsAnUpdateAndANewOneAReplacement(t *testing.T) {
	eachGated(t, func(t *testing.T, g gated) {
		g.Apply()
		uid := g.k.UID("ConfigMap", "first")
		g.Write("name.tf", `resource "terraform_data" "name" { input = "shop" }`)
		g.edit(`name        = "shop"`, "name = terraform_data.name.output")
		g.Apply().MustSay("typekro_instance.shop will be updated in-place", "IDENTITY_UNKNOWN")
		g.k.Get("ConfigMap", "first").MustHave(".metadata.uid", uid)

		g.edit(`name        = "shop"`, `name = "store"`)
		g.Apply().MustSay("typekro_instance.shop must be replaced")
		g.k.MustBeGone("ConfigMap", "typekro-gated-shop")
		if g.k.UID("ConfigMap", "first") == uid {
			t.Error("the new instance has the old one's object")
		}
	})
}

func TestADestroyWithoutARefreshPassesARefusedDryRun(t *testing.T) {
	eachGated(t, func(_ *testing.T, g gated) {
		g.Apply()
		g.edit(`name = "second"`, `name = "second", labels = { tier = "not a label value" }`)
		g.PlanFails("WRITE_REFUSED").MustNotSay("-refresh=false")
		g.Destroy("-refresh=false")
		g.k.MustBeGone("ConfigMap", "second")
	})
}

func TestOddValuesComeThroughUnchangedAndQuiet(t *testing.T) {
	eachGated(t, func(_ *testing.T, g gated) {
		g.edit(
			`mode = "string" }`, `mode = "string", big = "integer", part = "float | default=0.1" }`+"\ntypes = true ? null : { a = 1 }",
			`mode = "a"`, `mode = sensitive("a"), big = 9007199254740993`,
			`data = { mode =`, `data = { big = "$${string(schema.spec.big)}", decomposed = "$${'e\\u0301'}", mode =`,
			`status = {`, `status = { big = "$${schema.spec.big}", part = "$${schema.spec.part}",`,
			"# more", "labels = {}",
		)
		g.Apply().MustSay("big = 9007199254740993", "part = 0.1")
		g.k.Get("ConfigMap", "second").MustHave(".data.big", "9007199254740993").MustHave(".data.decomposed", "e\u0301")
		g.MustBeQuiet()
	})
}

func TestReplacingACompositionLeavesItsGraph(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t)
	k := kube.New(t, c)
	e := newWebExample(k.Namespace, policy.KRO)
	w := tfcli.New(t, tfcli.Tofu)
	w.Connect(c.Config())
	w.Config(e.config(t))
	w.Apply()
	const rgd = "ResourceGraphDefinition.kro.run"
	uid := k.UID(rgd, e.name)

	w.Apply("-replace=typekro_composition.web").MustSay("1 added, 0 changed, 1 destroyed")
	k.Get(rgd, e.name).MustHave(".metadata.uid", uid)
	w.Destroy()
	e.mustBeGone(t, k)
}

func TestAnUnknownConnectionPlansOfflineAndDialsNothing(t *testing.T) {
	eachGated(t, func(t *testing.T, g gated) {
		proxy, decoy := faultproxy.New(t, cluster.Shared(t).Config()), faultproxy.Unreachable(t)
		host := tfcli.Quote(proxy.Config().Host)
		g.Setenv("KUBE_HOST", decoy.Config().Host)
		g.Write("provider.tf", replaced(t, tfcli.ProviderBlock(proxy.Config()), host, "terraform_data.cluster.output")+
			`resource "terraform_data" "cluster" { input = `+host+` }`)

		for _, step := range []struct {
			action string
			flags  []string
		}{{"create", nil}, {"update", []string{"-replace=terraform_data.cluster"}}} {
			proxy.Reset()
			plan := g.Plan(step.flags...)
			if plan.Action(shop) != step.action || previewFields(t, plan.Change(shop).After)["second: data.mode"] != "a" {
				t.Fatalf("want %s, with the objects: %s", step.action, plan)
			}
			if requests := append(proxy.Requests(), decoy.Requests()...); len(requests) > 0 {
				t.Fatalf("the plan made requests: %v", requests)
			}
			g.Apply(plan.File)
			g.k.Get("ConfigMap", "second")
		}
	})
}

func TestAnotherClusterIsAnErrorUnlessItIsConfigured(t *testing.T) {
	t.Parallel()
	g := newGated(t, tfcli.New(t, tfcli.Tofu))
	g.Apply()
	other := cluster.New(t, cluster.Options{APIServerOnly: true})
	there := kube.New(t, other)
	there.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + g.k.Namespace + "}}")
	there = there.In(g.k.Namespace)

	g.Write("provider.tf", "")
	g.ConnectAmbient(other.Config())
	g.ApplyFails("OTHER_CLUSTER")
	there.MustBeGone("ConfigMap", "first")

	// Without a refresh, it is the update that has to notice.
	g.Connect(other.Config())
	g.Apply("-refresh=false").MustSay("OTHER_CLUSTER", "0 added, 1 changed")
	there.Get("ConfigMap", "second")

	g.Connect(cluster.Shared(t).Config())
	g.Plan().MustSay("OTHER_CLUSTER", `+ "second" = jsonencode(`)
	g.Destroy().MustSay("OTHER_CLUSTER")
	there.Get("ConfigMap", "second")
	g.k.Get("ConfigMap", "second")
}
