package acceptance

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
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

func TestACompositionThatLostItsKindCanBeDestroyedOrChanged(t *testing.T) {
	t.Parallel()
	for name, wayOut := range map[string]func(loser *kroApp){
		"destroy": func(loser *kroApp) {
			loser.Destroy()
			loser.k.MustBeGone(rgdKind, loser.name)
		},
		"another kind": func(loser *kroApp) {
			loser.kind = cluster.Unique("App")
			loser.try()
			loser.Apply()
			loser.k.Get(rgdKind, loser.name).MustHave(".spec.schema.kind", loser.kind).MustHave(".status.state", "Active")
		},
	} {
		t.Run(name, func(t *testing.T) {
			loser := parallelKROApp(t)
			loser.define(kroGreeter + "\ngenerated_crd = \"delete-when-unused\"")
			winner := newKROApp(t, cluster.Shared(t))
			winner.kind = loser.kind
			winner.define(kroGreeter, kroInstance("shop", `spec = { greeting = "before" }`))

			// The winner is applied after the loser's last check, and before its write.
			reached, applied := make(chan struct{}), make(chan struct{})
			loser.proxy.Inject(faultproxy.Rule{
				Match: faultproxy.All(faultproxy.Writes, faultproxy.Resource("resourcegraphdefinitions")), Times: 1,
				Fault: faultproxy.Before(func() {
					close(reached)
					select {
					case <-applied:
					case <-t.Context().Done():
					}
				}),
			})
			losing := loser.StartApply()
			select {
			case <-reached:
			case <-losing.Done():
				t.Fatalf("the apply wrote no definition: %s", losing.Wait())
			}
			winner.Apply()
			close(applied)
			losing.Wait().MustFail().MustHaveError(diag.KindTaken)
			winnerSurvives := watchOver(t, winner.k, winner.k.Get(crdKind, winner.crdName()), winner.k.Get(winner.kind, "shop"))

			wayOut(loser)
			winnerSurvives()
			winner.k.Patch(winner.kind, "shop", "spec: {greeting: after}")
			winner.k.AwaitField("ConfigMap", "shop", ".data.greeting", "after")
		})
	}
}
