package acceptance

import (
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// releasedApp fails at a Job that comes after all its updates.
var releasedApp = `
schema = { version = "string" }
inputs = { password = { sensitive = true } }
resources = {
  config = { ` + kroConfigMap("config", `version = "$${schema.spec.version}"`) + ` }
  login  = { template = { apiVersion = "v1", kind = "Secret", metadata = { name = "login" }, stringData = { password = "$${inputs.password}" } } }
  server = { ` + kroDeployment("server", "server:$${schema.spec.version}") + ` }
  check = {
    include_when = ["$${schema.spec.version == '2'}"]
    after_ready  = ["config", "login", "server"]
    ` + kroJob("check", cluster.ImageFails) + `
  }
}
status = { image = "$${server.spec.template.spec.containers[0].image}" }`

func TestRestorePutsBackWhatAFailedUpdateChanged(t *testing.T) {
	onBothTargets(t, func(a *kroApp, _ policy.Target, define func(string, ...string)) {
		t := a.t
		define(releasedApp, kroInstance("shop", `on_failure = "restore"
  spec = { version = "1" }
  secret_versions = { password = "1" }
  secrets_wo = { password = var.password }`), `variable "password" { ephemeral = true }`)
		const oldPassword, newPassword = "the-old-password", "the-new-password"
		a.Var("password", oldPassword)
		a.Apply()
		uid := a.k.UID("Deployment", "server")

		a.Var("password", newPassword)
		a.try(`version = "1" }`, `version = "2" }`, `password = "1"`, `password = "2"`)
		failure := a.ApplyFails().MustHaveError(diag.ObjectFailed, "check").MustHaveWarning(diag.Restored)
		if failure.Reports(diag.SeverityWarning, diag.NotRestored) {
			t.Errorf("want all of it restored: %s", failure)
		}
		a.k.Get("ConfigMap", "config").MustHave(".data.version", "1")
		a.k.Get("Secret", "login").MustHave(".data.password", inBase64(oldPassword))
		a.k.Get("Deployment", "server").MustHave(mainContainer+".image", "server:1").MustHave(".metadata.uid", uid).MustHave(".status.updatedReplicas", "1")
		a.k.AwaitGone("Job", "check")
		if state := a.Resource(shop).Attributes; a.status()["image"] != "server:1" || state["phase"] != "ready" || state["health"] != "ready" {
			t.Errorf("the state is %v", state)
		}

		plan := a.Plan()
		if changed := changedFields(t, plan, shop); !slices.ContainsFunc(changed, func(field string) bool { return strings.Contains(field, "image") }) {
			t.Errorf("want the edit planned again, got %q", changed)
		}
		stored := strings.Join([]string{failure.String(), plan.Contents(), a.Read(tfcli.StateFile), a.k.Get("ConfigMap", "typekro-"+strings.ToLower(a.kind)+"-shop").Field(".data")}, "\n")
		for _, password := range []string{oldPassword, newPassword} {
			if strings.Contains(stored, password) || strings.Contains(stored, inBase64(password)) {
				t.Errorf("%s has leaked", password)
			}
		}
		a.try()
		a.MustBeQuiet()
	})
}

func TestCLIRestores(t *testing.T) {
	s := directStandalone(t)
	s.exits(0, s.on("deploy")...)
	image := s.k.Get("Deployment", "shop").Field(mainContainer + ".image")
	s.Write("check.yaml", "resources:\n  "+strings.Replace(jobEntry("check", cluster.ImageFails), "{template:", "{after: [deployment], template:", 1))
	s.exits(1, s.on("deploy", "-f", "check.yaml", "--restore", "--set", "image=web:2")...).MustHaveWarning(diag.Restored, "Deployment")
	s.k.Get("Deployment", "shop").MustHave(mainContainer+".image", image)
}
