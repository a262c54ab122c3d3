package rgd

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// isInlined reports whether a singleton's status field is a constant, which KRO does not store.
func isInlined(projection plan.StatusProjection) bool { return len(projection.Value.Roots()) == 0 }

// inlinedSingleton gives a singleton with its constant status fields written
// out, or nil if it has none. Each still names the singleton, so that what reads
// it is inactive when the singleton is, and is no constant to KRO.
func inlinedSingleton(node plan.Node) *expr.Value {
	if node.Singleton == nil || !slices.ContainsFunc(node.Singleton.Status.Projections, isInlined) {
		return nil
	}
	var inlined *expr.Value
	for _, projection := range node.Singleton.Status.Projections {
		path := expr.Keys("status").Join(projection.Path...)
		field := expr.Ident(node.ID).Select(keysOf(path)...).Value()
		switch constant, known := new(expr.Budget).FoldTerraform(projection.Value).Term(); {
		case !known && isInlined(projection):
			field = expr.UnknownValue()
		case isInlined(projection):
			field = asDependentOn(node.ID, constant, constant)
		}
		inlined = withPath(inlined, path, field)
	}
	return inlined
}
