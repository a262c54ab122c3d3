package preview

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// The sizes, in bytes, past which a text and a CRD's schema are shown as size and digest.
const (
	longestText   = 16 << 10
	largestSchema = 1 << 10
)

// JSON returns the entry as a plan shows it: its object or, for a collection,
// its objects by name. An unknown or inactive entry has none, and gives "".
func (e Entry) JSON() string {
	if e.Unknown || e.Inactive {
		return ""
	}
	if !e.Collection {
		return encode(e.shown(e.Objects[0]))
	}
	uses := map[string]int{}
	for _, object := range e.Objects {
		uses[metadataText(object, "name")]++
	}
	items := make(map[string]any, len(e.Objects))
	for i, object := range e.Objects {
		key := metadataText(object, "name")
		if uses[key] > 1 {
			key = metadataText(object, "namespace") + "/" + key
		}
		if _, taken := items[key]; taken {
			// Names that only the cluster can give all read the same.
			key = fmt.Sprintf("%s [%d]", key, i)
		}
		items[key] = e.shown(object)
	}
	return encode(items)
}

// shown keeps an object with a secret whole, as its masks tell which drift may not be shown.
func (e Entry) shown(object map[string]any) any {
	whole := Display(object)
	if fields, _ := whole.(map[string]any); e.Outlined && !holdsMask(fields) {
		return outline(fields, summary(encode(object)))
	}
	return whole
}

func metadataText(object any, field string) string {
	switch value, _ := expr.Keys("metadata", field).Get(object); value := value.(type) {
	case expr.Symbolic:
		return value.Text
	case string:
		return value
	default:
		return ""
	}
}

// Display returns an object without its ownership labels and annotations, and with its bulky parts summarized.
func Display(object map[string]any) any {
	var tree any = object
	for _, field := range []string{"labels", "annotations"} {
		tree = expr.Keys("metadata", field).Replace(tree, func(entries any) (any, bool) {
			all, ok := entries.(map[string]any)
			if !ok || len(all) == 0 {
				return entries, true
			}
			others := maps.Clone(all)
			maps.DeleteFunc(others, func(key string, _ any) bool { return artifact.IsOurKey(key) })
			return others, len(others) > 0
		})
	}
	return summarized("", tree)
}

func summarized(key string, tree any) any {
	switch tree := tree.(type) {
	case string:
		if len(tree) > longestText {
			return summary(tree)
		}
	case expr.Symbolic:
		return summarized(key, tree.Text)
	case []any:
		list := make([]any, len(tree))
		for i, item := range tree {
			list[i] = summarized("", item)
		}
		return list
	case map[string]any:
		if key == schemaKey {
			if encoded := encode(tree); len(encoded) > largestSchema {
				return summary(encoded)
			}
		}
		object := make(map[string]any, len(tree))
		for name, field := range tree {
			object[name] = summarized(name, field)
		}
		return object
	}
	return tree
}

func summary(content string) string {
	digest := sha256.Sum256([]byte(content))
	return fmt.Sprintf("<%d bytes, sha256:%x>", len(content), digest[:8])
}

// encode cannot fail: a preview holds JSON, and placeholders other than expr.Unknown.
func encode(tree any) string {
	encoded, err := canon.MarshalTree(tree)
	if err != nil {
		panic("preview: " + err.Error())
	}
	return string(encoded)
}
