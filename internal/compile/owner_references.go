package compile

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

var (
	ownerReferencesPath = expr.Keys("metadata", "ownerReferences")
	instanceUID         = expr.Ident(expr.InstanceRoot).Select("metadata", "uid")
)

// addOwnerReferences writes each ownership edge into the metadata of its child.
func addOwnerReferences(graph *workingGraph) {
	for _, edge := range graph.Edges {
		if edge.Kind != policy.OwnershipEdge {
			continue
		}
		owner, child := graph.byID[edge.From], graph.byID[edge.To]
		metadata := expr.Ident(owner.ID).Select("metadata")
		reference := expr.Object(map[string]*expr.Value{
			"apiVersion": expr.String(owner.Identity.APIVersion), "kind": expr.String(owner.Identity.Kind),
			"name": metadata.Select("name").Value(), "uid": metadata.Select("uid").Value(),
		})
		references := expr.List(reference)
		if given := child.Desired.Get("metadata", "ownerReferences"); given.Is(expr.ListKind) {
			references = expr.List(append(slices.Clone(given.Items), reference)...)
		} else if given != nil {
			own, _ := given.Term()
			added, _ := references.Term()
			references = expr.Dyn(expr.Call(operators.Add, own.OrEmpty(expr.ListOf()), added)).Value()
		}
		child.Desired = child.Desired.WithPath(references, "metadata", "ownerReferences")
	}
}

// dropInstanceOwner removes a node's owner references to the instance itself. On direct the
// instance is not an object, so the garbage collector would delete whatever names it as its owner.
func dropInstanceOwner(node *plan.Node) {
	references := node.Desired.Get("metadata", "ownerReferences")
	if !readsInstanceUID(references) {
		return
	}
	if references.Is(expr.ListKind) {
		references = expr.List(slices.DeleteFunc(slices.Clone(references.Items), func(item *expr.Value) bool {
			return item.Get("uid").Equal(instanceUID.Value())
		})...).At(references.Place)
	}
	switch {
	case readsInstanceUID(references):
		// Only the result tells which of the references these expressions give is the one.
		list, _ := references.Term()
		owner := expr.Ident("owner")
		isOther := expr.Call(operators.NotEquals, owner.Select("uid"), instanceUID)
		references = expr.Dyn(list.OrEmpty(expr.ListOf())).Method("filter", owner, isOther).Value().At(references.Place)
	case len(references.Items) == 0:
		references = nil
	}
	node.Desired = node.Desired.WithPath(references, "metadata", "ownerReferences")

	// The items have moved, so a sensitive one is now masked with the whole list.
	node.SensitivePaths = slices.Clone(node.SensitivePaths)
	for i, path := range node.SensitivePaths {
		if path.HasPrefix(ownerReferencesPath) {
			node.SensitivePaths[i] = ownerReferencesPath
		}
	}
}

func readsInstanceUID(value *expr.Value) bool {
	return slices.ContainsFunc(value.References(), func(reference expr.Reference) bool {
		return reference.Root == expr.InstanceRoot && reference.Path.Overlaps(expr.Keys("metadata", "uid"))
	})
}
