package expr

import "slices"

// PathIndex finds, among many paths, those that overlap another. A nil *PathIndex is empty.
type PathIndex struct {
	// ending holds the positions of the paths that end at this node. passing also has those that go on below it.
	ending, passing []int
	// below is grouped by the kind of the next step, because steps of different kinds always overlap.
	below [MatchStep + 1]map[Step]*PathIndex
}

// IndexPaths returns the index of the paths.
func IndexPaths(paths []Path) *PathIndex {
	root := &PathIndex{}
	for position, path := range paths {
		node := root
		for _, step := range path {
			node.passing = append(node.passing, position)
			node = node.child(step)
		}
		node.passing, node.ending = append(node.passing, position), append(node.ending, position)
	}
	return root
}

func (x *PathIndex) child(step Step) *PathIndex {
	if x.below[step.Kind] == nil {
		x.below[step.Kind] = map[Step]*PathIndex{}
	}
	if x.below[step.Kind][step] == nil {
		x.below[step.Kind][step] = &PathIndex{}
	}
	return x.below[step.Kind][step]
}

// Overlapping returns, in order, the positions of the paths of which path.Overlaps holds.
func (x *PathIndex) Overlapping(path Path) []int {
	positions := x.appendOverlapping(nil, path)
	slices.Sort(positions)
	return positions
}

func (x *PathIndex) appendOverlapping(positions []int, path Path) []int {
	switch {
	case x == nil:
		return positions
	case len(path) == 0:
		return append(positions, x.passing...)
	}
	positions = append(positions, x.ending...)
	for kind, children := range x.below {
		if StepKind(kind) == path[0].Kind {
			positions = children[path[0]].appendOverlapping(positions, path[1:])
			continue
		}
		for _, child := range children {
			positions = child.appendOverlapping(positions, path[1:])
		}
	}
	return positions
}
