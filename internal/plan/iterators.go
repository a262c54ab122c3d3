package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// maxIterators is KRO's limit on the dimensions of a collection.
const maxIterators = 10

// checkIterators checks the names of a node's iterators, and that each item gives another object.
func checkIterators(node *Node, isResource func(id string) bool, hasInputs bool) diag.List {
	var problems diag.List
	if len(node.Iteration) > maxIterators {
		problems.Add(diag.Errorf(diag.LimitExceeded, "for_each has %d dimensions, and the limit is %d", len(node.Iteration), maxIterators).
			On(node.ID, "").At(node.Place).Fix("Iterate over one list of objects."))
	}
	naming := expr.List(node.Identity.Name, node.Identity.Namespace)
	for i, iterator := range node.Iteration {
		place := iterator.List.Where().Or(node.Place)
		switch invalid := checkID(iterator.Name, "iterator", place, hasInputs); {
		case len(invalid) > 0:
			problems.Add(invalid...)
		case isResource(iterator.Name) || (policy.Intent{Iteration: node.Iteration[:i]}).IsIterator(iterator.Name):
			problems.Add(diag.Errorf(diag.InvalidID, "the iterator %q has the name of a resource or of another iterator", iterator.Name).
				On(node.ID, "").At(place).Fix("Rename it."))
		case !slices.Contains(naming.Roots(), iterator.Name) && !naming.HasUnknown() && node.Identity.Name != nil:
			unused := fmt.Sprintf("the iterator %q", iterator.Name)
			if strings.HasPrefix(iterator.Name, expr.EachKey) {
				unused = "each.key or each.value"
			}
			problems.Add(diag.Errorf(diag.InvalidTemplate, "the object's name does not use %s, so all items would be one object", unused).
				On(node.ID, "metadata.name").At(node.Identity.Name.Where().Or(place)).Fix("Use it in metadata.name or metadata.namespace."))
		}
	}
	return problems
}
