package provider

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
)

// planCheck reports what a plan that is not empty deletes, and what the cluster says to the objects that it writes.
type planCheck struct {
	session    *session
	deployment *engine.Deployment
	prior      *lifecycle.State
	wanted     lifecycle.Wanted
	action     lifecycle.Action
	connection lifecycle.Connection
	// secondPass means that Terraform is planning the create of a replacement.
	secondPass bool
}

func (c planCheck) run(ctx context.Context) diag.List {
	var set changes.Set
	var problems diag.List
	if c.connection == lifecycle.Same || c.connection == lifecycle.Offline {
		set, problems = c.review()
	}
	if c.session.applying.Load() {
		return withoutWarnings(problems) // The user has seen the warnings in the plan.
	}
	if c.secondPass || problems.HasErrors() {
		return problems
	}
	former := c.session.priorStates.get(c.wanted.Identity.ID)
	found := withoutNamedReplacements(c.dryRun(ctx, former), set)
	if former.hasFailed(c.wanted) {
		found = lifecycle.AfterFailedApply(found)
	}
	return append(problems, found...)
}

// review returns what the plan does to the objects that the resource has, with the
// one warning that names the deletions, or the error of prevent_deletion.
func (c planCheck) review() (changes.Set, diag.List) {
	if c.action == lifecycle.Update {
		return c.prior.ReviewUpdate(c.wanted)
	}
	if c.action == lifecycle.Replace {
		c.session.priorStates.remove(c.prior.ID) // The second pass must not review it again.
		return c.prior.ReviewReplacement(c.wanted)
	}
	// A create may be the replacement of a tainted resource, or one that -replace asks for.
	former := c.session.priorStates.get(c.wanted.Identity.ID).state
	if former == nil {
		return nil, nil
	}
	return former.ReviewReplacement(c.wanted)
}

// dryRun asks the cluster about the objects that are to change. With dry_run = false
// an update still reads them, so that the plan warns of each one that is recreated.
func (c planCheck) dryRun(ctx context.Context, former priorState) diag.List {
	s, prior := c.session, c.prior
	if c.connection != lifecycle.Same {
		prior = nil
	}
	var written preview.Stored
	moves := c.deployment != nil && (prior.Moves(c.wanted) || c.wanted.Identity.Target == policy.Direct && prior.HasRGD())
	if prior != nil && !moves {
		written = prior.Objects
	}
	changing := c.wanted.Objects.Changed(written)
	if len(changing) == 0 && !moves || s.cluster == nil || !s.dryRun && !prior.InCluster() {
		return nil
	}
	if unreachable := s.reachability.check(ctx, s.cluster); unreachable != nil {
		return s.warnings.once(unreachable)
	}
	caller := callerFor(prior)
	caller.Inherited = former.token()
	return s.cluster.DryRun(ctx, c.deployment, k8sops.DryRunOptions{
		Caller: caller, Changing: changing, Moves: moves, ReadOnly: !s.dryRun, Replaces: c.action == lifecycle.Replace || former.isDeletedFor(c.wanted),
	})
}

// withoutNamedReplacements drops a dry run's warnings of the replacements that the change set is sure of, and so has named.
func withoutNamedReplacements(problems diag.List, set changes.Set) diag.List {
	// A node counts only if each of its objects that changes is sure to be replaced.
	replaced, notReplaced := map[string]bool{}, map[string]bool{}
	for _, change := range set {
		if change.Action == changes.Replace && change.Certain {
			replaced[change.Node] = true
		} else if change.Action == changes.Replace || change.Action == changes.Update {
			notReplaced[change.Node] = true
		}
	}
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
		return d.Code == diag.ImmutableField && d.Severity == diag.SeverityWarning && replaced[d.Node] && !notReplaced[d.Node]
	})
}

// checkProtected reports the names in prevent_deletion that protect nothing.
func checkProtected(deployment *engine.Deployment, prior *lifecycle.State, wanted lifecycle.Wanted) diag.List {
	if len(wanted.Protected) == 0 || deployment == nil {
		return nil
	}
	// An inactive node has no object, and may be protected all the same.
	nodes := map[string]artifact.Ref{}
	for _, node := range deployment.Plan.Resources {
		if node.Operation != artifact.Read && node.Operation != artifact.Run {
			nodes[node.ID] = artifact.Ref{APIVersion: node.Identity.APIVersion, Kind: node.Identity.Kind}
		}
	}
	var earlier []string
	if prior != nil {
		earlier = prior.Protected
	}
	return changes.CheckNames(wanted.Protected, earlier, nodes, prior.Snapshot(), wanted.Snapshot)
}
