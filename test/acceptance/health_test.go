package acceptance

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// The test plays the operator of the database.
func TestOnlyTheCurrentStatusOfACustomResourceCounts(t *testing.T) {
	onBothTargets(t, func(a *kroApp, _ policy.Target, define func(string, ...string)) {
		db := a.k.InstallWidget()
		define(`
schema = { size = "string" }
resources = {
  db = {
    failed_when = ["$${db.status.broken == true}"]
    `+customTemplate(db, "db", `size = "$${schema.spec.size}"`)+`
  }
  app = { `+kroConfigMap("app", `host = "$${db.status.endpoint}"`)+` }
}`, kroInstance("shop", `spec = { size = "small" }`))
		a.Setenv("KUBECONFIG", cluster.WriteKubeconfig(a.t, cluster.Shared(a.t).Config()))
		answer := func(size, status string) {
			a.k.AwaitField(db.Kind, "db", ".spec.size", size)
			a.k.SetStatus(db.Kind, "db", status)
		}
		mustHaveHealth := func(want string) {
			a.t.Helper()
			var listed struct{ Items []struct{ Health string } }
			var shown struct {
				Item struct{ Health, Phase string }
			}
			a.Standalone("list", "-n", a.k.Namespace, "-o", "json").MustSucceed().Decode(&listed)
			a.Standalone("status", a.kind+"/shop", "-n", a.k.Namespace, "-o", "json").MustSucceed().Decode(&shown)
			if len(listed.Items) != 1 || listed.Items[0].Health != want || shown.Item.Health != want || shown.Item.Phase != "ready" {
				a.t.Errorf("list gives %+v and status %+v, want the health %s", listed, shown, want)
			}
		}

		applying := a.StartApply()
		answer("small", "{observedGeneration: 1, broken: true}")
		applying.Wait().MustFail("OBJECT_FAILED", "failed_when")
		if got := a.Resource(shop).Attributes["health"]; got != "failed" {
			a.t.Errorf("after a failure the health is %v", got)
		}

		a.k.SetStatus(db.Kind, "db", "{broken: null, endpoint: first}")
		a.Apply()
		a.edit(`"small"`, `"large"`)
		applying = a.StartApply()
		answer("large", "{observedGeneration: 2, endpoint: second}")
		applying.Wait().MustSucceed()
		a.k.Get("ConfigMap", "app").MustHave(".data.host", "second")
		if got := a.Resource(shop).Attributes["health"]; got != "ready" {
			a.t.Errorf("after a success the health is %v", got)
		}

		for status, want := range map[string][2]string{
			"{phase: Updating, broken: null}": {"progressing", "INSTANCE_NOT_READY"},
			"{phase: null, broken: true}":     {"failed", "INSTANCE_FAILED"},
		} {
			a.k.SetStatus(db.Kind, "db", status)
			mustHaveHealth(want[0])
			if plan := a.Plan(); plan.HasChanges() || !plan.Says(want[1]) {
				a.t.Errorf("want no changes, and %s: %s", want[1], plan)
			}
		}
	})
}

func TestAJobWithRerunRunsOnceForEachContent(t *testing.T) {
	a := newDirectApp(t)
	job := func(options string) string {
		return fmt.Sprintf(`migrate: {%s template: {apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {edition: one}}, spec: {
  ttlSecondsAfterFinished: 0, backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: "migrate:1"}]}}}}}
`, options) + configMapEntry("app", `runs: "${string(migrate.status.succeeded)}"`, "after_ready: [migrate]")
	}
	mustRun := func(want bool) {
		t.Helper()
		a.proxy.Reset()
		a.Apply()
		if created := a.written("create"); (len(created) > 0 && created[0] == "migrate") != want {
			t.Fatalf("the apply created %v", created)
		}
	}
	a.instance("shop", job(""))
	a.Plan().MustSay("JOB_RUNS_AGAIN", "rerun")

	a.instance("shop", job("rerun: on-change,"))
	mustRun(true)
	a.k.AwaitGone("Job", "migrate")
	a.MustBeQuiet()

	a.edit("shop.yaml", "runs:", "more: data, runs:")
	mustRun(false)
	a.k.Get("ConfigMap", "app").MustHave(".data.runs", "1")

	a.edit("shop.yaml", "ttlSecondsAfterFinished: 0, ", "")
	mustRun(true)
	uid := a.k.UID("Job", "migrate")

	// The server would take this change in place.
	a.edit("shop.yaml", "edition: one", "edition: two")
	a.Plan().MustSay("Job", "migrate", "rerun")
	mustRun(true)
	if a.k.UID("Job", "migrate") == uid {
		t.Error("the Job was not recreated")
	}

	a.edit("shop.yaml", "migrate:1", cluster.ImageFails)
	a.ApplyFails("OBJECT_FAILED")
	a.k.Delete("Job", "migrate")
	a.k.AwaitGone("Job", "migrate")
	a.ApplyFails("OBJECT_FAILED")
	a.Destroy()
}
