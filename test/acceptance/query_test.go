package acceptance

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

var queriedApp = `
schema = { greeting = "string", ports = "[]integer", tier = "string | default=web", token = "string" }
allow_inline_secrets = true
resources = {
  config = { ` + kroConfigMap("config", `greeting = "$${schema.spec.greeting}"`) + ` }
  login  = { template = { apiVersion = "v1", kind = "Secret", metadata = { name = "login" }, stringData = { token = "$${base64.encode(bytes(schema.spec.token))}" } } }
}`

const (
	queriedToken     = "the-token-in-the-spec"
	queriedArguments = `labels = { team = "a" }
  spec = { greeting = "$${hello} \"you\"", ports = [80, 443], token = "` + queriedToken + `" }`
)

var generatedComposition = regexp.MustCompile(`(?m)^\s*composition\s*=.*\n`)

func TestAQueryGeneratesTheConfigurationOfAnInstance(t *testing.T) {
	onBothTargets(t, func(a *kroApp, _ policy.Target, define func(string, ...string)) {
		t := a.t
		define(queriedApp, kroInstance("shop", queriedArguments))
		a.Apply()
		uid := a.k.UID("ConfigMap", "config")

		w := tfcli.New(t, tfcli.Terraform)
		w.Connect(cluster.Shared(t).Config())
		w.Var("namespace", a.k.Namespace)
		w.Write("main.tfquery.hcl", exampleFile(t, "list-resources/typekro_instance/list-resource.tfquery.hcl"))
		w.Run("query", "-generate-config-out=generated.tf").MustSucceed().MustSay("kro.run/"+a.kind+"/"+a.k.Namespace+"/shop").
			MustHaveWarning(diag.SpecUnrecorded, "spec.token")
		generated := w.Read("generated.tf")
		if strings.Contains(generated, queriedToken) || strings.Contains(generated, "tier") {
			t.Errorf("want only what was given, and is not secret:\n%s", generated)
		}

		// The user adds the composition, and the secret.
		composition, _, _ := strings.Cut(a.Read("main.tf"), `resource "typekro_instance"`)
		w.Write("generated.tf", replaced(t, generatedComposition.ReplaceAllString(generated, ""),
			`"all_0" {`, `"all_0" {`+"\ncomposition = typekro_composition.app", "greeting", `token = "`+queriedToken+"\"\ngreeting"))
		w.Config(composition + "import {\nto = typekro_composition.app\nidentity = { name = \"" + a.name + "\" }\n}")
		w.Apply()
		imported, original := w.Resource("typekro_instance.all_0").Attributes, a.Resource(shop).Attributes
		for _, name := range []string{"id", "spec", "labels", "compiled_artifact_digest"} {
			if diff := cmp.Diff(original[name], imported[name]); diff != "" {
				t.Errorf("%s (-original +imported):\n%s", name, diff)
			}
		}
		a.k.Get("ConfigMap", "config").MustHave(".metadata.uid", uid)
		w.MustBeQuiet()
	})
}

func TestAnImportGeneratesTheSpecOfAnInstanceThatKubectlMade(t *testing.T) {
	a := parallelKROApp(t)
	a.define(queriedApp)
	a.Apply()
	a.applyOutside("byhand", "{greeting: welcome, token: "+queriedToken+"}")
	a.Write("import.tf", a.expand("import {\nto = typekro_instance.byhand\nid = \"kro.run/_KIND_/_NAMESPACE_/byhand\"\n}"))
	a.Run("plan", "-generate-config-out=generated.tf") // it fails until the composition is filled in
	if generated := a.Read("generated.tf"); !strings.Contains(generated, `greeting = "welcome"`) || strings.Contains(generated, "kro.run/owned") || strings.Contains(generated, queriedToken) {
		t.Errorf("want the spec, without the secret and KRO's labels:\n%s", generated)
	}
}
