package fields

import (
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Obstacle is a field that may make the server refuse a merge.
type Obstacle struct {
	Path expr.Path
	// Stays is set for a field of ours that left the definition, and that another
	// manager's item or structure may need. Otherwise the field is another's, and may have to go.
	Stays bool

	names []string
}

// Obstacles lists what may make the server refuse the merge of d. When someone
// replaces a declared value with another member of its union, or changes the key
// of a list item, their value is undeclared, stays in a merge, and conflicts with
// ours. And what remains of a value that we shared may lack a required field.
//
// No schema says all of this, so these are only candidates, for the server to
// judge. The first list has those beside a drifted value, and those in a value
// that left the definition. The second also has those one level further out.
func (d Declared) Obstacles(live map[string]any, basis Basis) (near, wide []Obstacle) {
	finder := obstacleFinder{comparison: basis.compare(d, live), near: map[string]Obstacle{}, wide: map[string]Obstacle{}}
	finder.search(finder.cursor)
	maps.Copy(finder.wide, finder.near)
	byPath := func(a, b Obstacle) int { return strings.Compare(a.Path.String(), b.Path.String()) }
	return slices.SortedFunc(maps.Values(finder.near), byPath), slices.SortedFunc(maps.Values(finder.wide), byPath)
}

type obstacleFinder struct {
	comparison
	// near and wide are keyed by id.
	near, wide map[string]Obstacle
}

func obstacleAt(at *cursor, stays bool) Obstacle {
	return Obstacle{Path: at.livePath(), Stays: stays, names: at.names()}
}

// searchDropped looks at a value that left the definition. What another manager made is never removed for it.
func (f obstacleFinder) searchDropped(at *cursor) {
	isTheirs := func(c *cursor) bool { return c.itselfHeldBy(other) || (f.Origin == Joined && c.foreign()) }
	switch {
	case !at.foreign():
		if isTheirs(at.parent) {
			f.near[at.id()] = obstacleAt(at, true)
		}
	case !isTheirs(at):
		f.near[at.id()] = obstacleAt(at, false)
	case !at.isAtomic():
		for _, child := range at.children() {
			if child.isDropped() && !child.isKey {
				f.searchDropped(child)
			}
		}
	}
}

func (f obstacleFinder) search(at *cursor) {
	children := slices.DeleteFunc(at.children(), func(child *cursor) bool { return child.parent.parent == nil && child.name == "metadata" })
	for _, child := range children {
		switch {
		case child.isDropped():
			f.searchDropped(child)
		case child.declared != nil && !child.isAtomic():
			f.search(child)
		}
	}
	if !slices.ContainsFunc(children, f.isPutBack) {
		return
	}
	for _, child := range children {
		if isObstacle(child) {
			f.near[child.id()] = obstacleAt(child, false)
		}
	}
	// An item is a thing of its own, so the search never leaves one.
	if at.asMap() != nil && at.keys == nil && at.parent != nil && at.parent.parent != nil {
		f.widen(at.parent)
	}
}

func (f obstacleFinder) widen(at *cursor) {
	for _, child := range at.children() {
		if isObstacle(child) {
			f.wide[child.id()] = obstacleAt(child, false)
		} else if child.declared != nil && child.asMap() != nil && !child.isAtomic() {
			f.widen(child)
		}
	}
}

// isPutBack reports whether a declared value is written over someone else's change.
// A change of the definition alone is no reason to remove what others hold.
func (f obstacleFinder) isPutBack(at *cursor) bool {
	if _, isIgnored := at.declared.(ignored); isIgnored || at.declared == nil || !at.isAtomic() || (at.live != nil && matches(at.declared, at.live)) {
		return false
	}
	switch {
	case f.last.isUnwritten():
		return f.Origin == Adopted || (f.recordLost() && !f.Cooperative)
	case f.Cooperative && at.last.declares(at.declared):
		return false
	}
	return !at.last.isUnwritten() && !at.last.holds(at.place)
}

func isObstacle(at *cursor) bool {
	return at.declared == nil && at.live != nil && !at.isKey && !at.isProtected() && !at.last.isIgnored() && at.heldBy(other, predecessor)
}
