package preview

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// An outline's own keys are in parentheses, as they are no fields of the object.
const (
	// contentKey holds the size and digest of the whole object, and so changes with any field.
	contentKey = "(content)"
	// changedKey holds the live value of each field that has drifted, by its path.
	changedKey = "(changed in the cluster)"
)

// mostChanged bounds the drift that an outline lists. Another release of a CRD differs in hundreds of fields.
const mostChanged = 20

// outline returns an object's identity, what it runs, serves or allows, and the
// summary of its content. The identity keeps its place, for when the inventory is lost.
func outline(object map[string]any, content string) map[string]any {
	ref := artifact.RefOf(object)
	shown := identityOf(ref)
	shown[contentKey] = content
	maps.Copy(shown, essentials(ref.GroupKind(), object))
	return shown
}

// identityOf returns an object that has nothing but its identity.
func identityOf(ref artifact.Ref) map[string]any {
	metadata := map[string]any{"name": ref.Name}
	if ref.Namespace != "" {
		metadata["namespace"] = ref.Namespace
	}
	return map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": metadata}
}

func essentials(kind schema.GroupKind, object map[string]any) map[string]any {
	const rbac = "rbac.authorization.k8s.io"
	switch pod, _, hasPods := kinds.PodTemplatePaths(kind); {
	case hasPods:
		containers := slices.Concat(listAt(object, pod.Key("initContainers")), listAt(object, pod.Key("containers")))
		return map[string]any{changes.ImagesKey: joined(containers, "image")}
	case kinds.IsCRD(kind):
		served := slices.DeleteFunc(listAt(object, expr.Keys("spec", "versions")), func(version any) bool { return textAt(version, "served") != "true" })
		return map[string]any{"(serves)": joined(served, "name")}
	case kind.Group == rbac && object["roleRef"] != nil:
		return map[string]any{"(role)": textAt(object["roleRef"], "name"), "(subjects)": linesOf(object, "subjects", subjectLine)}
	case kind.Group == rbac:
		return map[string]any{"(rules)": linesOf(object, "rules", ruleLine)}
	default:
		return nil
	}
}

func subjectLine(subject any) string {
	return textAt(subject, "kind") + " " + path.Join(textAt(subject, "namespace"), textAt(subject, "name"))
}

// ruleLine reads as in "get, list on deployments named web in apps".
func ruleLine(rule any) string {
	line := textAt(rule, "verbs") + " on " + textAt(rule, "resources") + textAt(rule, "nonResourceURLs")
	if names := textAt(rule, "resourceNames"); names != "" {
		line += " named " + names
	}
	if groups := listAt(rule, expr.Keys("apiGroups")); len(groups) > 0 && !slices.Equal(groups, []any{""}) {
		line += " in " + textAt(rule, "apiGroups")
	}
	return line
}

// listAt returns a copy of the list at a path, or nil if there is none.
func listAt(tree any, at expr.Path) []any {
	found, _ := at.Get(tree)
	list, _ := found.([]any)
	return slices.Clone(list)
}

// textAt spells a field, or the items of a list, on one line.
func textAt(tree any, key string) string {
	found, _ := expr.Keys(key).Get(tree)
	list, isList := found.([]any)
	if !isList && found != nil {
		return fmt.Sprint(found)
	}
	texts := make([]string, len(list))
	for i, item := range list {
		texts[i] = cmp.Or(fmt.Sprint(item), `""`)
	}
	return strings.Join(texts, ", ")
}

func joined(objects []any, key string) string {
	texts := make([]string, len(objects))
	for i, object := range objects {
		texts[i] = textAt(object, key)
	}
	return strings.Join(texts, ", ")
}

func linesOf(object map[string]any, key string, line func(any) string) []any {
	lines := []any{}
	for _, item := range listAt(object, expr.Keys(key)) {
		lines = append(lines, line(item))
	}
	return lines
}

// outlineWithDrift lists the drift in an outline, which lacks the fields themselves.
func outlineWithDrift(shown map[string]any, fields []artifact.FieldDrift) map[string]any {
	changed := map[string]any{}
	for _, field := range fields[:min(len(fields), mostChanged)] {
		live := summarized("", field.Live)
		switch {
		case field.Absent:
			live = "<removed>"
		case field.Sensitive:
			live = expr.MaskText
		}
		changed[field.Path.String()] = live
	}
	if more := len(fields) - mostChanged; more > 0 {
		changed["(more)"] = fmt.Sprintf("%d fields", more)
	}
	return expr.Keys(changedKey).Set(shown, changed)
}
