package fields

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// node is the record of one declared value.
type node struct {
	form form
	// sent and got are digests of a leaf, as declared and as returned. A
	// sensitive node has only got, which is its witness.
	sent, got string
	asText    bool
	fields    map[string]*node
	keys      listKeys
	items     []*node
	// id identifies an item of a keyed list. It is empty if the server did not return the item.
	id string
}

type form int

const (
	leafForm form = iota
	objectForm
	listForm
	sensitiveForm
	ignoredForm
	// ignoredSecretForm is not watched, but has to be masked.
	ignoredSecretForm
)

// bulky is the number of values past which an atomic list is recorded as one leaf.
const bulky = 200

var (
	absent    = digest(nil)
	emptyMap  = digest(map[string]any{})
	emptyList = digest([]any{})
)

// digest has 48 bits: it only has to tell a value from the next one in its place.
func digest(value any) string {
	encoded, _ := json.Marshal(value) // only an unknown value fails, and none is ever recorded
	sum := sha256.Sum256(encoded)
	return base64.RawStdEncoding.EncodeToString(sum[:6])
}

// Record returns the text to keep after the server has returned an object for
// d, written as manager. The values of a cooperative object may be those of
// others, and so are not taken for what the server made of ours.
func (d Declared) Record(returned map[string]any, manager string, cooperative bool) string {
	text, _ := canon.MarshalTree(d.record(recorder{object: returned, cooperative: cooperative}, rootOf(returned, manager)).encode()) // strings, in maps and lists
	return string(text)
}

// Digest tells one definition from another. Sensitive and ignored values do not count.
func (d Declared) Digest() string { return digest(d.Record(d.Object(), "", true)) }

func (d Declared) record(r recorder, root place) *node {
	var tree any = d.tree
	for _, identity := range []expr.Path{expr.Keys("apiVersion"), expr.Keys("kind"), expr.Keys("metadata", "name"), expr.Keys("metadata", "namespace")} {
		tree = identity.Remove(tree)
	}
	return r.value(tree, r.object, root)
}

type recorder struct {
	object      map[string]any
	cooperative bool
	// shapeOnly announces each value, in place of its digests.
	shapeOnly bool
}

func (r recorder) value(declared, got any, at place) *node {
	switch declared := declared.(type) {
	case ignored:
		if count[secret](declared) > 0 {
			return &node{form: ignoredSecretForm}
		}
		return &node{form: ignoredForm}
	case secret:
		return r.sensitive(got, at, declared.asText)
	case []any:
		return r.list(declared, got, at)
	case map[string]any:
		if returned, isObject := got.(map[string]any); isObject || (got == nil && len(declared) > 0) {
			n := &node{form: objectForm, fields: make(map[string]*node, len(declared))}
			for key, field := range declared {
				n.fields[key] = r.value(field, returned[key], at.field(key))
			}
			return n
		}
		if count[secret](declared) > 0 {
			return r.sensitive(got, at, false)
		}
	}
	if declared = plain(declared); r.cooperative {
		got = declared
	}
	return r.leaf(declared, got)
}

func (r recorder) leaf(declared, got any) *node {
	if r.shapeOnly {
		return &node{sent: announced, got: announced}
	}
	return &node{sent: digest(declared), got: digest(got)}
}

func (r recorder) sensitive(got any, at place, asText bool) *node {
	n := &node{form: sensitiveForm, got: absent, asText: asText}
	if r.shapeOnly {
		n.got = announced
	} else if got != nil {
		n.got = at.witness(r.object)
	}
	return n
}

func (r recorder) list(declared []any, got any, at place) *node {
	returned, _ := got.([]any)
	n := &node{form: listForm, keys: at.listKeys().usableFor(declared)}
	if n.keys != nil {
		placeOf := at.items(n.keys)
		for i, position := range n.keys.match(declared, returned) {
			var item any
			if position >= 0 {
				item = returned[position]
			}
			n.items = append(n.items, r.value(declared[i], item, placeOf(item)))
			if position >= 0 {
				n.items[i].id = n.keys.id(item)
			}
		}
		return n
	}
	if r.cooperative && count[secret](declared) == 0 {
		returned, _ = plain(declared).([]any)
		got = returned
	}
	hasIgnored := count[ignored](declared) > 0
	switch aligned := len(returned) == len(declared); {
	case count[secret](declared) > 0:
		// Admission may move items about, and so put a secret under another's digest.
		return r.sensitive(got, at, false)
	case !aligned && hasIgnored:
		return &node{form: ignoredForm}
	case !aligned, len(declared) == 0, !hasIgnored && count[any](declared) > bulky:
		return r.leaf(declared, got)
	}
	for i, item := range declared {
		n.items = append(n.items, r.value(item, returned[i], place{}))
	}
	return n
}

