package provider

import (
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/engine/files"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// desired is what a resource's configuration asks for.
type desired struct {
	identity lifecycle.Identity
	// composition is the name of the composition, if that is known.
	composition string
	// deployment is nil while too little is known.
	deployment *engine.Deployment
	// noCluster means that there is known to be nothing to write.
	noCluster bool
	// computed holds the computed attributes that follow from the configuration.
	computed tfvalue.Attributes
	// computedOnUpdate holds those that are saved with an update, but do not cause one.
	computedOnUpdate tfvalue.Attributes
	// appliedFiles are the files that the composition had when it was last applied.
	appliedFiles files.Digests
	// knowsStatus means that a plan may fill in status fields that read objects.
	knowsStatus bool
	// unknownNodes lists the nodes that only the apply decides on. A plan that is not empty shows them as unknown.
	unknownNodes []string
	// protected is the argument prevent_deletion.
	protected []string
	// entries holds the nodes of each entry, as protected may name entries.
	entries map[string][]string
	// policiesUnknown means that an option of the apply policy is not known yet.
	policiesUnknown bool
}

// wanted returns the part that package lifecycle decides by.
func (d desired) wanted() lifecycle.Wanted {
	wanted := lifecycle.Wanted{
		Identity: d.identity, NoCluster: d.noCluster, Protected: d.protected,
		Details: preview.UnknownDetails(), Snapshot: changes.Snapshot{AllUnknown: true, ComputedUnknown: true},
	}
	if d.deployment == nil {
		return wanted
	}
	plan := d.deployment.Plan
	wanted.Digest, wanted.Objects = plan.CompiledArtifact, d.deployment.Preview.Stored()
	wanted.Snapshot = d.deployment.Preview.Snapshot(plan, wanted.Objects)
	wanted.Snapshot.Entries, wanted.Snapshot.PoliciesUnknown, wanted.Snapshot.Target = d.entries, d.policiesUnknown, d.identity.Target
	wanted.Details = preview.DetailsOf(wanted.Snapshot, plan.Known())
	return wanted
}
