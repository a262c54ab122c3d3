package fields

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// cursor is one position in the live object, the definition and the record at once.
type cursor struct {
	place
	// declared and last are nil where the definition or the record has nothing.
	declared any
	last     *node

	parent *cursor
	// step leads here from the parent in the definition, and liveStep in the live object.
	step, liveStep expr.Step
	// name is the key, or for an item what identifies it wherever it moves.
	name string
	// isKey says that the field identifies the item that it is in.
	isKey bool
	// keys are those of the list, for an item of a keyed list.
	keys listKeys
}

// children pairs up the fields or items. There are none for a sensitive or an
// ignored value, and none for a list whose items cannot be paired.
func (c *cursor) children() []*cursor {
	declaredFields, isObject := c.declared.(map[string]any)
	declaredItems, isList := c.declared.([]any)
	if c.declared == nil && (c.last.isSecret() || c.last.isIgnored()) {
		return nil
	}
	switch c.live.(type) {
	case map[string]any:
		if isObject || c.declared == nil {
			return c.fields(declaredFields)
		}
	case []any:
		if isList || c.declared == nil {
			return c.listItems(declaredItems)
		}
	}
	return nil
}

func (c *cursor) fields(declared map[string]any) []*cursor {
	var children []*cursor
	for _, key := range sets.List(sets.KeySet(declared).Union(sets.KeySet(c.asMap()))) {
		if key == "managedFields" && c.name == "metadata" {
			continue
		}
		step := expr.Step{Key: key}
		children = append(children, &cursor{
			place: c.field(key), declared: declared[key], last: c.last.field(key),
			parent: c, step: step, liveStep: step, name: key, isKey: slices.Contains(c.keys, key),
		})
	}
	return children
}

func (c *cursor) listItems(declared []any) []*cursor {
	keys := c.listKeys().usableFor(declared)
	if keys == nil {
		return c.itemsByPosition(declared)
	}
	if c.declared == nil && c.last != nil && c.last.keys == nil && c.last.sent != emptyList {
		return nil // its items were recorded by position
	}
	placeOf, recorded, matches := c.items(keys), c.last.itemsByID(), keys.match(declared, c.asList())
	var children []*cursor
	add := func(declared any, position int, id string, shownAt int) {
		children = append(children, &cursor{
			place: placeOf(position), declared: declared, last: recorded[id],
			parent: c, step: indexStep(shownAt), liveStep: indexStep(position), name: id, keys: keys,
		})
	}
	for i, position := range matches {
		if position < 0 {
			add(declared[i], position, keys.id(declared[i]), i)
		} else {
			add(declared[i], position, keys.id(c.asList()[position]), i)
		}
	}
	// An item that we never wrote is shown after ours.
	next := len(declared)
	if c.last != nil {
		next = max(next, len(c.last.items))
	}
	for position, item := range c.asList() {
		if slices.Contains(matches, position) {
			continue
		}
		if id := keys.id(item); recorded[id] != nil {
			add(nil, position, id, slices.Index(c.last.items, recorded[id]))
		} else {
			add(nil, position, id, next)
			next++
		}
	}
	return children
}

func (c *cursor) itemsByPosition(declared []any) []*cursor {
	length := len(declared)
	if c.declared == nil && c.last != nil {
		length = len(c.last.items)
	}
	if length != len(c.asList()) {
		return nil
	}
	children := make([]*cursor, length)
	for i := range children {
		step := indexStep(i)
		children[i] = &cursor{place: c.index(i), last: c.last.item(i), parent: c, step: step, liveStep: step, name: expr.Path{step}.String()}
		if i < len(declared) {
			children[i].declared = declared[i]
		}
	}
	return children
}

func indexStep(i int) expr.Step { return expr.Step{Kind: expr.IndexStep, Index: i} }

// trail gives something of each position on the way from the root to c.
func trail[T any](c *cursor, of func(*cursor) T) []T {
	if c.parent == nil {
		return nil
	}
	return append(trail(c.parent, of), of(c))
}

func (c *cursor) path() expr.Path { return trail(c, func(c *cursor) expr.Step { return c.step }) }

func (c *cursor) livePath() expr.Path {
	return trail(c, func(c *cursor) expr.Step { return c.liveStep })
}

func (c *cursor) managedPath() fieldpath.Path {
	return trail(c, func(c *cursor) fieldpath.PathElement { return c.element })
}

// names identifies the position in every version of the object, and id is their digest.
func (c *cursor) names() []string { return trail(c, func(c *cursor) string { return c.name }) }

func (c *cursor) id() string { return digest(c.names()) }

// find follows names down from c. It gives nil if there is no such position.
func (c *cursor) find(names []string) *cursor {
	if len(names) == 0 {
		return c
	}
	for _, child := range c.children() {
		if child.name == names[0] {
			return child.find(names[1:])
		}
	}
	return nil
}

func (c *cursor) root() *cursor {
	if c.parent == nil {
		return c
	}
	return c.parent.root()
}

// isDropped reports whether we wrote a value that is still there, and is no longer declared.
func (c *cursor) isDropped() bool {
	return c.declared == nil && c.live != nil && c.last != nil && !c.last.isIgnored() && !c.last.setNothing() && c.last.sent != absent
}

// isProtected reports whether a field is kept apart from the object's content:
// its status, and metadata that ties it to others.
func (c *cursor) isProtected() bool {
	switch parent := c.parent; {
	case parent == nil:
		return false
	case parent.parent == nil:
		return c.name == "status"
	case parent.parent.parent == nil:
		return parent.name == "metadata" && c.name != "labels" && c.name != "annotations"
	}
	return c.parent.parent.name == "metadata" && c.parent.parent.parent.parent == nil && (artifact.IsOurKey(c.name) || artifact.IsKROKey(c.name))
}

// without returns an object without the values at some of its positions.
func without(object map[string]any, cursors []*cursor) map[string]any {
	paths := make([]expr.Path, len(cursors))
	for i, c := range cursors {
		paths[i] = c.livePath()
	}
	object, _ = expr.RemoveAll(object, paths).(map[string]any)
	return object
}
