package source

import (
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// crds reads a list of paths, texts and objects, and keeps the CRDs among what they hold.
func crds(a argument) []*expr.Value {
	var all []*expr.Value
	for _, item := range a.items() {
		var objects []*expr.Value
		complete := a.whole(func() {
			if isPath(item.value) {
				objects = fileObjects(item)
			} else {
				objects = literalObjects(item)
			}
		})
		objects = slices.DeleteFunc(objects, func(object *expr.Value) bool {
			_, _, isCRD := plan.DefinedKind(object)
			return !isCRD
		})
		if complete && len(objects) == 0 {
			item.place.Source = "" // What was given in the place of a CRD may hold a secret.
			a.report(item.errorf("holds no CustomResourceDefinition").Fix("Give the path or the text of one, or of a bundle that has some."))
		}
		all = append(all, objects...)
	}
	return all
}

// isPath tells a path from a manifest, which has several lines or is JSON.
func isPath(v *expr.Value) bool {
	text, isText := v.Text()
	return isText && !strings.Contains(text, "\n") && !strings.HasPrefix(strings.TrimSpace(text), "{")
}
