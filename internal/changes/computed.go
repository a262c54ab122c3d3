package changes

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

var (
	resourceVersion = expr.Keys("metadata", "resourceVersion")
	// setOnCreate are the fields that get a new value whenever an object is created.
	setOnCreate = []expr.Path{resourceVersion, expr.Keys("metadata", "uid"), expr.Keys("spec", "clusterIP")}
	// changedByUpdate are the fields that an update may change without setting them.
	changedByUpdate = []expr.Path{expr.Keys("status"), expr.Keys("metadata", "generation"), resourceVersion}
)

// computedOf returns what a node reads after the apply or, while that is not known, what it read before.
func (c *comparison) computedOf(node string) Computed {
	if c.after.ComputedUnknown {
		return c.before.Computed[node]
	}
	return c.after.Computed[node]
}

// recomputedFields lists the fields of a node that will or may get a new value from a secret or a live object.
func (c *comparison) recomputedFields(node string) []Field {
	if c.countBefore[node] == 0 {
		return nil
	}
	var fields []Field
	sources := c.computedOf(node).Fields
	for _, text := range slices.Sorted(maps.Keys(sources)) {
		var old *Source
		if source, found := c.before.Computed[node].Fields[text]; found {
			old = &source
		}
		path, _ := expr.ParsePath(text) // a damaged one is empty, and so stands for the whole object
		switch likelihood := c.changeIn(sources[text], old); {
		case likelihood == Yes && len(c.wanted[node]) == 1:
			fields = append(fields, Field{Path: path, Change: Recomputed})
		case likelihood != No: // in a collection, perhaps only for some items
			fields = append(fields, Field{Path: path, Change: MaybeRecomputed})
		}
	}
	return fields
}

// changeIn says whether a value changes. old is nil if the state does not say what it was computed from.
func (c *comparison) changeIn(source Source, old *Source) Likelihood {
	likelihood := No
	switch {
	case source.Configuration != "":
		return maybeIf(old == nil || old.Configuration != source.Configuration || c.after.ComputedUnknown || c.before.Incomplete)
	case source.Digest == "":
	case old == nil || source.Digest == UnknownDigest || c.after.ComputedUnknown:
		likelihood = Maybe
	case old.Digest != source.Digest:
		likelihood = Yes
	case c.before.Incomplete:
		likelihood = Maybe
	}
	for _, read := range source.Reads {
		if len(read) > 0 {
			likelihood = max(likelihood, c.changeOfField(read[0].Key, read[1:]))
		}
	}
	return likelihood
}

// changeOfField says whether the apply changes a field in the live objects of a node.
func (c *comparison) changeOfField(node string, path expr.Path) Likelihood {
	if slices.Contains(c.after.UnknownNodes, node) {
		return Maybe
	}
	likelihood := No
	if c.countBefore[node] > len(c.wanted[node]) {
		likelihood = Maybe
	}
	for _, change := range c.changesOf(node) {
		likelihood = max(likelihood, change.affects(path))
	}
	if len(c.wanted[node]) > 0 {
		return likelihood
	}
	// The status of a singleton may come from any of its objects.
	for inner := range c.wanted {
		if singleton, inside := singletonOf(inner); inside && singleton == node && len(c.changesOf(inner)) > 0 {
			return Maybe
		}
	}
	return likelihood
}

// affects says whether a change gives the live object another value at a path.
func (c Change) affects(path expr.Path) Likelihood {
	if len(path) > 0 && path[0].Kind != expr.KeyStep {
		path = path[1:] // an item of a collection
	}
	atMost := max(Maybe, yesIf(c.Certain))
	switch isPath := func(other expr.Path) bool { return slices.Equal(path, other) }; {
	case isPath(expr.Keys("metadata", "name")), isPath(expr.Keys("metadata", "namespace")):
		return maybeIf(c.Action == Create || c.Action == Adopt)
	case c.Action != Update && slices.ContainsFunc(setOnCreate, isPath), isPath(resourceVersion):
		return atMost
	case c.Action != Update:
		return Maybe
	case slices.ContainsFunc(setOnCreate, isPath):
		return No
	}
	overlaps := func(field Field) bool { return field.Path.Overlaps(path) }
	if i := slices.IndexFunc(c.Fields, overlaps); i >= 0 {
		return max(Maybe, yesIf(c.Fields[i].isCertain() && c.Fields[i].Path.HasPrefix(path)))
	}
	// A Secret is written as stringData, and read as data.
	asText := slices.ContainsFunc(c.Fields, func(field Field) bool { return field.Path.Overlaps(kinds.InStringData(path)) })
	return maybeIf(asText || len(c.Fields) == 0 || slices.ContainsFunc(changedByUpdate, path.Overlaps))
}
