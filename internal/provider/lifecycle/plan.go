package lifecycle

import (
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Wanted is what the configuration describes, as far as that is known.
type Wanted struct {
	Identity Identity
	Objects  preview.Stored
	Details  preview.Details
	// Snapshot holds the content of Objects and Details. While they are unknown, it holds what is known of them.
	Snapshot changes.Snapshot
	// Protected is the argument prevent_deletion.
	Protected []string
	// Digest is that of the artifact plan. It is empty while anything in that is unknown.
	Digest string
	// NoCluster means that there is known to be nothing to write.
	NoCluster bool
}

// Action is what a plan does to a resource.
type Action int

// The actions.
const (
	Keep Action = iota
	Create
	Update
	Replace
)

// Change is a resource's part in a plan.
type Change struct {
	Action Action
	// KeepsRecord means that an update is sure to leave the record as it is.
	KeepsRecord bool
}

// Plan decides what becomes of a resource. prior is nil if there is none, and
// edited says whether any of its other attributes is to change.
func Plan(prior *State, wanted Wanted, edited bool, connection Connection) (Change, diag.List) {
	if prior == nil {
		return Change{Action: Create}, nil
	}
	problems := prior.CheckConnection(connection)
	replaces := wanted.Identity.Differs(prior.Identity())
	if prior.Private.Imported && (replaces || prior.Moves(wanted)) {
		problems.Add(importMismatch(prior))
	}
	if replaces {
		return Change{Action: Replace}, problems
	}
	if wanted.Identity.ID == "" {
		problems.Add(diag.Warningf(diag.IdentityUnknown, "the kind, name, namespace or target is only known at apply, so the plan takes it to be unchanged").
			Fix("If the target turns out to differ, it changes in place. If another does, the apply stops at this resource before it is touched, and the next plan shows the replacement."))
	}
	keepsRecord := connection == Same && wanted.Identity.ID != "" && wanted.Objects != nil &&
		wanted.NoCluster != prior.InCluster() && !prior.Record.Resumable && !prior.Private.Imported && !prior.Moves(wanted)
	if keepsRecord && !edited && prior.Phase != artifact.PhaseIncomplete && wanted.Digest == prior.Private.Digest && maps.Equal(wanted.Objects, prior.Objects) {
		return Change{Action: Keep, KeepsRecord: true}, problems
	}
	return Change{Action: Update, KeepsRecord: keepsRecord}, problems
}

// importMismatch refuses to replace or move a resource that has only just been imported.
func importMismatch(imported *State) diag.Diagnostic {
	what := imported.ID
	if imported.Record.Target != "" {
		what += " on the target " + string(imported.Record.Target)
	}
	return diag.Errorf(diag.ImportMismatch, "what was imported is %s, and the configuration has another kind, name, namespace or target", what).
		Fix("Make the configuration match, or remove the resource from the state and import the right one. Nothing was changed.")
}
