package acceptance

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

const kroRival = `
resource "typekro_composition" "rival" {
  name     = "_NAME_-rival"
  kind     = "_KIND_"
  revision = "1"
  target   = "kro"
  resources = { config = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "rival" } } } }
}`

func TestTwoKROCompositionsOfOneKindAreRefusedInThePlan(t *testing.T) {
	a := parallelKROApp(t)
	a.Connect(faultproxy.Unreachable(t).Config(), "dry_run = false")
	a.define(kroGreeter, kroRival)
	a.PlanFails().MustHaveError(diag.KindTaken, a.name+"-rival")

	// KRO names the CRD after the plural, in lower case.
	a.try("-rival\"\n  kind     = \"_KIND_\"", "-rival\"\n  kind = \"AP"+a.kind[2:]+"\"")
	a.PlanFails().MustHaveError(diag.KindTaken)
	a.try(`-rival"`, "-rival\"\n api_version = \"example.com/v1\"")
	a.Plan()
}

// KRO has made no CRD of a definition that it does not accept, and will once it does.
func TestAKindIsTakenByADefinitionThatHasNoCRDYet(t *testing.T) {
	a := parallelKROApp(t)
	rival := a.k.Apply(a.expand(`{apiVersion: kro.run/v1alpha1, kind: ResourceGraphDefinition, metadata: {name: _NAME_-rival}, spec: {
  schema: {apiVersion: v1alpha1, kind: _KIND_}, resources: [{id: missing, template: {apiVersion: example.com/v1, kind: Missing, metadata: {name: a}}}]}}`))
	t.Cleanup(func() { a.k.Delete(rgdKind, rival.GetName()) })

	a.define(kroGreeter)
	a.PlanFails().MustHaveError(diag.KindTaken, rival.GetName())
}
