package provider

import (
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/rgd"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
)

// plannedKinds knows which RGD each kind is planned for in one run. The cluster
// cannot tell of a conflict between two RGDs that do not exist yet.
type plannedKinds struct {
	// definitions holds the name of an RGD, by the name of the CRD that KRO makes of it.
	definitions sync.Map
}

// reserve notes the kinds of the RGDs that a deployment writes, and refuses those that another RGD has.
func (k *plannedKinds) reserve(deployment *engine.Deployment) diag.List {
	if deployment == nil {
		return nil
	}
	var problems diag.List
	for _, resource := range deployment.Plan.Resources {
		if resource.Role != artifact.RoleGraph || resource.Operation != artifact.Write {
			continue
		}
		object, _ := resource.Desired.JSON().(map[string]any)
		name, kind := artifact.RefOf(object).Name, artifact.InstanceKind(object)
		if name == "" || kind.Kind == "" {
			continue // not known yet
		}
		if other, _ := k.definitions.LoadOrStore(rgd.CRDName(kind), name); other != name {
			problems.Add(diag.Errorf(diag.KindTaken, "the compositions %q and %q both define the kind %s, and KRO gives a kind to only one", other, name, kind.Kind).
				At(diag.Argument("kind")).Fix("Give one of them another kind, or another group in api_version."))
		}
	}
	return problems
}
