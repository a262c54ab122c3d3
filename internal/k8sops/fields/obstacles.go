package fields

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Obstacles lists what may make the server refuse to put d back. When someone
// replaces a declared value with another member of its union, or changes the key
// of a list item, their value is undeclared, stays in a merge, and conflicts with ours.
//
// No schema says which fields exclude each other, so these are only candidates,
// for the server to judge. The first list has those beside a drifted value, and
// what others hold of a value that left the definition. The second also has
// those one level further out. The paths are for [Without].
func (d Declared) Obstacles(live map[string]any, basis Basis) (near, wide []expr.Path) {
	finder := obstacleFinder{comparison: basis.compare(d, live), near: map[string]*cursor{}, wide: map[string]*cursor{}}
	finder.search(finder.cursor)
	maps.Copy(finder.wide, finder.near)
	return livePaths(slices.Collect(maps.Values(finder.near))), livePaths(slices.Collect(maps.Values(finder.wide)))
}

type obstacleFinder struct {
	comparison
	// near and wide are keyed by id.
	near, wide map[string]*cursor
}

func (f obstacleFinder) search(at *cursor) {
	children := slices.DeleteFunc(at.children(), func(child *cursor) bool { return child.parent.parent == nil && child.name == "metadata" })
	for _, child := range children {
		switch {
		case child.isDropped() && child.foreign():
			f.near[child.id()] = child
		case child.declared != nil && !child.isAtomic():
			f.search(child)
		}
	}
	if !slices.ContainsFunc(children, f.isPutBack) {
		return
	}
	for _, child := range children {
		if isObstacle(child) {
			f.near[child.id()] = child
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
			f.wide[child.id()] = child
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
