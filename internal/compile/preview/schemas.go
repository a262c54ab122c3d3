package preview

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// schemaKey holds the schema of a version of a CRD.
const schemaKey = "openAPIV3Schema"

var schemaPath = expr.Keys("spec", "versions").Each().Key("schema").Key(schemaKey)

// Schemas holds the schemas of CRDs by the summaries that a preview shows in their place.
type Schemas map[string]any

// Collect adds the schemas that a tree holds.
func (s Schemas) Collect(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			s.Collect(item)
		}
	case map[string]any:
		for key, field := range tree {
			if _, isObject := field.(map[string]any); isObject && key == schemaKey {
				s[summary(encode(field))] = field
			} else {
				s.Collect(field)
			}
		}
	}
}

// Restore replaces the summaries in two manifests of a CRD by the schemas. It changes
// nothing if it lacks a schema that differs between the two.
func (s Schemas) Restore(before, after map[string]any) (restoredBefore, restoredAfter map[string]any) {
	complete := true
	restore := func(manifest, other map[string]any) map[string]any {
		restored, _ := schemaPath.Replace(manifest, func(shown any) (any, bool) {
			text, isSummary := shown.(string)
			unchanged := slices.ContainsFunc(schemaPath.Find(other), func(field expr.Field) bool { return isSummary && field.Value == text })
			if schema := s[text]; schema != nil {
				return schema, true
			}
			complete = complete && (!isSummary || unchanged)
			return shown, true
		}).(map[string]any)
		return restored
	}
	restoredBefore, restoredAfter = restore(before, after), restore(after, before)
	if complete {
		return restoredBefore, restoredAfter
	}
	return before, after
}
