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
// read never makes a resource complete, or ends its being resumable.
func Refreshed(prior *State, seen Observation) (*State, diag.List) {
	switch {
	case !seen.Found:
		return prior.retired(), nil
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

// Elsewhere returns the state after a read on another cluster, which has none
// of the objects. The resource is kept, so that a plan shows them being made and
// a delete can warn: Terraform drops what the read before a destroy says.
func (s *State) Elsewhere() *State {
	absent := *s
	absent.Objects = preview.Stored{}
	return &absent
}

// withDrift writes the drift into the preview, and reports whether all of it found a place there.
func withDrift(o preview.Stored, drift []artifact.Drift) (preview.Stored, bool) {
	byNode := map[string][]artifact.Drift{}
	for _, d := range drift {
		byNode[d.Node] = append(byNode[d.Node], d)
	}
	objects, shown := maps.Clone(o), true
	for node, drift := range byNode {
		stored, ok := o[node]
		if !ok {
			shown = false
		} else if stored.JSON != "" {
			objects[node] = preview.Text{}
			if text, exists := preview.Drifted(stored.JSON, drift); exists {
				objects[node] = preview.Text{JSON: text}
			}
		}
	}
	return objects, shown
}
