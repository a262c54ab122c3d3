package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestTheFirstOfEverChangingPasswordsIsKept(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		a, runs := newSecretsApp(t, tfcli.Terraform, target, k), 0
		next := func() *secretsApp {
			runs++
			a.Var("password", fmt.Sprintf("generated-%d", runs))
			return a
		}
		a.tryWith("", `key = "$${ {'a': 'b'}[inputs.password] }"`)
		next().ApplyFails("EXPRESSION_FAILED")
		a.try()
		next().Apply().MustSay("RESUMED")
		a.mustHold("app", "generated-1")
		next().MustBeQuiet()

		a.edit(`user = "app"`, `user = "web"`)
		next().Apply()
		a.mustHold("web", "generated-1")

		// On kro the repair is that of the instance, whose children go with it.
		if target == policy.KRO {
			k.Delete(a.kind, "shop")
			k.AwaitGone(a.kind, "shop")
		} else {
			k.Delete("Secret", "login")
		}
		next().Apply()
		a.mustHold("web", "generated-1")

		k.Delete("Secret", a.pinName())
		next().ApplyFails().MustHaveWarning(diag.PinnedSecret).MustHaveError(diag.PinnedSecret, `"password"`)
		k.MustBeGone("Secret", a.pinName())
		k.Get("Secret", "login").MustHave(".data.password", inBase64("generated-1"))
		next().Destroy()
		k.MustBeGone("Secret", "login")
	})
}

const stringDataConfig = `
resource "typekro_composition" "web" {
  name     = "NAME"
  kind     = "KIND"
  revision = "1"
  target   = "TARGET"

  allow_inline_secrets = true
  schema               = { pass = "string | default=p" }
  resources = {
    creds = {
      template = { apiVersion = "v1", kind = "Secret", metadata = { name = "creds" }, stringData = { user = "u", pass = "$${schema.spec.pass}" } }
    }
  }
}
resource "typekro_instance" "shop" {
  composition = typekro_composition.web
  name        = "shop"
  namespace   = "SPACE"
}`

func TestStringDataIsQuietRepairedAndWithdrawn(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		w, e := tfcli.New(t, tfcli.Tofu), newWebExample(k.Namespace, target)
		w.Connect(cluster.Shared(t).Config())
		text := replaced(t, stringDataConfig, "NAME", e.name, "KIND", e.kind, "TARGET", string(target), "SPACE", k.Namespace)
		w.Config(text)
		w.Apply()
		w.MustBeQuiet()

		k.Patch("Secret", "creds", fmt.Sprintf("data: {pass: %s, theirs: %s}", inBase64("tampered"), inBase64("kept")))
		if target == policy.Direct { // on kro the controller repairs a child
			w.Apply().MustSay(`pass = "<sensitive> (changed in the cluster)" -> "<sensitive>"`).MustNotSay("tampered", inBase64("tampered"))
		}
		k.AwaitField("Secret", "creds", ".data.pass", inBase64("p"))

		w.Config(text, `user = "u", `, "")
		w.Apply()
		k.Get("Secret", "creds").MustHave(".data.user", "").MustHave(".data.pass", inBase64("p")).MustHave(".data.theirs", inBase64("kept"))
		w.MustBeQuiet()
	})
}

func TestASecretFromSpecOrALiteralIsRefusedAndNotQuoted(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		w.Connect(faultproxy.Unreachable(t).Config())
		w.Config(stringDataConfig, "NAME", "web", "KIND", "Web", "TARGET", "direct", "SPACE", "default",
			"allow_inline_secrets = true", "", `"u"`, `"`+firstCanary+`"`)
		w.PlanFails("INLINE_SECRET", "secrets_wo", "creds").MustNotSay(firstCanary)
	})
}

const renderedSecrets = `
locals {
  web = {
    name = "web", kind = "Web", revision = "1", target = "TARGET"
    inputs = { password = { sensitive = true }, token = { sensitive = true } }
    resources = {
      login = { template = { apiVersion = "v1", kind = "Secret", metadata = { name = "login" }, stringData = { both = "$${inputs.password}+$${inputs.token}" } } }
    }
  }
  shop  = { name = "shop", secrets_wo = { password = "first-value", token = "second-value" } }
  plain = { allow_plaintext_secrets = true }
}
`

func TestRenderWritesSecretsOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	w.Config(renderedSecrets+`
output "direct"    { value = provider::typekro::render(local.web, local.shop, local.plain) }
output "kro"       { value = provider::typekro::render(merge(local.web, { target = "kro" }), local.shop) }
output "kro_plain" { value = provider::typekro::render(merge(local.web, { target = "kro" }), local.shop, local.plain) }`, "TARGET", "direct")
	w.Apply()
	for output, want := range map[string]string{"direct": "both: first-value+second-value", "kro": "typekroSecrets", "kro_plain": "token: second-value"} {
		if text := fmt.Sprint(w.Output(output)); !strings.Contains(text, want) || strings.Contains(text, "first-value") == (output == "kro") {
			t.Errorf("the output %s is:\n%s", output, text)
		}
	}

	w.Config(renderedSecrets+`
output "refused" { value = provider::typekro::render(local.web, local.shop) }
output "unbound" { value = provider::typekro::render(local.web, { name = "shop" }, local.plain) }`, "TARGET", "direct")
	w.PlanFails().MustHaveError(diag.UnboundInput, `"password", "token"`, "allow_plaintext_secrets").
		MustHaveError(diag.UnboundInput, `"password", "token"`, "secrets_wo").MustNotSay("first-value")
}
