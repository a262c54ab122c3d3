package preflight

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// This file has the checks of an RGD in which the compiler has made an
// expression of an object, so that KRO leaves its null fields out.

func isSparse(tree any) bool {
	switch tree := tree.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(tree)), isSparse)
	case []any:
		return slices.ContainsFunc(tree, isSparse)
	}
	text, _ := tree.(string)
	return strings.Contains(text, artifact.SparseStart)
}

// spelledOut writes those objects out again, as KRO checks nothing within a dyn().
func spelledOut(tree any) any {
	if text, _ := tree.(string); strings.HasPrefix(text, "${"+artifact.SparseStart) {
		if parsed, err := expr.Parse(text[len("${") : len(text)-len("}")]); err == nil {
			return templateOf(parsed.Term())
		}
	}
	return expr.Path{}.Each().Replace(tree, func(child any) (any, bool) { return spelledOut(child), true })
}

func templateOf(t *expr.Term) any {
	if strings.HasPrefix(t.String(), artifact.SparseStart) && t.Name == "dyn" && t.Args[0].Name == "dyn" {
		t = t.Args[0].Args[0]
	}
	value := t.Value()
	if _, isText := value.Text(); t.Op == expr.ConstOp && !isText && !value.IsComputed() {
		return value.JSON()
	}
	if object, written := fieldsOf(t); written {
		return object
	}
	if t.Op == expr.ListOp && !slices.ContainsFunc(t.Args, isOptionalEntry) {
		items := make([]any, len(t.Args))
		for i, item := range t.Args {
			items[i] = templateOf(item)
		}
		return items
	}
	if text, isText := value.Text(); isText && !strings.Contains(text, "${") {
		return text
	}
	return "${" + t.String() + "}"
}

func isOptionalEntry(t *expr.Term) bool { return t.Name == expr.OptionalEntry(t).Name }

// fieldsOf writes out a map, unless a key is computed or is one that KRO cannot address.
func fieldsOf(t *expr.Term) (map[string]any, bool) {
	if t.Op != expr.MapOp {
		return nil, false
	}
	object := map[string]any{}
	for entry := range slices.Chunk(t.Args, 2) {
		key := entry[0]
		if isOptionalEntry(key) {
			key = key.Args[0]
		}
		name, isText := key.Const.(string)
		if !isText || strings.Contains(name, "[") {
			return nil, false
		}
		object[name] = templateOf(entry[1])
	}
	return object, true
}

// checkWrittenNulls refuses to take over an RGD that was installed with another
// tool, if a child would then lose what the server has made of a null.
func (c *Checker) checkWrittenNulls(ctx context.Context, live cluster.Object, d Definition, next *compiled) (diag.List, error) {
	if artifact.GraphDigestOf(live) != "" || !isSparse(d.RGD["spec"]) {
		return nil, nil
	}
	installed, _, err := c.compile(ctx, Definition{RGD: live})
	if installed == nil {
		return nil, err // KRO does not run it either
	}
	instances, err := c.storedInstances(ctx, live)
	if err != nil {
		return nil, err
	}
	world := newObserver(c.client)
	changed := map[[2]string][]artifact.Ref{}
	for _, instance := range instances {
		before, after := world.pass(ctx, installed, instance), world.pass(ctx, next, instance)
		for key, was := range before.children {
			for _, path := range droppedNulls(nil, was.desired, after.children[key].desired) {
				if stored, found := path.Get(world.get(ctx, was.Ref)); found && (stored == nil || stored == "") {
					field := [2]string{was.node, path.String()}
					changed[field] = append(changed[field], was.Ref)
				}
			}
		}
	}
	var problems diag.List
	for _, field := range slices.SortedFunc(maps.Keys(changed), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		problems.Add(diag.Errorf(diag.NullWritten, "the field is null, which the installed definition has written and this one leaves out: that would change %s", artifact.Enumerate(sorted(changed[field]))).
			On(field[0], field[1]).Fix(`To keep an empty text, write .orValue("") there until the import is applied. Or first take the field out of the installed definition.`))
	}
	return problems, world.err
}

// droppedNulls lists the fields that are null in one object, and absent from the other.
func droppedNulls(path expr.Path, before, after any) []expr.Path {
	var paths []expr.Path
	switch after := after.(type) {
	case map[string]any:
		fields, _ := before.(map[string]any)
		for key, field := range fields {
			if _, kept := after[key]; field == nil && !kept && after != nil {
				paths = append(paths, path.Key(key))
			}
			paths = append(paths, droppedNulls(path.Key(key), field, after[key])...)
		}
	case []any:
		items, _ := before.([]any)
		for i := range min(len(items), len(after)) {
			paths = append(paths, droppedNulls(path.Index(i), items[i], after[i])...)
		}
	}
	return paths
}
