package engine

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
)

// The time limit of each operation is that of its context.

// DryRun reports what the cluster would say to a deployment, which may hold unknown values.
func (c *Cluster) DryRun(ctx context.Context, d *Deployment, options k8sops.DryRunOptions) diag.List {
	problems := withBootstrapRemedies(d.Plan.Owner, c.executor.DryRun(ctx, d.Plan, options))
	return append(c.checkCustomKinds(ctx, d), problems...)
}

// Apply creates, resumes or updates a deployment, whose plan must be known.
func (c *Cluster) Apply(ctx context.Context, d *Deployment, options k8sops.ApplyOptions) (k8sops.Result, diag.List) {
	result, problems := c.executor.Apply(ctx, d.Plan, options)
	return result, withBootstrapRemedies(d.Plan.Owner, problems)
}

// Refresh reads the status and drift of an instance or a composition. It needs no definition.
func (c *Cluster) Refresh(ctx context.Context, owner artifact.Owner, caller k8sops.Caller) (k8sops.State, diag.List) {
	return c.executor.Refresh(ctx, owner, caller)
}

// Delete removes the objects of an instance or a composition. There are errors unless the deletion is complete.
func (c *Cluster) Delete(ctx context.Context, owner artifact.Owner, options k8sops.DeleteOptions) (artifact.DeletionResult, diag.List) {
	if isBootstrap(owner) {
		if problems := c.checkRuntimeUnused(ctx, options.Caller); problems != nil {
			return artifact.DeletionResult{Version: artifact.DeletionVersion, Status: artifact.DeletionBlocked, Owner: owner}, problems
		}
	}
	return c.executor.Delete(ctx, owner, options)
}

// List reads the instances that pass the filter.
func (c *Cluster) List(ctx context.Context, filter k8sops.Filter) ([]k8sops.State, diag.List) {
	return c.executor.List(ctx, filter)
}

// Import finds the instance or composition that the host manages from now on. It writes nothing.
func (c *Cluster) Import(ctx context.Context, owner artifact.Owner) (k8sops.State, diag.List) {
	return c.executor.Import(ctx, owner)
}

// Arguments returns the spec, labels and annotations of an instance that was found.
func (c *Cluster) Arguments(ctx context.Context, found k8sops.State) (artifact.Arguments, diag.List) {
	return c.executor.Arguments(ctx, found)
}

// Recorded returns what the inventory of an instance or a composition says, without status or drift.
func (c *Cluster) Recorded(ctx context.Context, owner artifact.Owner) (k8sops.State, diag.List) {
	return c.executor.Recorded(ctx, owner)
}

// Survey is Recorded for every inventory in a namespace.
func (c *Cluster) Survey(ctx context.Context, namespace string) ([]k8sops.State, diag.List) {
	return c.executor.Survey(ctx, namespace)
}

// Admit reports what would make Apply refuse a deployment before its first write.
func (c *Cluster) Admit(ctx context.Context, d *Deployment, caller k8sops.Caller) diag.List {
	return c.executor.Admit(ctx, d.Plan, caller)
}

// Diff returns the objects that Apply would change. It writes nothing.
func (c *Cluster) Diff(ctx context.Context, d *Deployment, options k8sops.DiffOptions) ([]k8sops.Change, diag.List) {
	changes, problems := c.executor.Diff(ctx, d.Plan, options)
	return changes, append(c.checkCustomKinds(ctx, d), withBootstrapRemedies(d.Plan.Owner, problems)...)
}
