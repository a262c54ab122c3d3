// Package deployer deploys a composition's shared objects and an instance in one
// run. Under Terraform these are two resources, which its graph puts in order.
package deployer

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/hook"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Bundle is what the standalone host deploys in one run. It has two sides, as --side
// calls them: Definition, the composition's shared objects, and Instance. Either may be nil.
type Bundle struct {
	Definition, Instance *engine.Deployment
	// Secrets holds the values of the instance's sensitive inputs, by name.
	Secrets map[string]string
	// TargetGiven says that a flag or a file names the target. Only then does a deploy change it.
	TargetGiven bool
}

// sides lists, in order, the sides that need the cluster.
func (b Bundle) sides() []*engine.Deployment {
	return slices.DeleteFunc([]*engine.Deployment{b.Definition, b.Instance}, func(d *engine.Deployment) bool {
		return d == nil || d.Plan.Owner.IsDefinition() && len(d.Plan.Resources) == 0
	})
}

// sidesToApply is sides, plus a composition that no longer has shared objects
// but still has some in the cluster, which must be pruned.
func sidesToApply(ctx context.Context, c *engine.Cluster, b Bundle) ([]*engine.Deployment, diag.List) {
	sides := b.sides()
	if b.Definition == nil || slices.Contains(sides, b.Definition) {
		return sides, nil
	}
	switch live, problems := c.Recorded(ctx, b.Definition.Plan.Owner); {
	case problems.Has(diag.Forbidden): // a user who cannot read the inventory has not deployed the composition
	case problems.HasErrors():
		return nil, problems
	case live.Host != policy.Standalone || len(live.Objects) == 0: // there is nothing of ours to prune
	case live.Target == policy.Direct || b.leavesKRO(ctx, c):
		return slices.Insert(sides, 0, b.Definition), nil
	}
	return sides, nil
}

// leavesKRO reports whether a bundle for direct is meant to move its composition there.
// A new instance on direct is not: it can live beside those on kro.
func (b Bundle) leavesKRO(ctx context.Context, c *engine.Cluster) bool {
	if !b.TargetGiven || b.Instance == nil {
		return b.TargetGiven
	}
	live, _ := c.Recorded(ctx, b.Instance.Plan.Owner) // admit reports a failure
	return live.Target == policy.KRO || live.Moving
}

func (b Bundle) secretsOf(side *engine.Deployment) map[string]string {
	if side == b.Instance {
		return b.Secrets
	}
	return nil
}

// Options tune Deploy. Its time limit is that of the context.
type Options struct {
	// Force lets the run change what Terraform manages.
	Force bool
	Wait  bool
	// Rollback deletes what the side that failed has created.
	Rollback bool
	// Restore is Rollback, and also puts back what has been updated of an instance that failed.
	Restore bool
	// Hooks is nil unless hooks may run.
	Hooks    *hook.Runner
	Progress func(report.Event)
}

// Outcome is how the deployment of one side ended.
type Outcome struct {
	// ID is the one with which Terraform imports the side.
	ID     string         `json:"id"`
	Owner  artifact.Owner `json:"owner"`
	Target policy.Target  `json:"target"`
	Phase  artifact.Phase `json:"phase"`
	artifact.Digests
	Status map[string]any `json:"status,omitempty"`
}

// Deploy applies the composition's shared objects and then the instance.
// What would make it refuse either side is found before anything is written.
func Deploy(ctx context.Context, c *engine.Cluster, b Bundle, options Options) ([]Outcome, diag.List) {
	caller := k8sops.Caller{Host: policy.Standalone, Override: options.Force}
	if b.Instance != nil && options.Hooks == nil {
		if refusals := hook.Refuse(b.Instance.Plan); refusals.HasErrors() {
			return nil, refusals
		}
	}
	sides, problems := admit(ctx, c, b, caller)
	var outcomes []Outcome
	for _, side := range sides {
		if problems.HasErrors() {
			break
		}
		p := side.Plan
		result, found := c.Apply(ctx, side, k8sops.ApplyOptions{
			Caller: caller, Secrets: b.secretsOf(side), Wait: options.Wait,
			Rollback: options.Rollback || options.Restore, Restore: options.Restore && side == b.Instance,
			RunHook: options.Hooks.For(p), Progress: options.Progress,
		})
		problems.Add(found...)
		outcomes = append(outcomes, Outcome{p.Owner.ID(), p.Owner, p.Compiler.Target, result.Phase, p.Digests, result.Status})
	}
	return outcomes, problems
}

// admit returns the sides that are to be applied, or the reasons to refuse them.
// A composition that Terraform has deployed with the same content is left out.
func admit(ctx context.Context, c *engine.Cluster, b Bundle, caller k8sops.Caller) ([]*engine.Deployment, diag.List) {
	var admitted []*engine.Deployment
	sides, problems := sidesToApply(ctx, c, b)
	for _, side := range sides {
		p := side.Plan
		live, found := c.Recorded(ctx, p.Owner)
		problems.Add(found...)
		if found.HasErrors() {
			return nil, problems
		}
		managedByTerraform := p.Owner.IsDefinition() && len(sides) > 1 && live.Host == policy.Terraform && !caller.Override
		switch {
		case live.Found && live.Target != p.Compiler.Target && !b.TargetGiven:
			// Most often --target was forgotten.
			problems.Add(diag.Errorf(diag.TargetChanged, "%s is deployed for the target %q, and this run is for %q", p.Owner, live.Target, p.Compiler.Target).
				Fix("Give --target %s. To move it in place, give --target %s.", live.Target, p.Compiler.Target))
		case managedByTerraform && live.CompiledArtifact == p.CompiledArtifact: // it is up to date
		case managedByTerraform:
			problems.Add(diag.Errorf(diag.ManagedElsewhere, "%s is managed by Terraform or OpenTofu, and differs from this one", p.Owner).
				Fix("Change it there, or leave it alone with --side instance, or use --force."))
		default:
			problems.Add(c.Admit(ctx, side, caller)...)
			admitted = append(admitted, side)
		}
	}
	return admitted, problems
}

// Diff gives the objects that Deploy would change. It writes nothing, and runs no hook.
func Diff(ctx context.Context, c *engine.Cluster, b Bundle) ([]k8sops.Change, diag.List) {
	caller := k8sops.Caller{Host: policy.Standalone, Override: true}
	sides, problems := admit(ctx, c, b, caller)
	var changes []k8sops.Change
	for _, side := range sides {
		if problems.HasErrors() {
			break
		}
		more, found := c.Diff(ctx, side, k8sops.DiffOptions{Caller: caller, Secrets: b.secretsOf(side)})
		changes = append(changes, more...)
		problems.Add(found...)
	}
	return changes, problems
}
