package plan

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// manifestNodes gives a node for each object of an entry with literal manifests.
func manifestNodes(entry Entry) ([]Node, diag.List) {
	objects, problems := asKubectlApplies(entry.Manifests)
	nodes := make([]Node, len(objects))
	for i, id := range objectIDs(objects) {
		nodes[i] = objectNode(id, objects[i], objects[i].Place.Or(entry.Place))
	}
	return nodes, append(warnOfHelmHooks(entry), problems...)
}

// warnOfHelmHooks is for literal manifests, in which a hook is an object like any other.
func warnOfHelmHooks(entry Entry) diag.List {
	var warnings diag.List
	for _, object := range entry.Manifests {
		events, isHook := object.Get("metadata", "annotations", policy.HelmHookAnnotation).Text()
		if !isHook {
			continue
		}
		name, _ := object.Get("metadata", "name").Text()
		warnings.Add(diag.Warningf(diag.ChartHook, "the %s %q is a Helm hook for %s, and here it is applied at once like any other object", typeOf(object).Kind, name, events).
			On(entry.ID, "").At(object.Place.Or(entry.Place)).Fix("Use an entry with chart, which runs hooks as Helm does, or render with helm template --no-hooks."))
	}
	return warnings
}

// asKubectlApplies returns what kubectl would make of a list of literal objects:
// cluster-scoped ones lose their namespace, and of one that is listed twice the last wins.
func asKubectlApplies(objects []*expr.Value) ([]*expr.Value, diag.List) {
	var warnings diag.List
	var kept []*expr.Value
	positions := map[string]int{}
	for _, object := range withoutUnusedNamespaces(objects) {
		identity := policy.IdentityOf(object, "")
		name, _ := identity.Name.Text()
		position, repeated := positions[identityKey(identity)]
		switch {
		case name == "" || identity.Kind == "" || identity.Namespace.IsUnknown():
			kept = append(kept, object)
		case !repeated:
			positions[identityKey(identity)] = len(kept)
			kept = append(kept, object)
		default:
			if first := kept[position]; !first.HasUnknown() && !object.HasUnknown() && !first.WithoutNulls().Equal(object.WithoutNulls()) {
				warnings.Add(diag.Warningf(diag.DuplicateObject, "the %s %q is listed twice with different content, and the last one is used, as kubectl does", identity.Kind, name).
					At(object.Place).Fix("Remove one of the two. The other is at %s.", first.Place))
			}
			kept[position] = object
		}
	}
	return kept, warnings
}

// withoutUnusedNamespaces drops the namespace of each cluster-scoped object, as
// kubectl does: generators often put one on everything.
func withoutUnusedNamespaces(objects []*expr.Value) []*expr.Value {
	cleaned := slices.Clone(objects)
	for i, object := range objects {
		if scope, _ := kinds.Scope(typeOf(object).GroupKind()); scope == policy.Cluster && object.Get("metadata", "namespace") != nil {
			cleaned[i] = object.WithPath(nil, "metadata", "namespace")
		}
	}
	return cleaned
}
