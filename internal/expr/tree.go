package expr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Field is a value found in a JSON tree, with its exact path.
type Field struct {
	Path  Path
	Value any
}

// Find returns the fields of tree that p addresses, in a fixed order.
func (p Path) Find(tree any) []Field {
	found := []Field{{Value: tree}}
	for _, step := range p {
		var next []Field
		for _, parent := range found {
			next = append(next, step.children(parent)...)
		}
		found = next
	}
	return found
}

// Get returns the first field of tree that p addresses.
func (p Path) Get(tree any) (any, bool) {
	found := p.Find(tree)
	if len(found) == 0 {
		return nil, false
	}
	return found[0].Value, true
}

func (s Step) children(parent Field) []Field {
	var children []Field
	switch container := parent.Value.(type) {
	case map[string]any:
		for _, key := range s.keysOf(container) {
			children = append(children, Field{parent.Path.Key(key), container[key]})
		}
	case []any:
		for _, i := range s.indexesOf(container) {
			children = append(children, Field{parent.Path.Index(i), container[i]})
		}
	}
	return children
}

func (s Step) keysOf(object map[string]any) []string {
	if s.Kind == EachStep {
		return slices.Sorted(maps.Keys(object))
	}
	if _, present := object[s.Key]; present && s.Kind == KeyStep {
		return []string{s.Key}
	}
	return nil
}

func (s Step) indexesOf(list []any) []int {
	if s.Kind == IndexStep && 0 <= s.Index && s.Index < len(list) {
		return []int{s.Index}
	}
	var indexes []int
	for i, item := range list {
		if s.selects(i, item) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// Matches reports whether a MatchStep picks the item whose Key field is given.
// A number or a boolean matches its spelling.
func (s Step) Matches(field any) bool {
	switch field.(type) {
	case string, bool, int, int64, float64:
		return fmt.Sprint(field) == s.Match
	default:
		return false
	}
}

func (s Step) selects(index int, item any) bool {
	switch s.Kind {
	case IndexStep:
		return s.Index == index
	case MatchStep:
		object, _ := item.(map[string]any)
		return s.Matches(object[s.Key])
	default:
		return s.Kind == EachStep
	}
}

// Replace returns tree with each field that p addresses put through change,
// which removes it by returning false. The tree itself is not modified.
func (p Path) Replace(tree any, change func(any) (any, bool)) any {
	replaced, _ := p.replace(tree, change)
	return replaced
}

func (p Path) replace(tree any, change func(any) (any, bool)) (any, bool) {
	if len(p) == 0 {
		return change(tree)
	}
	switch container := tree.(type) {
	case map[string]any:
		object := maps.Clone(container)
		for _, key := range p[0].keysOf(container) {
			replaced, keep := p[1:].replace(container[key], change)
			if keep {
				object[key] = replaced
			} else {
				delete(object, key)
			}
		}
		return object, true
	case []any:
		list := make([]any, 0, len(container))
		for i, item := range container {
			keep := true
			if p[0].selects(i, item) {
				item, keep = p[1:].replace(item, change)
			}
			if keep {
				list = append(list, item)
			}
		}
		return list, true
	default:
		return tree, true
	}
}

// RemoveAll returns tree without the fields of any of the paths, which all address tree as it is given.
func RemoveAll(tree any, paths []Path) any {
	var found []Path
	for _, path := range paths {
		for _, field := range path.Find(tree) {
			found = append(found, field.Path)
		}
	}
	// The last first, so that removing an item does not move those still to be removed.
	slices.SortFunc(found, func(a, b Path) int {
		return slices.CompareFunc(b, a, func(a, b Step) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index)) })
	})
	for _, path := range slices.CompactFunc(found, slices.Equal) {
		tree = path.Remove(tree)
	}
	return tree
}

// ReplaceAll returns tree with the fields of each path in turn put through change.
// It copies the tree once, where Replace would copy each parent for each path.
func ReplaceAll(tree any, paths []Path, change func(any) any) any {
	if len(paths) > 0 {
		tree = cloned(tree)
	}
	for _, path := range paths {
		tree = path.replaceInPlace(tree, change)
	}
	return tree
}

func (p Path) replaceInPlace(tree any, change func(any) any) any {
	if len(p) == 0 {
		return change(tree)
	}
	switch container := tree.(type) {
	case map[string]any:
		for _, key := range p[0].keysOf(container) {
			container[key] = p[1:].replaceInPlace(container[key], change)
		}
	case []any:
		for _, i := range p[0].indexesOf(container) {
			container[i] = p[1:].replaceInPlace(container[i], change)
		}
	}
	return tree
}

// Remove returns tree without the fields that p addresses.
func (p Path) Remove(tree any) any {
	return p.Replace(tree, func(any) (any, bool) { return nil, false })
}

// Set returns object with value at p, a path of keys, making absent parents.
// The object itself is not modified.
func (p Path) Set(object map[string]any, value any) map[string]any {
	key := p[0].Key
	if len(p) > 1 {
		child, _ := object[key].(map[string]any)
		value = p[1:].Set(child, value)
	}
	return withEntry(object, key, value)
}

// WithoutNulls returns object without its null fields, and those of the objects
// in its fields. The object itself is not modified.
func WithoutNulls(object map[string]any) map[string]any {
	kept := make(map[string]any, len(object))
	for key, field := range object {
		if nested, isObject := field.(map[string]any); isObject {
			kept[key] = WithoutNulls(nested)
		} else if field != nil {
			kept[key] = field
		}
	}
	return kept
}

// Prune returns the parts of tree that the references read. root is the name of the variable that tree is the
// value of.
func Prune(tree map[string]any, root string, references []Reference) map[string]any {
	pruned := map[string]any{}
	for _, reference := range references {
		if reference.Root != root {
			continue
		}
		// Go as deep as objects go, and keep whatever stands there whole.
		var path Path
		var field any = tree
		for _, step := range reference.Path {
			object, isObject := field.(map[string]any)
			if !isObject || step.Kind != KeyStep {
				break
			}
			field = object[step.Key]
			if field == nil {
				if _, kept := path.Get(pruned); !kept {
					pruned = path.Set(pruned, map[string]any{})
				}
				break
			}
			path = path.Key(step.Key)
		}
		if field != nil && len(path) == 0 {
			return tree
		}
		if field != nil {
			pruned = path.Set(pruned, field)
		}
	}
	return pruned
}

// withEntry returns a copy of a map, which may be nil, with one entry set.
func withEntry[M ~map[string]V, V any](original M, key string, value V) M {
	extended := make(M, len(original)+1)
	maps.Copy(extended, original)
	extended[key] = value
	return extended
}

func cloned(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		object := make(map[string]any, len(tree))
		for key, field := range tree {
			object[key] = cloned(field)
		}
		return object
	case []any:
		list := make([]any, len(tree))
		for i, item := range tree {
			list[i] = cloned(item)
		}
		return list
	default:
		return tree
	}
}
