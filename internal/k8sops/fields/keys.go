package fields

import "slices"

// listKeys names the fields that identify the items of a list.
type listKeys []string

// setKeys are those of a set, whose items are their own keys.
var setKeys = listKeys{"."}

func (k listKeys) isSet() bool { return slices.Equal(k, setKeys) }

func (k listKeys) of(item any) []any {
	if k.isSet() {
		return []any{item}
	}
	if wrapped, ok := item.(ignored); ok {
		item = wrapped.value
	}
	if wrapped, ok := item.(secret); ok {
		return []any{wrapped}
	}
	object, _ := item.(map[string]any)
	values := make([]any, len(k))
	for i, key := range k {
		values[i] = object[key]
	}
	return values
}

// id identifies an item. Ports are the only built-in items with a key that has a default.
func (k listKeys) id(item any) string {
	values, _ := plain(k.of(item)).([]any)
	if i := slices.Index(k, "protocol"); i >= 0 && i < len(values) && values[i] == nil {
		values[i] = "TCP"
	}
	return digest(values)
}

// usableFor returns k if it tells the declared items apart by fields that are not secret.
func (k listKeys) usableFor(items []any) listKeys {
	seen := map[string]bool{}
	for _, item := range items {
		if k == nil || count[secret](k.of(item)) > 0 || seen[k.id(item)] {
			return nil
		}
		seen[k.id(item)] = true
	}
	return k
}

// index gives the position of the first live item of each id.
func (k listKeys) index(live []any) map[string]int {
	positions := make(map[string]int, len(live))
	for i, item := range slices.Backward(live) {
		positions[k.id(item)] = i
	}
	return positions
}

// match gives the position in live of each declared item, or -1. A key that an
// item leaves to its default matches any value, if no item is a closer match.
func (k listKeys) match(declared, live []any) []int {
	positions, taken := k.index(live), map[int]bool{}
	matches := make([]int, len(declared))
	for i, item := range declared {
		matches[i] = -1
		if position, found := positions[k.id(item)]; found {
			matches[i], taken[position] = position, true
		}
	}
	for i, item := range declared {
		keys := k.of(item)
		if matches[i] >= 0 || !slices.ContainsFunc(keys, func(key any) bool { return key == nil }) {
			continue
		}
		for position, candidate := range live {
			if !taken[position] && slices.EqualFunc(keys, k.of(candidate), func(a, b any) bool { return a == nil || digest(plain(a)) == digest(b) }) {
				matches[i], taken[position] = position, true
				break
			}
		}
	}
	return matches
}
