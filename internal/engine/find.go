package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Namespace returns that of the kubeconfig's context. It dials nothing.
func (c *Cluster) Namespace() (string, diag.List) {
	resolved, err := c.client.Connection()
	if err != nil {
		return "", connectionFailed(err)
	}
	return resolved.Namespace, nil
}

// Definitions gives what is recorded of each definition side.
func (c *Cluster) Definitions(ctx context.Context) ([]State, diag.List) {
	states, problems := c.executor.Survey(ctx, artifact.Owner{}.HomeNamespace())
	return slices.DeleteFunc(states, func(s State) bool { return !s.Owner.IsDefinition() }), problems
}

// Reachable gives the instances that a name may mean in a namespace: its own,
// and those of cluster scope, if the user may read them.
func (c *Cluster) Reachable(ctx context.Context, namespace string) ([]artifact.Owner, diag.List) {
	states, problems := c.executor.Survey(ctx, namespace)
	if namespace != artifact.SystemNamespace && !problems.HasErrors() {
		more, found := c.executor.Survey(ctx, artifact.SystemNamespace)
		if states = append(states, more...); !found.Has(diag.RightMissing) {
			problems.Add(found...)
		}
	}
	var owners []artifact.Owner
	for _, s := range states {
		if !s.Owner.IsDefinition() && (s.Owner.Namespace == namespace || s.Owner.Namespace == "") {
			owners = append(owners, s.Owner)
		}
	}
	return owners, problems
}

// Find completes an identity, which may lack its group and its namespace, and
// have its kind in any case. It gives false if the cluster has no such owner.
func (c *Cluster) Find(ctx context.Context, partial artifact.Owner, namespace string) (artifact.Owner, bool, diag.List) {
	var problems diag.List
	if !partial.IsDefinition() {
		partial.Namespace = cmp.Or(partial.Namespace, namespace)
		var owners []artifact.Owner
		owners, problems = c.Reachable(ctx, partial.Namespace)
		owners = slices.DeleteFunc(owners, func(o artifact.Owner) bool { return !fits(partial, o) })
		switch {
		case len(owners) > 1:
			return partial, false, append(problems, ambiguous(partial, owners))
		case len(owners) == 1:
			return owners[0], true, nil
		case problems.HasErrors() || partial.APIVersion == "":
			return partial, false, problems
		}
	}
	// Its objects may be there although its inventory is not. The operation that follows warns of that.
	state, found := c.Refresh(ctx, partial, Caller{Host: policy.Standalone})
	if state.Found {
		return state.Owner, true, nil
	}
	return partial, false, append(problems, found...)
}

func fits(partial, owner artifact.Owner) bool {
	return partial.Name == owner.Name && strings.EqualFold(partial.Kind, owner.Kind) &&
		(partial.APIVersion == "" || partial.Ref().Key().Group == owner.Ref().Key().Group)
}

func ambiguous(partial artifact.Owner, owners []artifact.Owner) diag.Diagnostic {
	ids := make([]string, len(owners))
	for i, owner := range owners {
		ids[i] = owner.ID()
	}
	return diag.Errorf(diag.InstanceNotFound, "more than one instance is %s", partial).Fix("Use one of these ids: %s.", diag.Quoted(ids))
}
