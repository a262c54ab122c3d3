package kro

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/preflight"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

const (
	// repairing is what instances report as their graph during a repair.
	repairing        = "repairing"
	reportsRepairing = `${schema.metadata.name != "" ? "` + repairing + `" : ""}`
)

// Definitions writes and awaits the RGDs of one apply.
type Definitions struct {
	Checker  Checker
	Walker   *walk.Walker
	Timeouts Timeouts

	// sound holds the ids of the RGDs that this run has checked.
	sound sync.Map
}

// WriteFunc writes an RGD. It calls check ahead of the first request that changes anything.
type WriteFunc func(rgd cluster.Object, check func() error) (cluster.Object, error)

// Write writes an RGD. One that someone edited by hand still has the planned
// digest, so nothing would show when KRO has run the repaired graph, and no instance
// has an update in which to wait. The repair therefore goes out under another
// digest first, and is followed until the instances report that.
func (d *Definitions) Write(ctx context.Context, n *walk.Node, desired cluster.Object, write WriteFunc) (cluster.Object, error) {
	n.Watch = d.watch
	if err := d.Checker.requireKRO(ctx, n); err != nil {
		return nil, err
	}
	check := func() error { return d.check(ctx, n) }
	live, err := d.Walker.Client.GetManaged(ctx, artifact.RefOf(desired))
	if err != nil {
		return nil, err
	}
	if artifact.GraphDigestOf(live) != artifact.GraphDigestOf(desired) || !preflight.ChangesSpec(live, desired) {
		return write(desired, check)
	}
	reported := expr.Keys("spec", "schema").Join(artifact.GraphStatusPath...)
	interim, err := write(reported.Set(desired, reportsRepairing), check)
	// An apply policy may have left the RGD alone.
	if stored, _ := reported.Get(interim); err == nil && stored == reportsRepairing {
		err = d.awaitRepair(ctx, n, interim)
	}
	if err != nil {
		return nil, err
	}
	return write(desired, check)
}

// check stops the write of an RGD that KRO would not take well.
func (d *Definitions) check(ctx context.Context, n *walk.Node) error {
	if _, checked := d.sound.Load(n.ID); checked {
		return nil
	}
	definition := d.Checker.definitionOf(n)
	var problems diag.List
	err := retry.While(ctx, d.Timeouts.KindInstall, func(err error) bool { return report.Has(err, diag.KindMissing) }, func() error {
		found, err := d.Checker.Preflight.Check(ctx, definition)
		if problems != nil && cluster.IsInterruption(err) {
			return problems.Err() // the last answer says more than the timeout
		}
		problems = found
		return cmp.Or(err, found.Err())
	})
	if err == nil {
		d.Walker.Reporter.Add(problems...)
		d.sound.Store(n.ID, true)
	}
	return err
}

func (d *Definitions) awaitRepair(ctx context.Context, n *walk.Node, rgd cluster.Object) error {
	limited, cancel := context.WithTimeout(ctx, d.Timeouts.Repair)
	defer cancel()
	ours := cluster.SelectKind(artifact.InstanceKind(rgd))
	ours.Labels = ownership.ManagedSelector
	var behind []artifact.Ref
	err := d.Walker.Client.AwaitSelection(limited, ours, func(instances []cluster.Object) (bool, error) {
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
		d.Walker.Reporter.Add(diag.Warningf(diag.RepairUnconfirmed, "%s is repaired, but KRO has not brought these instances to it: %s", artifact.RefOf(rgd), artifact.Enumerate(behind)).
			On(n.ID, "").Fix("Look at their conditions."))
	default:
		d.Walker.Reporter.Add(diag.Warningf(diag.RepairUnconfirmed, "%s is repaired, but its instances cannot be followed: %s", artifact.RefOf(rgd), err).On(n.ID, ""))
	}
	return nil
}

func isRepaired(instance cluster.Object) bool {
	graph, _ := artifact.GraphStatusPath.Get(instance)
	return graph == repairing && readiness.Check(readiness.KROInstance, instance).State == readiness.Ready || cluster.IsTerminating(instance)
}

// Require reads one of the composition's shared objects, which an instance never writes.
func (d *Definitions) Require(ctx context.Context, n *walk.Node, desired cluster.Object) (cluster.Object, error) {
	if n.Role == artifact.RoleGraph {
		n.Watch = d.watch
		if err := d.Checker.requireKRO(ctx, n); err != nil {
			return nil, err
		}
	}
	ref, plan := artifact.RefOf(desired), d.Walker.Graph.Plan
	problem := func(live cluster.Object) error {
		switch {
		case live == nil || cluster.IsTerminating(live):
			return diag.Errorf(diag.ObjectMissing, "%s, of composition %s, is not in the cluster", ref, plan.Owner.Composition).
				Fix("Apply the composition first. With Terraform or OpenTofu, pass the typekro_composition resource, not a plain value.")
		case n.ID == artifact.GraphID && !plan.RunsOn(live):
			return diag.Errorf(diag.GraphMismatch, "%s is not the definition that %s was planned with", ref, plan.Owner).
				Fix("Apply the composition first, or plan the instance with the composition that is in the cluster.")
		}
		return nil
	}
	// Many instances share one cached copy, but only the server's answer fails one.
	live, err := d.Walker.Client.GetManaged(ctx, ref)
	if err == nil && problem(live) != nil {
		live, err = d.Walker.Client.Get(ctx, ref)
	}
	return live, cmp.Or(err, problem(live))
}

// watch is Walker.Watch for an RGD. It gives KRO time to try the graph again, and adds remedies.
func (d *Definitions) watch(ctx context.Context, n *walk.Node, ref artifact.Ref, inHand cluster.Object, judge walk.Judge) (cluster.Object, error) {
	rgd, err := d.Walker.Watch(ctx, n, ref, inHand, judge)
	passing, timeout := []message{unknownKind}, d.Timeouts.KindDiscovery
	if _, checked := d.sound.Load(n.ID); checked {
		passing, timeout = []message{unknownKind, unknownField}, d.Timeouts.SchemaRefresh
	}
	for _, failure := range passing {
		if !failure.matches(err) {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, timeout)
		later, again := d.Walker.Watch(limited, n, ref, rgd, func(rgd cluster.Object) (string, error) {
			if reason, err := judge(rgd); !failure.matches(err) {
				return reason, err
			}
			return failure.waitingFor, nil
		})
		cancel()
		if !cluster.IsInterruption(again) {
			rgd, err = later, again
		}
	}
	for _, failure := range []message{unknownKind, unknownField, omitDisabled, kindTaken, tooOld, reservedLater} {
		if failure.matches(err) {
			return rgd, diag.Errorf(failure.code, "%s", err).On(n.ID, "").Fix("%s", failure.remedy)
		}
	}
	return rgd, err
}
