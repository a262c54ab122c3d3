package acceptance

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestFunctionExamplesAreKnownInAFirstPlan(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		nobody := faultproxy.Unreachable(t)
		w.Connect(nobody.Config())
		for _, name := range []string{"inspect", "plan", "compile", "render", "graph", "literal"} {
			w.Write(name+".tf", exampleFile(t, "functions/"+name+"/function.tf"))
		}
		w.Config(exampleFile(t, "resources/typekro_composition/resource.tf") + `
resource "terraform_data" "image" { input = "nginx:late" }
output "late" {
  value = provider::typekro::render(typekro_composition.web, { name = "late", spec = { image = terraform_data.image.output } })
}`)
		plan := w.Plan()
		for name, output := range plan.JSON().OutputChanges {
			if unknown := output.AfterUnknown == true; unknown != (name == "late") {
				t.Errorf("the output %s is planned as %v", name, output.After)
			}
		}

		w.Apply(plan.File)
		for _, name := range []string{"inspection", "desired_state", "artifact_plan"} {
			if document := w.Output(name).(map[string]any); document["version"] != 1.0 {
				t.Errorf("%s is %v", name, document)
			}
		}
		for name, want := range map[string]string{
			"yaml": "image: nginx:1.27", "late": "image: nginx:late", "diagram": "deployment", "script": "echo ${HOME} ${PORT:-80}",
		} {
			if got := w.Output(name).(string); !strings.Contains(got, want) {
				t.Errorf("want %q in %s:\n%s", want, name, got)
			}
		}
		if requests := nobody.Requests(); len(requests) > 0 {
			t.Errorf("the cluster was called: %v", requests)
		}
	})
}

func TestRenderNamesEveryBadOption(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	w.Config(exampleFile(t, "resources/typekro_composition/resource.tf")+exampleFile(t, "functions/render/function.tf"),
		`side = "bundle"`, `side = "both", allow_plaintext_secrets = "yes", sides = 2`)
	w.PlanFails("INVALID_ARGUMENT", `"bundle" "definition" "instance"`, "allow_plaintext_secrets must", `"sides"`)
}

func TestTheSharedObjectsRenderWithAnEmptyInstance(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		w.Config(exampleFile(t, "resources/typekro_composition/resource.tf")+`
output "yaml" { value = provider::typekro::render(typekro_composition.web, {}, { side = "definition" }) }`, `target   = "direct"`, `target = "kro"`)
		w.Connect(faultproxy.Unreachable(t).Config(), "dry_run = false")
		w.Plan().MustSay("kind: ResourceGraphDefinition")
	})
}
