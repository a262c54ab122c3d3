package fields

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Mask returns an object with expr.Masked for each field that is sensitive in d
// or was at the last write. Either may be zero.
func (d Declared) Mask(object map[string]any, last artifact.Written) map[string]any {
	var masked any = object
	if d.tree != nil {
		masked = d.record(recorder{}, rootOf(object, "")).mask(masked)
	}
	result, _ := parse(last.Fields).fields.mask(masked).(map[string]any)
	return result
}

// Nameable cuts each path at the value that Mask hides in any of the objects, as its keys are secret too.
func (d Declared) Nameable(paths []expr.Path, last artifact.Written, objects ...map[string]any) []expr.Path {
	if len(paths) == 0 {
		return nil
	}
	cut := slices.Clone(paths)
	for _, object := range objects {
		masked := d.Mask(object, last)
		for i, path := range cut {
			for length := range path {
				if value, _ := path[:length].Get(masked); value == (expr.Masked{}) {
					cut[i] = path[:length]
				}
			}
		}
	}
	return slices.CompactFunc(cut, slices.Equal)
}

func (n *node) mask(live any) any {
	if n == nil || live == nil || !n.hasSecret() {
		return live
	}
	if object, ok := live.(map[string]any); ok && n.form == objectForm {
		masked := maps.Clone(object)
		for key, field := range object {
			masked[key] = n.fields[key].mask(field)
		}
		return masked
	}
	if items, ok := live.([]any); ok && n.keys != nil {
		masked, recorded := slices.Clone(items), n.itemsByID()
		for i, item := range items {
			masked[i] = recorded[n.keys.id(item)].mask(item)
		}
		return masked
	}
	return expr.Masked{}
}
