package kinds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// maxTypos is how far a kind may be from a built-in one and still be taken for it.
const maxTypos = 2

// Suggest returns the built-in kind that was probably meant by an unknown one: a misspelt kind, a wrong or removed
// version, or a wrong group. It has no suggestion for a known kind, or for a group that may be a CRD's.
func Suggest(apiVersion, kind string) (schema.GroupVersionKind, bool) {
	given := schema.FromAPIVersionAndKind(apiVersion, kind)
	if _, carried := goTypes()[given]; carried || mayBeCustomGroup(given.Group) {
		return schema.GroupVersionKind{}, false
	}
	typos := func(gvk schema.GroupVersionKind) int {
		return levenshtein.Distance(strings.ToLower(kind), strings.ToLower(gvk.Kind), nil)
	}
	var near []schema.GroupVersionKind
	for gvk := range goTypes() {
		// Two edits turn one short name into another: Job, Pod, Node, Role.
		allowed := min(maxTypos, len(gvk.Kind)/3)
		if len(kind) <= len(gvk.Kind)+allowed && typos(gvk) <= allowed {
			near = append(near, gvk)
		}
	}
	if len(near) == 0 {
		return schema.GroupVersionKind{}, false
	}
	return slices.MinFunc(near, func(a, b schema.GroupVersionKind) int {
		return cmp.Or(
			cmp.Compare(typos(a), typos(b)),
			cmp.Compare(groupVersionDistance(given, a), groupVersionDistance(given, b)),
			version.CompareKubeAwareVersionStrings(b.Version, a.Version),
			cmp.Compare(a.String(), b.String()),
		)
	}), true
}

func groupVersionDistance(a, b schema.GroupVersionKind) int {
	switch {
	case a.Group != b.Group:
		return 2
	case a.Version != b.Version:
		return 1
	}
	return 0
}

// mayBeCustomGroup relies on the rule that a CRD's group has a dot.
func mayBeCustomGroup(group string) bool {
	for gvk := range goTypes() {
		if gvk.Group == group {
			return false
		}
	}
	return strings.Contains(group, ".")
}
