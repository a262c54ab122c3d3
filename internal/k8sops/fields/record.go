package fields

import (
	"encoding/json"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// record is what the inventory keeps of an object's last write.
type record struct {
	recordHeader
	// fields is nil if there is no record.
	fields *node
}

// recordHeader is what version 2 has besides the fields. Version 1 is the bare
// tree of the fields, and reads as a zero header.
type recordHeader struct {
	Version int `json:"version"`
	// Extras has a digest of each undeclared value, and each order of items, that would be drift, had it not been in the server's reply.
	Extras []string `json:"extras,omitempty"`
	// Predecessors names the managers whose fields we take over by declaring them.
	Predecessors []string `json:"predecessors,omitempty"`
	// Ignored has the ignored paths, which are no extras even if nothing around them is declared.
	Ignored []expr.Path `json:"ignored,omitempty"`
}

const recordVersion = 2

type storedRecord struct {
	recordHeader
	Fields any `json:"fields"`
}

// parse reads a record. One that is damaged counts as none.
func parse(text string) record {
	var stored storedRecord
	if json.Unmarshal([]byte(text), &stored) != nil || stored.Version != recordVersion {
		stored = storedRecord{}
		_ = json.Unmarshal([]byte(text), &stored.Fields) // a failure leaves it nil
	}
	if _, isTree := stored.Fields.(map[string]any); !isTree {
		return record{}
	}
	return record{stored.recordHeader, decode(stored.Fields)}
}

// over puts the record of a write by manager beside the live object. Our default name is always a predecessor.
func (r record) over(live map[string]any, manager string) *cursor {
	predecessors := append([]string{policy.DefaultFieldManager}, r.Predecessors...)
	return &cursor{place: rootOf(live, manager, predecessors...), last: r.fields}
}

func (r record) String() string {
	// Neither can fail: a record is made of strings, in maps and lists.
	text, _ := canon.MarshalTree(r.fields.encode())
	if r.Version == recordVersion {
		text, _ = json.Marshal(storedRecord{r.recordHeader, json.RawMessage(text)})
	}
	return string(text)
}

// Record returns the record to keep after the server has replied to a write of
// d by manager. The basis is the one of that write.
func (d Declared) Record(reply map[string]any, manager string, basis Basis) string {
	before := basis.compare(d, reply)
	r := record{recordHeader: recordHeader{Version: recordVersion, Ignored: d.ignore}}
	for _, m := range before.managers {
		if (m.role == us || m.role == predecessor) && m.name() != manager && !slices.Contains(r.Predecessors, m.name()) {
			r.Predecessors = append(r.Predecessors, m.name())
		}
	}
	slices.Sort(r.Predecessors)
	root := before.place
	if manager != basis.Last.Manager {
		root = rootOf(reply, manager, r.Predecessors...)
	}
	r.fields = d.record(recorder{cooperative: basis.Cooperative}, root)
	after := &cursor{place: root, last: r.fields}
	for _, extra := range (extraFinder{exclusive: basis.Exclusive, ignored: d.ignore}).below(after) {
		r.Extras = append(r.Extras, extra.fingerprint())
	}
	for _, list := range reorderedLists(after) {
		r.Extras = append(r.Extras, list.id())
	}
	return r.String()
}

// RecordImport returns a record as if we had written d, whose fields others wrote.
// It is of version 1, and so leaves it to the first write to name our predecessors.
func (d Declared) RecordImport(live map[string]any, manager string) string {
	return record{fields: d.record(recorder{}, rootOf(live, manager))}.String()
}

// Digest tells one definition from another. Sensitive and ignored values do not count.
func (d Declared) Digest() string {
	return digest(record{fields: d.record(recorder{cooperative: true}, rootOf(d.Object(), ""))}.String())
}

func (d Declared) record(r recorder, root place) *node { return r.value(d.content(), root) }

type recorder struct {
	// cooperative does not take the live values for what the server made of ours, as they may be those of others.
	cooperative bool
	// intent records that each value is about to be written, in place of its digests.
	intent bool
}

// bulky is the number of values past which an atomic list is recorded as one leaf.
const bulky = 200

func (r recorder) value(declared any, at place) *node {
	switch declared := declared.(type) {
	case ignored:
		if count[secret](declared) > 0 {
			return &node{form: ignoredSecretForm}
		}
		return &node{form: ignoredForm}
	case secret:
		return r.sensitive(at, declared.asText)
	case []any:
		return r.list(declared, at)
	case map[string]any:
		if _, isObject := at.live.(map[string]any); isObject || (at.live == nil && len(declared) > 0) {
			n := &node{form: objectForm, fields: make(map[string]*node, len(declared))}
			for key, field := range declared {
				ofField := r
				ofField.cooperative = r.cooperative || at.fillsIn(declared, key)
				n.fields[key] = ofField.value(field, at.field(key))
			}
			return n
		}
		if count[secret](declared) > 0 {
			return r.sensitive(at, false)
		}
	}
	if declared = plain(declared); r.cooperative {
		return r.leaf(declared, declared)
	}
	return r.leaf(declared, at.live)
}

func (r recorder) leaf(declared, got any) *node {
	if r.intent {
		return &node{sent: intended, got: intended}
	}
	return &node{sent: digest(declared), got: digest(got)}
}

func (r recorder) sensitive(at place, asText bool) *node {
	n := &node{form: sensitiveForm, got: absent, asText: asText}
	if r.intent {
		n.got = intended
	} else if at.live != nil {
		n.got = at.witness()
	}
	return n
}

func (r recorder) list(declared []any, at place) *node {
	n := &node{form: listForm, keys: at.listKeys().usableFor(declared)}
	if n.keys != nil {
		placeOf := at.items(n.keys)
		for i, position := range n.keys.match(declared, at.asList()) {
			item := placeOf(position)
			n.items = append(n.items, r.value(declared[i], item))
			if position >= 0 {
				n.items[i].id = n.keys.id(item.live)
			}
		}
		return n
	}
	if count[secret](declared) > 0 {
		// Admission may move items about, and so put a secret under another's digest.
		return r.sensitive(at, false)
	}
	if r.cooperative {
		at.live = plain(declared)
	}
	hasIgnored := count[ignored](declared) > 0
	switch aligned := len(at.asList()) == len(declared); {
	case !aligned && hasIgnored:
		return &node{form: ignoredForm}
	case !aligned, len(declared) == 0, !hasIgnored && count[any](declared) > bulky:
		return r.leaf(declared, at.live)
	}
	for i, item := range declared {
		n.items = append(n.items, r.value(item, at.index(i)))
	}
	return n
}
