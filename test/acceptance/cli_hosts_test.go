package acceptance

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// configureTofu gives OpenTofu the very files that the CLI reads.
func (s standalone) configureTofu(withInstance bool) {
	config := `
locals {
  web  = merge(yamldecode(file("web.yaml")), { target = "TARGET" })
  shop = { name = "shop", namespace = "NAMESPACE", spec = yamldecode(file("shop.yaml")).spec }
}
resource "typekro_composition" "web" {
  extends  = local.web
  name     = local.web.name
  kind     = local.web.kind
  revision = local.web.revision
  target   = local.web.target
}
output "inspect" { value = provider::typekro::inspect(local.web) }
output "plan" { value = provider::typekro::plan(local.web, local.shop) }
output "compile" { value = provider::typekro::compile(local.web, local.shop) }
output "render" { value = provider::typekro::render(local.web, local.shop) }
output "graph" { value = provider::typekro::graph(local.web) }
`
	if withInstance {
		config += `
resource "typekro_instance" "shop" {
  composition = typekro_composition.web
  name        = local.shop.name
  namespace   = local.shop.namespace
  spec        = local.shop.spec
}`
	}
	s.Config(config, "TARGET", string(s.target), "NAMESPACE", s.k.Namespace)
}

func TestWhatTheCLIDeployedIsImportedUnchangedAndThenLeftAlone(t *testing.T) {
	eachStandalone(t, func(t *testing.T, s standalone) {
		s.exits(0, s.on("deploy")...)
		deployed := s.status()
		objects := func() []string {
			const fields = ".metadata['uid','generation','labels']}{.spec"
			return []string{s.k.Get("Deployment", "shop").Field(fields), s.k.Get("Service", "shop").Field(".metadata.uid}{.spec")}
		}
		before := objects()

		s.configureTofu(true)
		if s.target == policy.KRO {
			s.Import("typekro_composition.web", s.name)
		}
		s.Import(shop, deployed.ID)
		s.Apply()
		if diff := cmp.Diff(before, objects()); diff != "" {
			t.Errorf("the import changed objects:\n%s", diff)
		}
		if got := digestsInState(s.Resource(shop)); got != deployed.Digests {
			t.Errorf("OpenTofu has the digests %+v, and the CLI had %+v", got, deployed.Digests)
		}
		for _, args := range [][]string{
			{"inspect", "-f", "web.yaml", "--target", string(s.target), "-o", "json"}, {"graph", "-f", "web.yaml", "--target", string(s.target)},
			s.on("plan", "-o", "json"), s.on("compile", "-o", "json"), s.on("render"),
		} {
			got := s.exits(0, append(args, "-n", s.k.Namespace)...).Stdout
			if diff := cmp.Diff(strings.TrimSpace(s.Output(args[0]).(string)), strings.TrimSpace(got)); diff != "" {
				t.Errorf("the hosts differ in %s:\n%s", args[0], diff)
			}
		}

		s.exits(0, s.on("diff")...)
		s.exits(1, s.on("deploy", "--set", "replicas=1")...).MustHaveError(diag.ManagedElsewhere, "--force")
		s.exits(1, "delete", s.shop()).MustHaveError(diag.ManagedElsewhere)
		s.k.Get("Deployment", "shop").MustHave(".spec.replicas", "2")

		s.exits(0, s.on("deploy", "--set", "replicas=1", "--force")...)
		s.k.Get("Deployment", "shop").MustHave(".spec.replicas", "1")
		if host := s.status().Host; host != string(policy.Terraform) {
			t.Errorf("after --force the host is %q", host)
		}
		s.Apply()
		s.k.Get("Deployment", "shop").MustHave(".spec.replicas", "2")
	})
}

func TestCLIUsesButDoesNotChangeADefinitionThatTerraformManages(t *testing.T) {
	s := directStandalone(t)
	s.target = policy.KRO
	s.configureTofu(false)
	s.Apply()
	generation := s.k.Get("ResourceGraphDefinition.kro.run", s.name).Field(".metadata.generation")

	s.exits(0, s.on("deploy")...).MustSay("shop is ready")
	s.Write("edit.yaml", `aspects: [{labels: {merge: {tier: gold}}}]`)
	s.exits(1, s.on("deploy", "-f", "edit.yaml")...).MustHaveError(diag.ManagedElsewhere, "--side instance")
	s.exits(0, "delete", s.shop())
	s.exits(1, "delete", "composition/"+s.name).MustHaveError(diag.ManagedElsewhere)
	s.k.Get("ResourceGraphDefinition.kro.run", s.name).MustHave(".metadata.generation", generation)
}
