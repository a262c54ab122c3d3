package engine

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
)

// What the operations take and give. Their time limit is that of the context.
type (
	// Caller is who asks for an operation.
	Caller = k8sops.Caller
	// ApplyOptions tune Apply.
	ApplyOptions = k8sops.ApplyOptions
	// Result is what an apply did. It is valid when there are errors, too.
	Result = k8sops.Result
	// DryRunOptions tune DryRun.
	DryRunOptions = k8sops.DryRunOptions
	// DeleteOptions tune Delete.
	DeleteOptions = k8sops.DeleteOptions
	// State is an instance or a definition side as the cluster has it.
	State = k8sops.State
	// Object is one of the objects of a State.
	Object = k8sops.Object
	// Filter selects instances.
	Filter = k8sops.Filter
)

// DryRun reports what the cluster would say to a deployment, which may hold unknown values.
func (c *Cluster) DryRun(ctx context.Context, d *Deployment, options DryRunOptions) diag.List {
	return withBootstrapRemedies(d.Plan.Owner, c.executor.DryRun(ctx, d.Plan, options))
}

// Apply creates, resumes or updates a deployment, whose plan must be known.
func (c *Cluster) Apply(ctx context.Context, d *Deployment, options ApplyOptions) (Result, diag.List) {
	result, problems := c.executor.Apply(ctx, d.Plan, options)
	return result, withBootstrapRemedies(d.Plan.Owner, problems)
}

// Refresh reads an owner's status and drift. It needs no composition.
func (c *Cluster) Refresh(ctx context.Context, owner artifact.Owner, caller Caller) (State, diag.List) {
	return c.executor.Refresh(ctx, owner, caller)
}

// Delete removes an owner's objects. There are errors unless the deletion is complete.
func (c *Cluster) Delete(ctx context.Context, owner artifact.Owner, options DeleteOptions) (artifact.DeletionResult, diag.List) {
	if isBootstrap(owner) {
		if problems := c.checkRuntimeUnused(ctx, options.Caller); problems != nil {
			return artifact.DeletionResult{Version: artifact.DeletionVersion, Status: artifact.DeletionBlocked, Owner: owner}, problems
		}
	}
	return c.executor.Delete(ctx, owner, options)
}

// List reads the instances that pass the filter.
func (c *Cluster) List(ctx context.Context, filter Filter) ([]State, diag.List) {
	return c.executor.List(ctx, filter)
}

// Import finds an owner that the host is to manage from now on. It writes nothing.
func (c *Cluster) Import(ctx context.Context, owner artifact.Owner) (State, diag.List) {
	return c.executor.Import(ctx, owner)
}
