package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// refreshed is a resource as this run has read it. Terraform plans a tainted or
// replaced resource without its state, so the session remembers that.
type refreshed struct {
	state *lifecycle.State
	// attempted is the digest of the last apply that began. It is empty if that is not known.
	attempted string
}

func (s *session) recall(id string) refreshed {
	stored, _ := s.refreshed.Load(id)
	found, _ := stored.(refreshed)
	return found
}

// hasFailed reports whether the last apply was of this configuration, and did not finish.
func (r refreshed) hasFailed(wanted lifecycle.Wanted) bool {
	return r.state != nil && r.state.Phase == artifact.PhaseIncomplete && (r.attempted == "" || r.attempted == wanted.Digest)
}

// isDeletedFor reports whether the resource has to go before what is wanted can be created, as with another kind.
func (r refreshed) isDeletedFor(wanted lifecycle.Wanted) bool {
	return r.state != nil && wanted.Identity.Differs(r.state.Identity())
}

// review returns what a plan does to the objects that a resource has, with the
// one warning that names the deletions, or the error of prevent_deletion.
func (s *session) review(p planning) (changes.Set, diag.List) {
	if p.action == lifecycle.Update {
		return p.prior.ReviewUpdate(p.wanted)
	}
	if p.action == lifecycle.Replace {
		s.refreshed.Delete(p.prior.ID) // the second pass has nothing to add
		return p.prior.ReviewReplacement(p.wanted)
	}
	former := s.recall(p.wanted.Identity.ID).state
	if former == nil {
		return nil, nil
	}
	set, problems := former.ReviewReplacement(p.wanted)
	if !p.secondPass && !former.Record.Resumable {
		// It may be the state of another address, whose own plan has the warning.
		return nil, errorsOf(problems)
	}
	return set, problems
}

// reviewDestroy is review for a resource that is to be deleted.
func (r *managed) reviewDestroy(ctx context.Context, req resource.ModifyPlanRequest) diag.List {
	if _, isInstance := r.subject.(instance); !isInstance || req.State.Raw.IsNull() {
		return nil
	}
	prior, problems := r.loadState(ctx, tfvalue.AttributesOf(req.State.Raw), req.Private)
	if problems.HasErrors() {
		return problems
	}
	return prior.ReviewDestroy()
}

// checkProtected reports the names in prevent_deletion that protect nothing.
func checkProtected(described description, prior *lifecycle.State, wanted lifecycle.Wanted) diag.List {
	if len(wanted.Protected) == 0 || described.deployment == nil {
		return nil
	}
	// An inactive node has no object, and may be protected all the same.
	nodes := map[string]artifact.Ref{}
	for _, node := range described.deployment.Plan.Resources {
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

// withoutNamed drops a dry run's warnings of the replacements that the change set is sure of, and has named.
func withoutNamed(problems diag.List, set changes.Set) diag.List {
	replaced := map[string]bool{}
	for _, change := range set {
		if others, seen := replaced[change.Node]; change.Action == changes.Replace || change.Action == changes.Update {
			replaced[change.Node] = change.Action == changes.Replace && change.Certain && (others || !seen)
		}
	}
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
		return d.Code == diag.ImmutableField && d.Severity == diag.SeverityWarning && replaced[d.Node]
	})
}

func errorsOf(problems diag.List) diag.List {
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
}
