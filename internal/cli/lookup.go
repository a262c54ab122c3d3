package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// listCompositions returns the inventory of each composition in the inventory namespace.
func listCompositions(ctx context.Context, c *connector) ([]k8sops.State, diag.List) {
	states, problems := c.cluster().Survey(ctx, engine.InventoryNamespaceOrDefault(c.executor.InventoryNamespace))
	return slices.DeleteFunc(states, func(s k8sops.State) bool { return !s.Owner.IsDefinition() }), problems
}

// instancesVisibleFrom returns the instances that a name may mean in a namespace: its own,
// and those of cluster scope, if the user may read them.
func instancesVisibleFrom(ctx context.Context, c *engine.Cluster, namespace string) ([]k8sops.State, diag.List) {
	states, problems := c.Survey(ctx, namespace)
	if namespace != artifact.SystemNamespace && !problems.HasErrors() {
		more, found := c.Survey(ctx, artifact.SystemNamespace)
		states = append(states, more...)
		if !found.Has(diag.Forbidden) {
			problems.Add(found...)
		}
	}
	return slices.DeleteFunc(states, func(s k8sops.State) bool {
		return s.Owner.IsDefinition() || s.Owner.Namespace != namespace && s.Owner.Namespace != ""
	}), problems
}

// lookUp returns the instance or composition that has an identity. The identity may
// lack its group and its namespace, and have its kind in any case. If nothing is
// Found, the state's Owner is what was looked for.
func lookUp(ctx context.Context, c *connector, partial artifact.Owner) (k8sops.State, diag.List) {
	namespace, problems := c.namespace()
	if problems.HasErrors() {
		return k8sops.State{Owner: partial}, problems
	}
	if !partial.IsDefinition() {
		partial.Namespace = cmp.Or(partial.Namespace, namespace)
		var states []k8sops.State
		states, problems = instancesVisibleFrom(ctx, c.cluster(), partial.Namespace)
		states = slices.DeleteFunc(states, func(s k8sops.State) bool { return !matches(partial, s.Owner) })
		switch {
		case len(states) > 1:
			return k8sops.State{Owner: partial}, append(problems, ambiguous(partial, states))
		case len(states) == 1:
			return states[0], nil
		case problems.HasErrors() || partial.APIVersion == "":
			return k8sops.State{Owner: partial}, problems
		}
	}
	// Its objects may exist although its inventory is lost. The warnings are dropped, as the operation that follows repeats them.
	state, found := c.cluster().Refresh(ctx, partial, k8sops.Caller{Host: policy.Standalone})
	if state.Found {
		return state, nil
	}
	return k8sops.State{Owner: partial}, append(problems, found...)
}

func matches(partial, owner artifact.Owner) bool {
	return partial.Name == owner.Name && strings.EqualFold(partial.Kind, owner.Kind) &&
		(partial.APIVersion == "" || partial.Ref().Key().Group == owner.Ref().Key().Group)
}

func ambiguous(partial artifact.Owner, states []k8sops.State) diag.Diagnostic {
	ids := make([]string, len(states))
	for i, s := range states {
		ids[i] = s.Owner.ID()
	}
	return diag.Errorf(diag.InstanceNotFound, "more than one instance is %s", partial).Fix("Use one of these ids: %s.", diag.Quoted(ids))
}
