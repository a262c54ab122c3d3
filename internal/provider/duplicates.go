package provider

import (
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/rgd"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
)

// duplicateCheck finds two resources of one plan that would be the same thing in the
// cluster. A dry run cannot find such a conflict while neither exists.
type duplicateCheck struct {
	// allowRepeatedIDs is for "terraform test", where all the plans of a test file share one session.
	allowRepeatedIDs bool
	// ids holds the id of each resource that has been planned.
	ids sync.Map
	// rgds holds the name of each planned RGD, by the name of the CRD that KRO makes of it.
	rgds sync.Map
}

// reserveID refuses a second resource with the same id. Each would take
// the objects from the other, and the first to be destroyed would delete them.
func (c *duplicateCheck) reserveID(id string) diag.List {
	_, taken := c.ids.LoadOrStore(id, true)
	if !taken || c.allowRepeatedIDs {
		return nil
	}
	return diag.List{diag.Errorf(diag.DuplicateCreate, "another resource of this configuration is %s too", id).
		At(diag.Argument("name")).Fix("Remove one of them, or give it another name.")}
}

// reserveKinds notes the kinds of the RGDs that a deployment writes, and refuses those that another RGD has.
func (c *duplicateCheck) reserveKinds(deployment *engine.Deployment) diag.List {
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
		other, _ := c.rgds.LoadOrStore(rgd.CRDName(kind), name)
		if other != name {
			problems.Add(diag.Errorf(diag.KindTaken, "the compositions %q and %q both define the kind %s, and KRO gives a kind to only one", other, name, kind.Kind).
				At(diag.Argument("kind")).Fix("Give one of them another kind, or another group in api_version."))
		}
	}
	return problems
}
