package k8sops

import (
	"context"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/preflight"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

const (
	// repairing is what instances report as their graph during a repair.
	repairing        = "repairing"
	reportsRepairing = `${schema.metadata.name != "" ? "` + repairing + `" : ""}`
	// repairPatience bounds the wait for the instances, as a broken one must not hold up the repair.
	repairPatience = time.Minute
)

// writeGraph writes an RGD. One that someone edited by hand still has the planned
// digest, so nothing would show when KRO has run the repaired graph, and no instance
// has an update in which to wait. The repair therefore goes out under another
// digest first, and is followed until the instances report that.
func (r *run) writeGraph(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	live, err := r.client.GetManaged(ctx, artifact.RefOf(desired))
	if err != nil {
		return nil, err
	}
	if graphDigest(live) != graphDigest(desired) || !preflight.ChangesSpec(live, desired) {
		return r.writeObject(ctx, n, desired)
	}
	reported := expr.Keys("spec", "schema").Join(artifact.GraphStatusPath...)
	interim, err := r.writeObject(ctx, n, reported.Set(desired, reportsRepairing))
	if err != nil {
		return nil, err
	}
	// An apply policy may have left the RGD alone.
	if stored, _ := reported.Get(interim); stored == reportsRepairing {
		err = r.awaitRepair(ctx, n, interim)
	}
	if err != nil {
		return nil, err
	}
	return r.writeObject(ctx, n, desired)
}

func (r *run) awaitRepair(ctx context.Context, n *node, rgd cluster.Object) error {
	patient, cancel := context.WithTimeout(ctx, repairPatience)
	defer cancel()
	kind := artifact.InstanceKind(rgd)
	ours := cluster.Selection{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Labels: artifact.ManagedLabel + "=true"}
	var behind []artifact.Ref
	err := r.client.AwaitSelection(patient, ours, func(instances []cluster.Object) (bool, error) {
		behind = nil
		for _, instance := range slices.DeleteFunc(instances, isRepaired) {
			behind = append(behind, artifact.RefOf(instance))
		}
		return len(behind) == 0, nil
	})
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case len(behind) > 0:
		r.add(diag.Warningf(diag.RepairUnconfirmed, "%s is repaired, but KRO has not brought these instances to it: %s", artifact.RefOf(rgd), artifact.Enumerate(behind)).
			On(n.ID, "").Fix("Look at their conditions."))
	default:
		r.add(diag.Warningf(diag.RepairUnconfirmed, "%s is repaired, but its instances cannot be followed: %s", artifact.RefOf(rgd), err).On(n.ID, ""))
	}
	return nil
}

func isRepaired(instance cluster.Object) bool {
	graph, _ := artifact.GraphStatusPath.Get(instance)
	return graph == repairing && readiness.Check(readiness.KROInstance, instance).State == readiness.Ready ||
		cluster.Meta(instance).GetDeletionTimestamp() != nil
}
