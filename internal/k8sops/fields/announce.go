package fields

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// announced stands for the digest of a value that may or may not have been written.
const announced = "?"

// Announce returns a record with the fields that d would add to it. Stored ahead
// of the write, it lets a later run remove them, should this one be killed
// before it can record what it did. It holds nothing of their values.
func (d Declared) Announce(record string) string {
	last := parse(record)
	if last == nil {
		return record
	}
	text, _ := canon.MarshalTree(last.with(d.record(recorder{d.Object(), true}, "")).encode()) // strings, in maps and lists
	return string(text)
}

// with adds to n, which may be nil, what only coming has.
func (n *node) with(coming *node) *node {
	switch {
	case n == nil:
		coming.forgetValues()
		return coming
	case n.form == objectForm:
		for key, field := range coming.fields {
			n.fields[key] = n.fields[key].with(field)
		}
	case n.keys != nil && slices.Equal(n.keys, coming.keys):
		recorded := n.itemsByID()
		for _, item := range coming.items {
			if merged := recorded[item.id].with(item); merged == item {
				n.items = append(n.items, item)
			}
		}
	}
	return n
}

func (n *node) forgetValues() {
	n.sent, n.got = announced, announced
	for _, child := range n.children() {
		child.forgetValues()
	}
}

func (n *node) children() []*node {
	return slices.AppendSeq(slices.Clone(n.items), maps.Values(n.fields))
}

// isOthers reports whether a value was only announced, and another manager has
// it. Our write then never came, or has been written over.
func (n *node) isOthers(at place) bool { return n.isAnnounced() && at.foreign() }

func (n *node) isAnnounced() bool {
	children := n.children()
	return n.got == announced || len(children) > 0 && !slices.ContainsFunc(children, func(child *node) bool { return !child.isAnnounced() })
}
