package lifecycle

import (
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Observation is what the cluster has of a resource.
type Observation struct {
	Found bool
	// Token and Digest are those of the last apply that began, whoever ran it.
	Token, Digest string
	// Finished means that this apply came to its end.
	Finished bool
	Drift    []artifact.Drift
	// Listed holds the objects of the inventory that exist.
	Listed []artifact.Listed
}

// Refreshed returns the state after a read, or nil if the resource is gone. A
// read never clears the phase incomplete, or Resumable.
func Refreshed(prior *State, seen Observation) (*State, diag.List) {
	switch {
	case !seen.Found:
		return prior.withoutRGD(), nil
	case differ(seen.Token, prior.Record.Token):
		return nil, diag.List{diag.Warningf(diag.Superseded, "%s has been created again since this resource made it", prior.Owner()).
			Fix("This resource counts as gone, and deletes nothing. If it is still in the configuration, an apply takes the objects back.")}
	}
	refreshed := *prior
	objects, shown := withDrift(prior.Objects, seen.Drift)
	refreshed.Objects, refreshed.Details = objects.WithInventory(seen.Listed, prior.Owner().Namespace), prior.Details.WithInventory(seen.Listed)
	// A killed update saves no state, so only the cluster can tell of it.
	if !shown || !seen.Finished || differ(seen.Digest, prior.Private.Digest) {
		refreshed.Phase = artifact.PhaseIncomplete
	}
	return &refreshed, nil
}

// OnAnotherCluster returns the state after a read on another cluster, which has none
// of the objects. The resource is kept, so that a plan shows them being created, and so
// that Delete can warn: Terraform drops the warnings of the read before a destroy.
func (s *State) OnAnotherCluster() *State {
	absent := *s
	absent.Objects = preview.Stored{}
	return &absent
}

// withDrift writes the drift into the preview, and reports whether the preview has an entry for all of it.
func withDrift(objects preview.Stored, drift []artifact.Drift) (preview.Stored, bool) {
	byNode := map[string][]artifact.Drift{}
	for _, d := range drift {
		byNode[d.Node] = append(byNode[d.Node], d)
	}
	drifted, shown := maps.Clone(objects), true
	for node, drift := range byNode {
		stored, ok := objects[node]
		if !ok {
			shown = false
		} else if stored.JSON != "" {
			drifted[node] = preview.Text{}
			if text, exists := preview.Drifted(stored.JSON, drift); exists {
				drifted[node] = preview.Text{JSON: text}
			}
		}
	}
	return drifted, shown
}
