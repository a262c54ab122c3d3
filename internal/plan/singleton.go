package plan

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// singletonNodes plans the one instance that the cluster shares. It gives its node, or none after an error or for an unknown chart.
func singletonNodes(entry Entry, inner *Composition, spec *expr.Value) ([]Node, diag.List) {
	key := entry.Nested.Singleton
	refuse := func(place diag.Place, message, remedy string) diag.List {
		return diag.List{diag.Errorf(diag.InvalidArgument, "%s", message).On(entry.ID, "").At(place.Or(entry.Place)).Fix("%s", remedy)}
	}
	spec = spec.Fold(nil)
	if len(spec.References()) > 0 {
		return nil, refuse(spec.Place, "the spec of a singleton reads "+diag.Quoted(spec.Roots())+", which differs from one instance to the next",
			"Use only constants and ordinary inputs.")
	}
	if slices.ContainsFunc(inner.Inputs, func(input Input) bool { return input.Kind != OrdinaryInput }) {
		return nil, refuse(entry.Place, "a singleton cannot have sensitive or artifact inputs, as it is shared by instances that may give different values",
			"Read a Secret with external_ref, or deploy it as an instance of its own.")
	}
	instance := Instance{Name: expr.String(kebab(key)).At(entry.Place), Spec: spec.Map(func(leaf *expr.Value) *expr.Value {
		if leaf.HasUnknown() {
			return expr.UnknownValue()
		}
		return leaf
	})}
	if inner.Identity.Scope == policy.Namespaced {
		instance.Namespace = expr.String(policy.SingletonNamespace)
	}
	planned, problems := inner.Plan(instance)
	if planned == nil {
		return nil, problems
	}
	return []Node{{ID: entry.ID, Kind: SingletonNode, Singleton: planned, Place: entry.Place, Intent: policy.Intent{
		Identity:  policy.Identity{APIVersion: inner.Identity.APIVersion, Kind: inner.Identity.Kind, Name: instance.Name, Namespace: instance.Namespace, Scope: inner.Identity.Scope},
		Lifecycle: policy.Singleton(key),
	}}}, problems
}

// checkSingletons refuses two entries that ask different things of one singleton.
func checkSingletons(nodes []Node) diag.List {
	var problems diag.List
	first := map[string]Node{}
	for _, node := range nodes {
		if node.Singleton == nil || !node.Singleton.Known() {
			continue
		}
		key := identityKey(node.Identity)
		if other, seen := first[key]; !seen {
			first[key] = node
		} else if other.Singleton.SemanticContent != node.Singleton.SemanticContent {
			problems.Add(diag.Errorf(diag.DuplicateObject, "%q is also the singleton %q, with another spec or composition", other.ID, node.Lifecycle.Instancing.Key).
				On(node.ID, "").At(node.Place).Fix("Make the two alike, or give one another key."))
		}
	}
	return problems
}
