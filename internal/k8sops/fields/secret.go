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
	if !slices.ContainsFunc(root.managers, func(m manager) bool { return m.ours }) {
		return nil
	}
	data, _ := secret["data"].(map[string]any)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(data)), func(key string) bool {
		return len(root.field("data").field(key).managers) > 0 || len(root.field("stringData").field(key).managers) > 0
	})
}
