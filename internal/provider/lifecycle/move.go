package lifecycle

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Moves reports whether the resource is known to change its target. A nil state does not.
func (s *State) Moves(wanted Wanted) bool {
	return s != nil && differ(s.Record.Target, wanted.Identity.Target)
}

// HasRGD reports whether a composition may have an RGD in the cluster.
func (s *State) HasRGD() bool {
	if !s.InCluster() {
		return false
	}
	_, has := s.Objects[artifact.GraphID]
	return has
}

// moveWarning says what a change of the target does.
func (s *State) moveWarning(to policy.Target) diag.Diagnostic {
	const kept = " They keep their UIDs, and the move restarts no Pod."
	owner := s.Owner()
	warning := diag.Warningf(diag.TargetMove, "%s moves in place from the target %q to %q", owner, s.Record.Target, to)
	switch {
	case owner.IsDefinition() && to == policy.KRO:
		return warning.Fix("The apply creates its ResourceGraphDefinition. Each instance moves when it is applied.")
	case owner.IsDefinition():
		return warning.Fix("Its ResourceGraphDefinition is deleted once the last instance has moved. An instance of another configuration stays on KRO until it is applied there.")
	case to == policy.KRO:
		return warning.Fix("The apply creates the custom resource, and KRO takes over the objects." + kept)
	}
	return warning.Fix("The apply takes the objects from KRO, and then deletes only the custom resource." + kept)
}

// withoutRGD is for a resource that the cluster has nothing of. That is expected of a composition that has moved
// to direct, once its last instance has deleted the RGD and the inventory. Any other resource is gone, and gives nil.
func (s *State) withoutRGD() *State {
	objects := s.Objects.WithInventory(nil, "")
	if !s.Owner().IsDefinition() || s.Record.Target != policy.Direct || len(objects) > 0 || s.Phase == artifact.PhaseIncomplete || s.Private.Imported {
		return nil
	}
	moved := *s
	moved.Objects, moved.Record.Token, moved.Record.Cluster, moved.Private.LastConnection = preview.Stored{}, "", "", LastConnection{}
	return &moved
}
