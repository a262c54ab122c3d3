package lifecycle

import (
	"cmp"
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Outcome is how an apply ended.
type Outcome struct {
	// Phase is incomplete if it failed.
	Phase artifact.Phase
	// Cluster identifies the cluster that the resource's objects are in, and Token is
	// their ownership token. Token is empty if the apply left nothing.
	Cluster, Token string
	// Location is how that cluster was reached.
	Location Location
	// Done lists the nodes that were written.
	Done []string
	// Restored means that the apply failed, and undid all but what Done lists.
	Restored bool
	// Refused means that the API server refused an object.
	Refused bool
}

// Created returns the state after a create, or nil if there is nothing to
// remember. kept is the state whose objects the delete before it has kept, or nil.
//
// Terraform taints a failed create that has state, and retries it as a
// replacement. The state is saved all the same, so that a destroy cleans up,
// and Resumable tells the replacement to keep the objects.
func Created(kept *State, wanted Wanted, outcome Outcome) *State {
	if kept == nil && outcome.Phase == artifact.PhaseIncomplete && outcome.Token == "" {
		if !outcome.Refused {
			return nil
		}
		// A state is saved so that the plan before a destroy knows of the failure, and lets its dry run's error pass.
		kept = &State{ID: wanted.Identity.ID, Record: Record{Version: RecordVersion, Form: wanted.Identity.Form}}
	}
	if kept == nil {
		kept = &State{}
	}
	created := Updated(kept, wanted, outcome)
	created.Record.Resumable = outcome.Phase == artifact.PhaseIncomplete
	return created
}

// Updated returns the state after an update. A failed one saves only what it has done.
func Updated(prior *State, wanted Wanted, outcome Outcome) *State {
	record := Record{Version: RecordVersion, Token: outcome.Token, Cluster: outcome.Cluster, Form: wanted.Identity.Form}
	connection := LastConnection{}.At(outcome.Location)
	if outcome.Phase != artifact.PhaseIncomplete {
		return &State{
			ID: wanted.Identity.ID, Phase: outcome.Phase, Objects: wanted.Objects, Details: wanted.Details,
			Record: record, Private: Private{Digest: wanted.Digest, LastConnection: connection},
		}
	}
	failed := *prior
	failed.Phase, failed.Private.Successor = artifact.PhaseIncomplete, nil
	if outcome.Token == "" {
		return &failed
	}
	if outcome.Cluster != prior.Record.Cluster {
		failed.Objects = nil
	}
	failed.Private.LastConnection = connection
	if len(failed.Objects) == 0 {
		failed.Details = wanted.Details
	}
	// The next plan has to show an unfinished move again.
	record.Resumable, record.Target = prior.Record.Resumable, cmp.Or(prior.Record.Target, record.Target)
	failed.ID, failed.Record, failed.Objects = wanted.Identity.ID, record, withDone(failed.Objects, outcome.Done, wanted.Objects)
	if outcome.Restored && maps.Equal(failed.Objects, prior.Objects) {
		failed.Phase = prior.Phase // so the earlier configuration plans nothing
	} else {
		failed.Details = failed.Details.WithEntriesOf(wanted.Details) // prevent_deletion has to cover what was created
	}
	return &failed
}

// withDone returns the prior preview with the nodes that an apply has done taken from wanted.
func withDone(prior preview.Stored, done []string, wanted preview.Stored) preview.Stored {
	objects := preview.Stored{}
	maps.Copy(objects, prior)
	for _, node := range done {
		if object, ok := wanted[node]; ok {
			objects[node] = object
		}
	}
	return objects
}

// KeepsObjectsForSuccessor reports whether a delete keeps the objects for the create that
// follows it. It does for the retry of a failed create, and for any
// replacement of a composition, as its instances are not replaced with it.
func (s *State) KeepsObjectsForSuccessor() (bool, diag.List) {
	successor := s.Private.Successor
	if successor == nil || !s.isResumedBy(*successor) {
		return false, nil
	}
	if successor.ID != "" {
		// The provider is not called again if the run is interrupted before the create.
		return true, diag.List{diag.Warningf(diag.KeptForReplacement, "the objects of %s are kept for the create that replaces it", s.Owner()).
			Fix("If that create ran, there is nothing to do. If the run stopped before it, the objects are in no state: "+
				"apply again to resume them, or import the id %s and destroy it to delete them.", s.ID)}
	}
	return true, diag.List{diag.Warningf(diag.IdentityUnknown, "the objects of %s are kept for its replacement, whose identity the plan did not know", s.Owner()).
		Fix("If the replacement is not %s too, they stay in the cluster. Import that id and destroy it to remove them.", s.ID)}
}

func (s *State) isResumedBy(successor Identity) bool {
	return !successor.Differs(s.Identity()) && (s.Record.Resumable || s.Owner().IsDefinition())
}
