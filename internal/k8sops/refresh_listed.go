package k8sops

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// listed gives the entries whose objects exist, for a plan to account for. It follows readDrift.
func (r refresh) listed(ctx context.Context, state State, entries []artifact.Entry, known []artifact.Ref) ([]artifact.Listed, error) {
	missing, inState := map[artifact.Key]bool{}, map[artifact.Key]bool{}
	for _, drift := range state.Drift {
		missing[drift.Ref.Key()] = drift.Missing
	}
	for _, ref := range known {
		inState[ref.Key()] = true
	}
	var existing []artifact.Entry
	for _, entry := range entries {
		// A preview names no namespace for a custom kind.
		unplaced := entry.Key()
		unplaced.Namespace = ""
		exists := !missing[entry.Key()]
		// KRO's children have no drift to go by, and a singleton's definition may be kept on purpose.
		if exists && !inState[entry.Key()] && !inState[unplaced] && (entry.Role == artifact.RoleGraphChild || entry.Lifecycle.DefinesSingleton()) {
			var err error
			exists, err = r.executor.gate(state.Owner, nil).WouldDelete(ctx, entry)
			if err != nil {
				return nil, err
			}
		}
		if exists {
			existing = append(existing, entry)
		}
	}
	return listedOf(existing), nil
}

// listedOf leaves out the entries that no preview shows.
func listedOf(entries []artifact.Entry) []artifact.Listed {
	var listed []artifact.Listed
	for _, entry := range entries {
		if !entry.IsSingleton() && entry.Role.IsPreviewed() {
			listed = append(listed, artifact.Listed{Ref: entry.Ref, Node: entry.Node, Deletion: entry.Lifecycle.Deletion, Leftover: entry.Leftover})
		}
	}
	return listed
}

// withoutLeftovers drops the drift of objects that are only waiting to be deleted. It is not that of their nodes.
func withoutLeftovers(drift []artifact.Drift, entries []artifact.Entry) []artifact.Drift {
	leftover := map[artifact.Key]bool{}
	for _, entry := range entries {
		leftover[entry.Key()] = entry.Leftover
	}
	return slices.DeleteFunc(drift, func(d artifact.Drift) bool { return leftover[d.Ref.Key()] })
}
