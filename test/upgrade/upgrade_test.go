//go:build upgrade

// Package upgrade deploys with the last release, built from git history, and
// carries on with the code of this checkout. It compiles a second provider, so
// it is not part of make test: run it with make upgrade-check.
package upgrade

import (
	"encoding/base64"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestTheProviderCarriesOnFromTheRelease(t *testing.T) {
	for _, cli := range []toolchain.Tool{tfcli.Tofu, tfcli.Terraform} {
		t.Run(string(cli), func(t *testing.T) { onEachTarget(t, cli, upgradeProvider) })
	}
}

func upgradeProvider(d *deployment) {
	d.copyFixtures("app.tf", "app.yaml", "direct.yaml", "worker.hcl", "access.yaml")
	d.Apply()
	d.MustBeQuiet()
	released := d.snapshot()

	d.upgrade()
	d.MustBeQuiet()
	d.Apply()
	d.mustStillHave(released)

	d.t.Log("an update that concerns no Pod restarts none, and the pinned secret wins over a new value")
	d.Var("spec", `{ greeting = "welcome" }`)
	d.Var("password", "second")
	d.Apply()
	d.mustHaveGreeting("welcome", "first")
	d.mustStillHave(released)
	d.MustBeQuiet()

	d.t.Log("an update changes the image, rotates the secret and prunes a page")
	d.Var("spec", `{ greeting = "welcome", image = "nginx:1.28", pages = ["home"] }`)
	d.Var("password_version", "2")
	d.Apply()
	d.mustBeUpdated(released)
	d.MustBeQuiet()

	d.t.Log("what the instances share stays while one that the release deployed needs it")
	d.Destroy("-target=typekro_instance.shop")
	d.mustStillHave(released.without("shop"))

	d.Destroy()
	d.mustHaveOnlyRetained(released)
}

func TestAnUnknownValueMayTurnOutAsTheReleaseAppliedIt(t *testing.T) {
	onEachTarget(t, tfcli.Tofu, func(d *deployment) {
		d.copyFixtures("unknown.tf")
		d.Apply()
		d.upgrade()
		d.Apply("-replace=terraform_data.size")
		d.MustBeQuiet()
		d.Destroy()
	})
}

func TestTheCLICarriesOnFromTheRelease(t *testing.T) {
	onEachTarget(t, tfcli.Tofu, func(d *deployment) {
		d.copyFixtures("app.yaml", "direct.yaml")
		run := func(command, instance string, flags ...string) {
			d.t.Helper()
			args := []string{command, "-f", "app.yaml", "--target", string(d.target), "--name", instance, "-n", d.kube.Namespace, "--secret-env", "password=PASSWORD"}
			if d.target == policy.Direct {
				args = append(args, "-f", "direct.yaml")
			}
			d.Standalone(append(args, flags...)...).MustSucceed()
		}
		d.Setenv("PASSWORD", "first")
		run("deploy", "shop")
		run("deploy", "blog")
		run("diff", "shop")
		released := d.snapshot()

		d.upgrade()
		run("diff", "shop") // exit code 0 means that nothing would change
		run("deploy", "shop")
		d.mustStillHave(released)

		d.Setenv("PASSWORD", "second")
		run("deploy", "shop", "--set", "greeting=welcome")
		d.mustHaveGreeting("welcome", "first")
		d.mustStillHave(released)

		d.Write("shop.yaml", d.expand("{apiVersion: kro.run/v1alpha1, kind: App_SUFFIX_, metadata: {name: shop}, spec: {greeting: welcome, image: 'nginx:1.28', pages: [home]}}"))
		run("deploy", "shop", "-i", "shop.yaml", "--secret-version", "password=2")
		d.mustBeUpdated(released)

		d.Standalone("delete", d.expand("app_SUFFIX_/shop"), "-n", d.kube.Namespace).MustSucceed()
		d.mustStillHave(released.without("shop"))
		d.Standalone("delete", d.expand("app_SUFFIX_/blog"), "-n", d.kube.Namespace).MustSucceed()
		d.Standalone("delete", d.expand("composition/app_SUFFIX_")).MustSucceed()
		d.mustHaveOnlyRetained(released)
	})
}

func TestACreateThatFailedUnderTheReleaseIsRetriedOrDestroyed(t *testing.T) {
	onEachTarget(t, tfcli.Tofu, func(d *deployment) {
		const retried, abandoned = `typekro_instance.migration["retried"]`, `typekro_instance.migration["abandoned"]`
		d.copyFixtures("migration.tf")
		d.Var("attempt", "1")
		d.Var("image", cluster.ImageFails)
		d.ApplyFails(string(diag.ObjectFailed))
		uid := d.kube.UID("PersistentVolumeClaim", "retried")
		d.kube.Get("PersistentVolumeClaim", "abandoned")

		d.upgrade()
		d.Var("attempt", "2")
		d.Var("image", "migrate")
		d.Destroy("-target=" + abandoned)
		d.kube.MustBeGone("PersistentVolumeClaim", "abandoned")

		d.Apply("-target=" + retried)
		d.kube.Get("PersistentVolumeClaim", "retried").MustHave(".metadata.uid", uid)
		d.kube.Get("Job", "retried-2").MustHave(".status.succeeded", "1")
		d.kube.AwaitGone("Job", "retried-1")

		d.Destroy()
		d.mustHaveOnlyRetained(nil)
	})
}

func (d *deployment) mustHaveGreeting(greeting, password string) {
	d.t.Helper()
	d.kube.Get("ConfigMap", "shop").MustHave(".data.greeting", greeting)
	d.kube.Get("Secret", "shop").MustHave(".data.password", base64.StdEncoding.EncodeToString([]byte(password)))
}

// mustBeUpdated requires the last update of the instance shop, done in place and to that instance alone.
func (d *deployment) mustBeUpdated(released snapshot) {
	d.t.Helper()
	d.mustHaveGreeting("welcome", "second")
	d.kube.Get("Deployment", "shop").
		MustHave(".spec.template.spec.containers[0].image", "nginx:1.28").
		MustHave(".metadata.uid", released[objectKey{"Deployment", d.kube.Namespace, "shop"}].UID)
	d.kube.AwaitGone("ConfigMap", "shop-about")
	d.mustStillHave(released.without("shop"))
}
