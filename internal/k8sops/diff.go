package k8sops

import (
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Diff gives the objects that an apply would change, in the order of the plan.
// On kro these include the children that KRO would change.
func (e *Executor) Diff(ctx context.Context, plan *artifact.Plan, options DiffOptions) ([]Change, diag.List) {
	var ids []string
	for _, resource := range plan.Resources {
		ids = append(ids, resource.ID)
	}
	e.planned.Add(plan, nil)
	ctx, reporter := report.New(ctx, nil)
	caller := options.Caller
	caller.Override = true // looking changes nothing
	d := newDryRun(e.newOperation(plan, caller, nil, walk.DryRun, reporter), showDiff, ids, false)
	if err := errors.Join(d.checkDefinitions(ctx, false), d.run(ctx, options.Secrets)); err != nil {
		reporter.Fail(err)
		return nil, reporter.Diagnostics()
	}
	reporter.Fail(d.checkNewChildren(ctx))
	pruned, err := d.pruned(ctx)
	reporter.Fail(err)
	return append(d.written(ctx), pruned...), reporter.Diagnostics()
}

// written gives the objects that would be created or changed.
func (d *dryRun) written(ctx context.Context) []Change {
	var changes []Change
	for _, n := range d.walker.Graph.Nodes {
		changes = append(changes, d.within[n]...)
		for _, s := range d.steps[n] {
			effect, planned, declared := s.outcome.Effect, s.outcome.After, s.request.Declared
			if !n.IsInventoried() || !n.Role.IsPreviewed() || planned == nil || effect == report.Unchanged || effect == report.Skipped {
				continue
			}
			if effect == report.Created {
				planned = declared.Object()
			}
			mask := d.maskFor(ctx, s.outcome.Before, s.request.Entry, declared)
			changes = append(changes, Change{
				Node: n.ID, Ref: s.request.Entry.Ref, Action: effect,
				Live: mask.apply(s.outcome.Before), Planned: mask.apply(planned),
			})
		}
	}
	return changes
}

// pruned gives the objects that would be deleted or released.
func (d *dryRun) pruned(ctx context.Context) ([]Change, error) {
	var changes []Change
	_, stale := d.partition()
	for _, entry := range stale {
		if n := d.walker.Graph.Node(entry.Node); n != nil && n.IsUndecided() {
			continue
		}
		find := d.prunedObject
		if entry.IsSingleton() {
			find = d.prunedSingleton
		}
		found, err := find(ctx, entry)
		if err != nil {
			return nil, err
		}
		changes = append(changes, found...)
	}
	return changes, nil
}

func (d *dryRun) prunedObject(ctx context.Context, entry artifact.Entry) ([]Change, error) {
	claim := ownership.Claim{Owner: d.plan.Owner, Token: d.header.Token, Entry: entry, Recorded: true}
	if d.stored != nil {
		claim.Token = d.stored.Token // the apply would first give its own to what has this one
	}
	live, deleted, err := d.gate.PredictPrune(ctx, claim)
	if live == nil {
		return nil, err
	}
	d.reporter.Learn(live)
	action := report.Released
	if deleted {
		action = report.Deleted
	}
	return []Change{{Node: entry.Node, Ref: entry.Ref, Action: action, Live: d.maskFor(ctx, live, entry, fields.Declared{}).apply(live)}}, nil
}

func (d *dryRun) prunedSingleton(ctx context.Context, entry artifact.Entry) ([]Change, error) {
	stored, record, err := d.executor.singletons.Read(ctx, entry.AsOwner())
	if record == nil {
		return nil, err
	}
	if deleted, err := d.gate.WouldDelete(ctx, entry); !deleted {
		return []Change{{Node: entry.Node, Ref: entry.Ref, Action: report.Released}}, err
	}
	// To delete it is to apply a plan with nothing in it.
	return d.diffSingleton(ctx, entry.Node, &artifact.Plan{Owner: stored.Owner, Compiler: artifact.Compiler{Target: stored.Target}})
}

func (d *dryRun) diffSingleton(ctx context.Context, node string, plan *artifact.Plan) ([]Change, error) {
	changes, problems := d.executor.Diff(ctx, plan, DiffOptions{Caller: asHolder(policy.Standalone, "")})
	for i, change := range changes {
		changes[i].Node = artifact.SingletonKey(node, change.Node)
	}
	return changes, d.reporter.AddFrom(node, problems)
}
