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
func (c *Cluster) Reachable(ctx context.Context, namespace string) ([]State, diag.List) {
	states, problems := c.executor.Survey(ctx, namespace)
	if namespace != artifact.SystemNamespace && !problems.HasErrors() {
		more, found := c.executor.Survey(ctx, artifact.SystemNamespace)
		if states = append(states, more...); !found.Has(diag.RightMissing) {
			problems.Add(found...)
		}
	}
	return slices.DeleteFunc(states, func(s State) bool {
		return s.Owner.IsDefinition() || s.Owner.Namespace != namespace && s.Owner.Namespace != ""
	}), problems
}

// Find gives the owner and the objects of an identity, which may lack its group
// and its namespace, and have its kind in any case. If it is not Found, the
// owner is what was looked for.
func (c *Cluster) Find(ctx context.Context, partial artifact.Owner, namespace string) (State, diag.List) {
	var problems diag.List
	if !partial.IsDefinition() {
		partial.Namespace = cmp.Or(partial.Namespace, namespace)
		var states []State
		states, problems = c.Reachable(ctx, partial.Namespace)
		states = slices.DeleteFunc(states, func(s State) bool { return !fits(partial, s.Owner) })
		switch {
		case len(states) > 1:
			return State{Owner: partial}, append(problems, ambiguous(partial, states))
		case len(states) == 1:
			return states[0], nil
		case problems.HasErrors() || partial.APIVersion == "":
			return State{Owner: partial}, problems
		}
	}
	// Its objects may be there although its inventory is not. The operation that follows warns of that.
	state, found := c.Refresh(ctx, partial, Caller{Host: policy.Standalone})
	if state.Found {
		return state, nil
	}
	return State{Owner: partial}, append(problems, found...)
}

func fits(partial, owner artifact.Owner) bool {
	return partial.Name == owner.Name && strings.EqualFold(partial.Kind, owner.Kind) &&
		(partial.APIVersion == "" || partial.Ref().Key().Group == owner.Ref().Key().Group)
}

func ambiguous(partial artifact.Owner, states []State) diag.Diagnostic {
	ids := make([]string, len(states))
	for i, s := range states {
		ids[i] = s.Owner.ID()
	}
	return diag.Errorf(diag.InstanceNotFound, "more than one instance is %s", partial).Fix("Use one of these ids: %s.", diag.Quoted(ids))
}
