package fields

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Drift returns the fields that we set, and that are no longer as the server
// returned them after the last write. With staleSecrets, all sensitive ones count.
func Drift(last artifact.Written, live map[string]any, staleSecrets bool) []artifact.FieldDrift {
	record := parse(last.Fields)
	if record == nil || record.isAnnounced() {
		return nil
	}
	c := comparison{object: live, staleSecrets: staleSecrets}
	c.value(record, live, nil, rootOf(live, last.Manager))
	return c.found
}

type comparison struct {
	object       map[string]any
	staleSecrets bool
	found        []artifact.FieldDrift
}

// holds reports whether a live value without secrets is as n recorded it.
func (n *node) holds(live any, at place) bool {
	var c comparison
	c.value(n, live, nil, at)
	return len(c.found) == 0
}

func (c *comparison) value(n *node, live any, path expr.Path, at place) {
	switch n.form {
	case leafForm:
		// An empty map or keyed list says nothing about what others put in it.
		open := n.sent == emptyMap || (n.sent == emptyList && at.listKeys() != nil)
		if !open && n.got != digest(live) {
			c.report(n, live, path)
		}
	case sensitiveForm:
		if c.staleSecrets || n.got != (recorder{object: c.object}).sensitive(live, at, false).got {
			c.report(n, live, path)
		}
	case objectForm:
		object, isObject := live.(map[string]any)
		if !isObject && (live != nil || len(n.fields) == 0) {
			c.report(n, live, path)
			return
		}
		for _, key := range slices.Sorted(maps.Keys(n.fields)) {
			c.value(n.fields[key], object[key], path.Key(key), at.field(key))
		}
	case listForm:
		c.list(n, live, path, at)
	default:
	}
}

func (c *comparison) list(n *node, live any, path expr.Path, at place) {
	items, _ := live.([]any)
	if n.keys == nil {
		if len(items) != len(n.items) {
			c.report(n, live, path)
			return
		}
		for i, item := range n.items {
			c.value(item, items[i], path.Index(i), place{})
		}
		return
	}
	positions, placeOf := n.keys.index(items), at.items(n.keys)
	for i, item := range n.items {
		if position, found := positions[item.id]; found {
			c.value(item, items[position], path.Index(i), placeOf(items[position]))
		} else if item.id != "" && !item.isIgnored() {
			c.report(item, nil, path.Index(i))
		}
	}
}

func (c *comparison) report(n *node, live any, path expr.Path) {
	if live == nil && n.isAnnounced() {
		return
	}
	if n.asText {
		path = expr.Keys("stringData").Join(path[1:]...)
	}
	drift := artifact.FieldDrift{Path: path, Absent: live == nil, Sensitive: n.hasSecret()}
	if !drift.Sensitive {
		drift.Live = live
	}
	c.found = append(c.found, drift)
}

func (n *node) isIgnored() bool { return n.form == ignoredForm || n.form == ignoredSecretForm }

func (n *node) isSecret() bool { return n.form == sensitiveForm || n.form == ignoredSecretForm }

func (n *node) hasSecret() bool { return n.has((*node).isSecret) }

// Mask returns an object with expr.Masked for each field that is sensitive in d
// or was at the last write. Either may be zero.
func (d Declared) Mask(object map[string]any, last artifact.Written) map[string]any {
	var masked any = object
	if d.tree != nil {
		masked = d.record(recorder{object: object}, rootOf(object, "")).mask(masked)
	}
	result, _ := parse(last.Fields).mask(masked).(map[string]any)
	return result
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

func (n *node) itemsByID() map[string]*node {
	byID := map[string]*node{}
	if n != nil {
		for _, item := range n.items {
			byID[item.id] = item
		}
	}
	return byID
}