// declares reports whether n was recorded for this very value. Of a sensitive one it cannot tell.
func (n *node) declares(declared any) bool {
	if n == nil {
		return false
	}
	switch n.form {
	case leafForm:
		return n.sent == digest(plain(declared))
	case objectForm:
		object, ok := declared.(map[string]any)
		return ok && maps.EqualFunc(n.fields, object, (*node).declares)
	case listForm:
		list, ok := declared.([]any)
		return ok && slices.EqualFunc(n.items, list, (*node).declares)
	case sensitiveForm:
		return false
	default:
		_, ok := declared.(ignored)
		return ok
	}
}

func (n *node) field(key string) *node {
	if n == nil {
		return nil
	}
	return n.fields[key]
}

// has reports whether n, or a node below it, passes a test.
func (n *node) has(test func(*node) bool) bool {
	for _, field := range n.fields {
		if field.has(test) {
			return true
		}
	}
	return test(n) || slices.ContainsFunc(n.items, func(item *node) bool { return item.has(test) })
}

// The first characters of the leaves that are no digests.
const (
	ignoredTag       = "-"
	ignoredSecretTag = "~"
	sensitiveTag     = "!"
	stringDataTag    = "$"
)

// encode mirrors the object. A leaf is "SENT", or "SENT:GOT" if they differ. A
// list starts with its keys and, if it has any, each item follows its id.
func (n *node) encode() any {
	switch n.form {
	case objectForm:
		object := make(map[string]any, len(n.fields))
		for key, field := range n.fields {
			object[key] = field.encode()
		}
		return object
	case listForm:
		list := []any{strings.Join(n.keys, ",")}
		for _, item := range n.items {
			if n.keys != nil {
				list = append(list, item.id)
			}
			list = append(list, item.encode())
		}
		return list
	case ignoredForm:
		return ignoredTag
	case ignoredSecretForm:
		return ignoredSecretTag
	case sensitiveForm:
		if n.asText {
			return stringDataTag + n.got
		}
		return sensitiveTag + n.got
	default:
		if n.sent == n.got {
			return n.sent
		}
		return n.sent + ":" + n.got
	}
}

// parse reads a record. It gives nil for none, and for one that is damaged.
func parse(record string) *node {
	var tree map[string]any
	if json.Unmarshal([]byte(record), &tree) != nil {
		return nil
	}
	return decode(tree)
}

func decode(tree any) *node {
	switch tree := tree.(type) {
	case map[string]any:
		n := &node{form: objectForm, fields: make(map[string]*node, len(tree))}
		for key, field := range tree {
			n.fields[key] = decode(field)
		}
		return n
	case []any:
		if len(tree) > 0 {
			return decodeList(tree[0], tree[1:])
		}
	case string:
		if tree != "" {
			return decodeLeaf(tree)
		}
	}
	return &node{form: ignoredForm}
}

func decodeList(keys any, rest []any) *node {
	n, width := &node{form: listForm}, 1
	if names, _ := keys.(string); names != "" {
		n.keys, width = strings.Split(names, ","), 2
	}
	for parts := range slices.Chunk(rest, width) {
		item := decode(parts[len(parts)-1])
		if n.keys != nil {
			item.id, _ = parts[0].(string)
		}
		n.items = append(n.items, item)
	}
	return n
}

func decodeLeaf(text string) *node {
	switch tag := text[:1]; tag {
	case ignoredTag:
		return &node{form: ignoredForm}
	case ignoredSecretTag:
		return &node{form: ignoredSecretForm}
	case sensitiveTag, stringDataTag:
		return &node{form: sensitiveForm, got: text[1:], asText: tag == stringDataTag}
	}
	sent, got, differs := strings.Cut(text, ":")
	if !differs {
		got = sent
	}
	return &node{sent: sent, got: got}
}
