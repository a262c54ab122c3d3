package fields

import (
	"maps"
	"slices"
)

// UnmanagedKeys gives the keys of a Secret's data that no manager has, as data
// or as stringData. An applier leaves such a key behind when it stops sending it
// as stringData. There are none unless applier manages something of the Secret.
func UnmanagedKeys(secret map[string]any, applier string) []string {
	root := rootOf(secret, applier)
	if !root.heldBy(us) {
		return nil
	}
	data, texts := root.field("data"), root.field("stringData")
	return slices.DeleteFunc(slices.Sorted(maps.Keys(data.asMap())), func(key string) bool {
		return len(data.field(key).holders) > 0 || len(texts.field(key).holders) > 0
	})
}

// StringDataKeys gives, in order, the keys that a manager has applied to a Secret as stringData.
func StringDataKeys(secret map[string]any, manager string) []string {
	var keys []string
	for _, h := range rootOf(secret, manager).field("stringData").holders {
		for _, element := range h.elements() {
			if h.role == us && element.FieldName != nil {
				keys = append(keys, *element.FieldName)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
