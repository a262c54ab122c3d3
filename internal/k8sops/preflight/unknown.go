package preflight

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// withStandIns replaces the unknown values of templates by an expression that
// fits any field and never has its data. The CRD does not depend on those.
func withStandIns(rgd cluster.Object) cluster.Object {
	if expr.IsConcrete(rgd) {
		return rgd
	}
	rgd = expr.Keys("spec", "schema").Join(artifact.GraphStatusPath...).Set(rgd, "${schema.metadata.name}")
	resources := slices.Clone(resourcesOf(rgd))
	for i, resource := range resources {
		resources[i] = expr.Keys("template").Replace(resource, func(template any) (any, bool) {
			return replaceUnknown(template, "${dyn(schema.metadata).unknown}"), true
		})
	}
	if len(resources) > 0 {
		rgd = expr.Keys("spec", "resources").Set(rgd, resources)
	}
	return expr.Keys("metadata").Set(rgd, cluster.Object{"name": cluster.Text(rgd, "metadata", "name")})
}

// replaceUnknown returns a copy of a tree. A nil standIn removes the field, or the list that holds the item.
func replaceUnknown(tree, standIn any) any {
	switch tree := tree.(type) {
	case map[string]any:
		copied := make(map[string]any, len(tree))
		for key, field := range tree {
			if replaced := replaceUnknown(field, standIn); replaced != nil {
				copied[key] = replaced
			}
		}
		return copied
	case []any:
		copied := make([]any, len(tree))
		for i, item := range tree {
			copied[i] = replaceUnknown(item, standIn)
			if copied[i] == nil && item != nil {
				return nil
			}
		}
		return copied
	}
	if expr.IsPlaceholder(tree) {
		return standIn
	}
	return tree
}
