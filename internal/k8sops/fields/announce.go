package fields

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// announced stands for the digest of a value that may or may not have been written.
const announced = "?"

// Announce returns a record, which may be empty, with the fields that d would add
// to it or make secret. Stored ahead of the write, it lets a later run remove and
// mask them, should this one never learn what it did. It holds nothing of their values.
func (d Declared) Announce(record string) string {
	object := d.Object()
	root := rootOf(object, "")
	root.recorded = parse(record)
	coming := d.record(recorder{object: object, shapeOnly: true}, root)
	text, _ := canon.MarshalTree(root.recorded.with(coming).encode()) // strings, in maps and lists
	return string(text)
}

// with adds to n, which may be nil, what only coming has.
func (n *node) with(coming *node) *node {
	switch {
	case n == nil:
		return coming
	case n.form == objectForm && coming.form == objectForm:
		for key, field := range coming.fields {
			n.fields[key] = n.fields[key].with(field)
		}
	case n.keys != nil && slices.Equal(n.keys, coming.keys):
		recorded := n.itemsByID()
		for _, item := range coming.items {
			if was := recorded[item.id]; was != nil {
				*was = *was.with(item)
			} else {
				n.items = append(n.items, item)
			}
		}
	case n.isSecret():
	case (len(coming.fields) > 0 || coming.keys != nil && len(coming.items) > 0) && !n.hasSecret():
		return coming // what was written as a whole, or not known yet, gets parts
	case coming.hasSecret():
		return &node{form: sensitiveForm, id: n.id}
	}
	return n
}

// isOthers reports whether a value was only announced, and another manager has
// it. Our write then never came, or has been written over.
func (n *node) isOthers(at place) bool { return at.foreign() && n.isAnnounced() }

// isAnnounced reports whether nothing of a value is known to have been written.
func (n *node) isAnnounced() bool {
	return n.has(func(n *node) bool { return n.got == announced }) &&
		!n.has(func(n *node) bool { return n.got != announced && n.got != "" })
}
