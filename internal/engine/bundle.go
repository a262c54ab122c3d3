package engine

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// What Deploy and Diff tell of each object.
type (
	// Event is one step of an operation.
	Event = k8sops.Event
	// Action is what happens to an object or a node.
	Action = k8sops.Action
	// Change is what a deployment would do to one object.
	Change = k8sops.Change
)

// The actions that a host tells apart.
const (
	Created   = k8sops.Created
	Unchanged = k8sops.Unchanged
	Recreated = k8sops.Recreated
	Skipped   = k8sops.Skipped
	Waiting   = k8sops.Waiting
	Ready     = k8sops.Ready
	Running   = k8sops.Running
	Ran       = k8sops.Ran
	Deleted   = k8sops.Deleted
)

// Bundle is what the standalone host deploys in one run. Either side may be nil.
type Bundle struct {
	Definition, Instance *Deployment
	// Secrets holds the values of the instance's sensitive inputs, by name.
	Secrets map[string]string
}

// sides lists, in order, the sides that need the cluster.
func (b Bundle) sides() []*Deployment {
	return slices.DeleteFunc([]*Deployment{b.Definition, b.Instance}, func(d *Deployment) bool {
		return d == nil || d.Plan.Owner.IsDefinition() && len(d.Plan.Resources) == 0
	})
}

// sidesToApply is sides, and a definition side whose last object has left it.
func (c *Cluster) sidesToApply(ctx context.Context, b Bundle) ([]*Deployment, diag.List) {
	sides := b.sides()
	if b.Definition == nil || slices.Contains(sides, b.Definition) {
		return sides, nil
	}
	switch live, problems := c.executor.Recorded(ctx, b.Definition.Plan.Owner); {
	case problems.Has(diag.RightMissing): // who may not read the record has deployed no definition side
	case problems.HasErrors():
		return nil, problems
	case live.Host == policy.Standalone && live.Target == policy.Direct && len(live.Objects) > 0:
		return slices.Insert(sides, 0, b.Definition), nil
	}
	return sides, nil
}

func (b Bundle) secretsOf(side *Deployment) map[string]string {
	if side == b.Instance {
		return b.Secrets
	}
	return nil
}

// DeployOptions tune Deploy. Its time limit is that of the context.
type DeployOptions struct {
	// Force lets the run change what Terraform manages.
	Force bool
	Wait  bool
	// Rollback deletes what the side that failed has created.
	Rollback bool
	// Hooks is nil unless hooks may run.
	Hooks    *Hooks
	Progress func(Event)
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

// Deploy applies the definition side and then the instance, for the standalone
// host. What would make it refuse either side is found before anything is written.
func (c *Cluster) Deploy(ctx context.Context, b Bundle, options DeployOptions) ([]Outcome, diag.List) {
	caller := Caller{Host: policy.Standalone, Override: options.Force}
	if b.Instance != nil && options.Hooks == nil {
		if refusals := refuseHooks(b.Instance.Plan); refusals.HasErrors() {
			return nil, refusals
		}
	}
	sides, problems := c.admitted(ctx, b, caller)
	var outcomes []Outcome
	for _, side := range sides {
		if problems.HasErrors() {
			break
		}
		p := side.Plan
		result, found := c.Apply(ctx, side, ApplyOptions{
			Caller: caller, Secrets: b.secretsOf(side), Wait: options.Wait, Rollback: options.Rollback,
			RunHook: options.Hooks.runner(p), Progress: options.Progress,
		})
		problems.Add(found...)
		outcomes = append(outcomes, Outcome{p.Owner.ID(), p.Owner, p.Compiler.Target, result.Phase, p.Digests, result.Status})
	}
	return outcomes, problems
}

// admitted returns the sides that are to be applied. A definition side that
// Terraform has deployed, just as it is here, is left to Terraform.
func (c *Cluster) admitted(ctx context.Context, b Bundle, caller Caller) ([]*Deployment, diag.List) {
	var due []*Deployment
	sides, problems := c.sidesToApply(ctx, b)
	for _, side := range sides {
		p := side.Plan
		live, found := c.executor.Recorded(ctx, p.Owner)
		if problems.Add(found...); found.HasErrors() {
			return nil, problems
		}
		isTerraforms := p.Owner.IsDefinition() && len(sides) > 1 && live.Host == policy.Terraform && !caller.Override
		switch {
		case live.Found && live.Target != p.Compiler.Target:
			// Most often --target was forgotten, and to go on would prune the RGD.
			problems.Add(diag.Errorf(diag.TargetChanged, "%s is deployed for the target %q, and this run is for %q", p.Owner, live.Target, p.Compiler.Target).
				Fix("Give --target %s. To change the target, delete it first.", live.Target))
		case isTerraforms && live.CompiledArtifact == p.CompiledArtifact:
		case isTerraforms:
			problems.Add(diag.Errorf(diag.ManagedElsewhere, "%s is managed by Terraform or OpenTofu, and differs from this one", p.Owner).
				Fix("Change it there, or leave it alone with --side instance, or use --force."))
		default:
			problems.Add(c.executor.Admit(ctx, p, caller)...)
			due = append(due, side)
		}
	}
	return due, problems
}

// Diff gives the objects that Deploy would change. It writes nothing, and runs no hook.
func (c *Cluster) Diff(ctx context.Context, b Bundle) ([]Change, diag.List) {
	caller := Caller{Host: policy.Standalone, Override: true}
	sides, problems := c.admitted(ctx, b, caller)
	var changes []Change
	for _, side := range sides {
		if problems.HasErrors() {
			break
		}
		more, found := c.executor.Diff(ctx, side.Plan, k8sops.DiffOptions{Caller: caller, Secrets: b.secretsOf(side)})
		changes = append(changes, more...)
		problems.Add(withBootstrapRemedies(side.Plan.Owner, found)...)
	}
	return changes, problems
}
