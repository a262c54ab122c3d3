package fields

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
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

var (
	absent    = digest(nil)
	emptyMap  = digest(map[string]any{})
	emptyList = digest([]any{})
	emptyText = digest("")
)

// digest has 48 bits: it only has to tell a value from the next one in its place.
func digest(value any) string {
	encoded, _ := json.Marshal(value) // only an unknown value fails, and none is ever recorded
	sum := sha256.Sum256(encoded)
	return base64.RawStdEncoding.EncodeToString(sum[:6])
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

func (n *node) isIgnored() bool {
	return n != nil && (n.form == ignoredForm || n.form == ignoredSecretForm)
}

func (n *node) isSecret() bool {
	return n != nil && (n.form == sensitiveForm || n.form == ignoredSecretForm)
}

func (n *node) hasSecret() bool { return n != nil && n.has((*node).isSecret) }

// setNothing reports whether we sent a null or an empty value, which the server did not store.
func (n *node) setNothing() bool {
	return n != nil && n.got == absent && (n.sent == absent || n.sent == emptyMap || n.sent == emptyList)
}

func (n *node) item(i int) *node {
	if n == nil || i >= len(n.items) {
		return nil
	}
	return n.items[i]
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
