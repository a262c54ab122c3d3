package plan

import (
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// taint is a field that holds a secret, with the chain by which it got there.
type taint struct {
	path  expr.Path
	chain *link
}

// link is one step of the chain from a secret to a field, for messages.
type link struct {
	step   string
	before *link
}

func (l *link) String() string {
	var steps []string
	for ; l != nil; l = l.before {
		steps = append(steps, l.step)
	}
	slices.Reverse(steps)
	return strings.Join(steps, " -> ")
}

// taints holds the tainted fields of each variable.
type taints map[string]indexedTaints

type indexedTaints struct {
	fields []taint
	index  *expr.PathIndex
}

// indexed prepares the fields for lookup by a reference's path.
func indexed(fields []taint, collection bool) indexedTaints {
	read, paths := make([]taint, len(fields)), make([]expr.Path, len(fields))
	for i, field := range fields {
		read[i] = field.asRead(collection)
		paths[i] = read[i].path
	}
	return indexedTaints{read, expr.IndexPaths(paths)}
}

// chain returns the chain from a secret into value, or nil if there is none.
func (t taints) chain(value *expr.Value) *link {
	for _, reference := range value.References() {
		tainted := t[reference.Root]
		for _, i := range tainted.index.Overlapping(reference.Path) {
			if field := tainted.fields[i]; reveals(reference, field.path) {
				return field.chain
			}
		}
	}
	return nil
}

// reveals reports whether a reference tells anything of the value at path.
// That a key is set, or how many there are, tells nothing.
func reveals(reference expr.Reference, path expr.Path) bool {
	switch {
	case !reference.Path.Overlaps(path):
		return false
	case reference.Depth == expr.Presence:
		return len(reference.Path) > len(path)
	case reference.Depth == expr.Shape:
		return len(reference.Path) >= len(path)
	default:
		return true
	}
}

// widenedPath widens each index of path to [*] if an item before it may be
// omitted, so that the path still covers its field once the object is computed.
func widenedPath(value *expr.Value, path expr.Path) expr.Path {
	path = slices.Clone(path)
	for i, step := range path {
		if step.Kind == expr.KeyStep {
			value = value.Get(step.Key)
			continue
		}
		if slices.ContainsFunc(value.Items[:step.Index+1], func(item *expr.Value) bool {
			return item.IsUnknown() || mayOmit(item)
		}) {
			path[i] = expr.Step{Kind: expr.EachStep}
		}
		value = value.Items[step.Index]
	}
	return path
}

// asRead returns the taint with the path by which a reference would read it. Items can be omitted, added
// or reordered on their way to the cluster, so any index may be the one.
func (t taint) asRead(collection bool) taint {
	var path expr.Path
	if collection {
		path = path.Each()
	}
	for _, step := range t.path {
		if step.Kind == expr.IndexStep {
			step = expr.Step{Kind: expr.EachStep}
		}
		path = path.Join(step)
	}
	return taint{path, t.chain}
}
