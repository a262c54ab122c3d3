package acceptance

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestFunctionsGiveDocumentsThatDecodeAndAgreeWithTheResources(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		w.Connect(faultproxy.Unreachable(t).Config(), "dry_run = false")
		w.Var("target", "kro")
		w.Write("documents.tf", exampleFile(t, "compositions/documents.tf"))
		w.Config(exampleFile(t, "compositions/main.tf") + `
output "inspect" { value = provider::typekro::inspect(typekro_composition.store) }
output "plan" { value = provider::typekro::plan(typekro_composition.store, local.shop) }
output "compile" { value = provider::typekro::compile(typekro_composition.store, local.shop) }
output "literal" { value = provider::typekro::literal("a $${B}") }`)
		planned := w.Plan()
		output := func(name string) any { return planned.JSON().OutputChanges[name].After }

		inspection, errInspection := plan.DecodeInspection([]byte(output("inspect").(string)))
		desired, errPlan := plan.DecodePlan([]byte(output("plan").(string)))
		compiled, errCompiled := artifact.DecodePlan([]byte(output("compile").(string)))
		if errInspection != nil || errPlan != nil || errCompiled != nil {
			t.Fatal(errInspection, errPlan, errCompiled)
		}
		instance := planned.Change("typekro_instance.shop").After.(map[string]any)
		const child = "graph-child"
		for name, c := range map[string]struct{ got, want any }{
			"identity": {inspection.Composition, desired.Composition},
			"content":  {instance["semantic_content_digest"], desired.SemanticContent},
			"plan":     {instance["plan_identity_digest"], desired.PlanIdentity},
			"artifact": {instance["compiled_artifact_digest"], compiled.CompiledArtifact},
			"fields":   {output("spec_fields"), []any{"expose", "memory", "regions", "replicas"}},
			"order":    {output("order"), []any{"cacheSettings", "serviceAccountStore", "web", "fronts"}},
			"literal":  {output("literal"), `a ${"${B}"}`},
			"diagram":  {strings.Contains(output("diagram").(string), `n1 -.->|"existence"| n2`), true},
			"roles": {output("roles"), map[string]any{
				"@rgd": "resource-graph-definition", "@instance": "instance", "cacheSettings": child, "serviceAccountStore": child, "web": child, "fronts": child,
			}},
		} {
			if diff := cmp.Diff(c.want, c.got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
	})
}

func TestAFunctionIsUnknownOnlyWhileWhatItCoversIs(t *testing.T) {
	t.Parallel()
	tfcli.Each(t, func(t *testing.T, w *tfcli.Workspace) {
		w.Config(`
resource "terraform_data" "late" { input = "x" }
locals {
  late = terraform_data.late.output
  of = { for when, value in { early = "x", late = local.late } : when => {
    name = "app", kind = "App", schema = { text = "string" }, inputs = { image = { artifact = { outputs = ["ref"] } } }
    resources = { a = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a" }, data = { k = value } } } }
  } }
  known         = { name = "shop", spec = { text = "x" }, artifacts = { image = { ref = "x" } } }
  late_spec     = merge(local.known, { spec = { text = local.late } })
  late_artifact = merge(local.known, { artifacts = { image = { ref = local.late } } })
}
output "inspect" { value = provider::typekro::inspect(local.of.early) }
output "inspect_late" { value = provider::typekro::inspect(local.of.late) }
output "graph" { value = provider::typekro::graph(local.of.early) }
output "graph_late" { value = provider::typekro::graph(local.of.late) }
output "plan" { value = provider::typekro::plan(local.of.early, local.late_artifact) }
output "plan_late" { value = provider::typekro::plan(local.of.early, local.late_spec) }
output "compile" { value = provider::typekro::compile(local.of.early, local.known) }
output "compile_late" { value = provider::typekro::compile(local.of.early, local.late_artifact) }
output "render" { value = provider::typekro::render(local.of.early, local.known) }
output "render_late" { value = provider::typekro::render(local.of.late, local.late_spec) }
output "literal" { value = provider::typekro::literal("x") }
output "literal_late" { value = provider::typekro::literal(local.late) }`)
		planned := w.Plan()
		w.Apply(planned.File)
		for name, change := range planned.JSON().OutputChanges {
			early, late := strings.CutSuffix(name, "_late")
			if unknown := change.AfterUnknown == true; unknown != late || w.Output(name) != w.Output(early) {
				t.Errorf("%s is planned as %v, and comes out as %v", name, change.After, w.Output(name))
			}
		}
	})
}

func TestFunctionsNameTheFaultsOfTheirArguments(t *testing.T) {
	t.Parallel()
	w := tfcli.New(t, tfcli.Tofu)
	w.Config(`
locals {
  app = { name = "app", kind = "App", schema = { image = "string" }, resources = {
    a = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a" }, data = { uid = "$${schema.metadata.uid}" } } }
  } }
}
output "inspect" { value = provider::typekro::inspect(merge(local.app, { resorces = {} })) }
output "graph" { value = provider::typekro::graph(merge(local.app, { status = { x = "$${ghost.spec}" } })) }
output "plan" { value = provider::typekro::plan(local.app, { name = "shop", spec = { imag = "x" } }) }
output "compile" { value = provider::typekro::compile(local.app, { name = "shop", namspace = "x" }) }
output "render" { value = provider::typekro::render(local.app, { name = "shop" }) }`)
	w.PlanFails(`"resources"`, "UNKNOWN_REFERENCE", `"ghost"`, `"image"`, `"namespace"`, "UNSUPPORTED_CAPABILITY", "${schema.metadata.uid}")
}
