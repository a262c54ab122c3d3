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

func TestAnApplyLeavesWhatItsPlanDidNotName(t *testing.T) {
	a := newDirectApp(t)
	a.k.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: flags}, data: {disk: 'yes', name: one}}")
	a.instance("shop", "flags: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: flags}}}\n"+
		pvcEntry("data", "data", `include_when: ["${flags.data.disk == 'yes'}"]`)+pvcEntry("named", "${flags.data.name}")+
		configMapEntry("settings", "mode: a")+configMapEntry("adopted", "", "lifecycle: {creation: adopt}"),
		`apply_overrides = { settings = { immutable_field_policy = "recreate" } }`)
	a.Apply()
	unchanged := a.remember(pvcKind+"/data", pvcKind+"/one", "ConfigMap/settings")

	// Live data drops one PVC and renames the other, after the plan of an unrelated edit.
	a.edit("shop.yaml", "mode: a", "mode: b")
	plan := a.Plan()
	a.mustEqual("warnings", []string(nil), plan.Warnings())
	a.k.Patch("ConfigMap", "flags", "data: {disk: 'no', name: two}")
	mustWarnOnce(t, a.Apply(plan.File), diag.NotInPlan, a.k.Namespace+"/data", a.k.Namespace+"/one")
	unchanged()

	a.edit("shop.tf", "apply_overrides", `prevent_deletion = ["data"]`+"\napply_overrides")
	a.PlanFails("DELETION_PREVENTED", a.k.Namespace+"/data")
	a.edit("shop.tf", `["data"]`, "[]")
	plan = a.Plan()
	mustWarnOnce(t, plan.Result, diag.DestructivePlan, a.k.Namespace+"/data", a.k.Namespace+"/one")
	a.Apply(plan.File)
	a.k.AwaitGone(pvcKind, "data")
	a.k.AwaitGone(pvcKind, "one")
	a.MustBeQuiet()

	// After the plan of an update, the object becomes immutable. Then another is swapped for an unmanaged one.
	unchanged = a.remember("ConfigMap/settings")
	a.edit("shop.yaml", "mode: b", "mode: c")
	plan = a.Plan()
	a.k.Patch("ConfigMap", "settings", "immutable: true")
	a.StartApply(plan.File).Wait().MustFail("IMMUTABLE_FIELD")
	unchanged()
	a.Apply().MustSay("DESTRUCTIVE_PLAN", a.k.Namespace+"/settings")

	a.edit("shop.yaml", "mode: c", "mode: d")
	plan = a.Plan()
	a.k.Delete("ConfigMap", "adopted")
	a.k.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: adopted}}")
	a.StartApply(plan.File).Wait().MustFail("NOT_IN_PLAN")
	a.k.Get("ConfigMap", "adopted").MustHave(".metadata.labels", "")
	a.Apply().MustSay("OBJECT_ADOPTED")
}

func TestAnOlderStateDeletesNothingThatItsPlanDidNotName(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		a := newReviewedApp(t, tfcli.Tofu, target, k,
			pvcEntry("disks", "${disk}", `for_each: [{disk: "${schema.spec.disks}"}]`)+configMapEntry("settings", `mode: "${schema.spec.mode}"`),
			`schema = { disks = "[]string", mode = "string" }`, `spec = { disks = ["older"], mode = "a" }`)
		a.Apply()
		state, config := a.Read(tfcli.StateFile), a.Read("main.tf")
		a.edit("main.tf", `["older"]`, `["older", "newer"]`)
		a.Apply()
		uid := k.UID(pvcKind, "newer")

		a.Write(tfcli.StateFile, state)
		a.Write("main.tf", replaced(t, config, `"a"`, `"b"`))
		a.StartApply("-destroy", "-refresh=false", "-target="+shop).Wait().MustFail("NOT_IN_PLAN", a.named(pvcKind, "newer"))
		// KRO cannot be told to leave a child, so there the apply stops.
		unrefreshed := a.StartApply("-refresh=false").Wait().MustSay("NOT_IN_PLAN", a.named(pvcKind, "newer"))
		if (unrefreshed.Code == 0) != (target == policy.Direct) {
			t.Error(unrefreshed)
		}
		k.Get(pvcKind, "newer").MustHave(".metadata.uid", uid).MustHave(".metadata.deletionTimestamp", "")

		plan := a.Plan()
		mustWarnOnce(t, plan.Result, diag.DestructivePlan, a.named(pvcKind, "newer"))
		a.Apply(plan.File)
		k.AwaitGone(pvcKind, "newer")
		a.MustBeQuiet()
		a.Destroy()
	})
}

func TestAnImmutableChangeToAChildOfKROFailsThePlan(t *testing.T) {
	t.Parallel()
	k := kube.New(t, cluster.Shared(t))
	a := newReviewedApp(t, tfcli.Tofu, policy.KRO, k, jobEntry("migrate", "${schema.spec.image}"), `schema = { image = "string" }`, `spec = { image = "one" }`)
	a.Apply()

	a.edit("main.tf", `"one"`, `"two"`)
	a.PlanFails("IMMUTABLE_FIELD", a.named("Job", "migrate"))
	a.edit("main.tf", `"two"`, `"one"`)
	a.edit("app.yaml", "backoffLimit: 0", "backoffLimit: 1")
	a.Plan()
	a.edit("app.yaml", "restartPolicy: Never", "restartPolicy: OnFailure")
	a.Connect(cluster.Shared(t).Config(), "dry_run = false")
	a.PlanFails("IMMUTABLE_FIELD", "spec.template")
	a.Destroy("-refresh=false")
}

func TestAnInventoryThatWouldNotFitIsRefusedBeforeAnyWrite(t *testing.T) {
	a := newDirectApp(t)
	var data []byte
	for key := range 500 {
		data = fmt.Appendf(data, "k%d: '${page}-%[1]d', ", key)
	}
	var pages []byte
	for page := range 300 {
		pages = fmt.Appendf(pages, "p%d, ", page)
	}
	a.Write("app.yaml", fmt.Sprintf(`{name: app, kind: App, revision: "1", resources: {pages: {for_each: [{page: "${schema.spec.pages}"}], `+
		`template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${page}"}, data: {%s}}}}, schema: {pages: "[]string"}}`, data))
	a.Standalone("deploy", "-f", "app.yaml", "--name", "shop", "-n", a.k.Namespace, "--set", "pages=["+string(pages)+"]",
		"--kubeconfig", cluster.WriteKubeconfig(t, a.proxy.Config())).MustFail("LIMIT_EXCEEDED", "inventory")
	a.mustEqual("writes", 0, len(a.proxy.Requests(faultproxy.Writes)))
}
