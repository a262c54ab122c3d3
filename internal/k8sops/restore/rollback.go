package restore

import (
	"fmt"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Rollback divides an instance's entries into those that a rollback of the run deletes, and those that stay.
func Rollback(graph *walk.Graph, tracker *inventory.Tracker) (leaving, staying []artifact.Entry) {
	instanceIsNew := tracker.IsNew(graph.Plan.Owner.Ref())
	var pins []artifact.Entry
	for _, entry := range tracker.Entries() {
		switch n := graph.Node(entry.Node); {
		case !tracker.IsNew(entry.Ref) && (!instanceIsNew || entry.Role != artifact.RoleGraphChild):
			staying = append(staying, entry)
		case n != nil && holdsPins(n):
			pins = append(pins, entry)
		default:
			leaving = append(leaving, entry)
		}
	}
	if mustKeepPins(len(staying) > 0, leaving) {
		return leaving, append(staying, pins...)
	}
	return append(leaving, pins...), staying
}

// holdsPins reports whether a node is a Secret that keeps values which could not be made again.
func holdsPins(n *walk.Node) bool {
	return n.Operation == artifact.Pin || n.Chart.Is(policy.ChartSecrets)
}

// mustKeepPins reports whether an object that may have been given the pinned values outlasts the undoing of a run.
// Of those that the run created, the retained ones do. A chart's CRDs always are, and hold none.
func mustKeepPins(othersStay bool, created []artifact.Entry) bool {
	return othersStay || slices.ContainsFunc(created, func(entry artifact.Entry) bool {
		return entry.Role == artifact.RoleApplication && entry.Lifecycle.Deletion != policy.Delete && entry.Lifecycle.Instancing.Key != policy.ChartCRDScope
	})
}

// CheckTakenOver says why a custom resource, for which KRO has taken over objects, can be neither deleted nor put back.
// It is nil if there are none.
func CheckTakenOver(objects []artifact.Ref) error {
	if len(objects) == 0 {
		return nil
	}
	return fmt.Errorf("KRO would delete %s, which was there before", artifact.Enumerate(objects))
}
