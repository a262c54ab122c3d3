package fields

import "slices"

// intended stands for the digest of a value that may or may not have been written.
const intended = "?"

// RecordIntent returns a record, which may be empty, with the fields that d would add
// to it or make secret. Stored ahead of the write, it lets a later run remove and
// mask them, should this one never learn what it did. It holds nothing of their values.
func (d Declared) RecordIntent(text string) string {
	stored, root := parse(text), rootOf(d.Object(), "")
	root.recorded = stored.fields
	stored.fields = stored.fields.with(d.record(recorder{intent: true}, root))
	return stored.String()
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

// isUnwritten reports whether a value has no record, or only that of an intent to write it.
func (n *node) isUnwritten() bool {
	return n == nil || (!n.has(func(n *node) bool { return n.got != intended && n.got != "" }) && n.has(func(n *node) bool { return n.got == intended }))
}
