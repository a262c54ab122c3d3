package fields

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// orderedLists are the keyed lists of built-in kinds whose order changes what a Pod does.
var orderedLists = []string{"containers", "initContainers", "env"}

// reorderedLists finds the ordered lists in which our items are not in their recorded order.
func reorderedLists(at *cursor) []*cursor {
	if !at.builtIn || !at.last.hasParts() || at.isAtomic() || at.isMap() {
		return nil
	}
	var lists []*cursor
	if slices.Contains(orderedLists, at.name) && !slices.IsSorted(recordedPositions(at)) {
		lists = append(lists, at)
	}
	for _, child := range at.children() {
		lists = append(lists, reorderedLists(child)...)
	}
	return lists
}

// recordedPositions gives the live position of each recorded item that is still there.
func recordedPositions(list *cursor) []int {
	if list.last.keys == nil {
		return nil
	}
	index := list.last.keys.index(list.asList())
	var positions []int
	for _, item := range list.last.items {
		if position, found := index[item.id]; found && !item.isUnwritten() {
			positions = append(positions, position)
		}
	}
	return positions
}

// reordered gives the lists that someone has reordered since the last write. One
// that admission reorders is among the record's extras.
func (c comparison) reordered() []*cursor {
	if c.Cooperative || c.record.Version != recordVersion {
		return nil
	}
	return slices.DeleteFunc(reorderedLists(c.cursor), func(list *cursor) bool { return slices.Contains(c.record.Extras, list.id()) })
}

// orderDrift shows a new order by the name that is now in the place of each of our items.
func orderDrift(list *cursor) []artifact.FieldDrift {
	positions := recordedPositions(list)
	var drift []artifact.FieldDrift
	for i, position := range slices.Sorted(slices.Values(positions)) {
		if position != positions[i] {
			was := list.last.keys.id(list.asList()[positions[i]])
			index := slices.IndexFunc(list.last.items, func(item *node) bool { return item.id == was })
			name, _ := expr.Keys("name").Get(list.asList()[position])
			drift = append(drift, artifact.FieldDrift{Path: list.path().Index(index).Key("name"), Live: name})
		}
	}
	return drift
}
