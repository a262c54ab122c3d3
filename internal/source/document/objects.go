package document

import (
	"maps"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// ReadObjects returns the Kubernetes objects of a text, as Objects gives them.
func ReadObjects(data []byte, origin diag.Place) ([]*expr.Value, diag.List) {
	documents, problems := Read(data, origin)
	objects, malformed := Objects(documents...)
	return objects, append(problems, malformed...)
}

// ReadLiveObjects is like ReadObjects, but keeps the status and all else that a cluster has added.
func ReadLiveObjects(data []byte, origin diag.Place) ([]*expr.Value, diag.List) {
	documents, problems := Read(data, origin)
	objects, malformed := flatten(documents)
	for _, object := range objects {
		apiVersion, _ := object.Get("apiVersion").Text()
		kind, _ := object.Get("kind").Text()
		if apiVersion == "" || kind == "" {
			malformed.Add(diag.Errorf(diag.InvalidText, "this is not a Kubernetes object: it needs an apiVersion and a kind").At(object.Place).
				Fix("Give manifests, or objects as kubectl get -o yaml prints them."))
		}
	}
	return objects, append(problems, malformed...)
}

// Objects returns the Kubernetes objects among values, in order. A list gives
// its items, and each object is left without what a cluster adds to it. An
// unknown value is passed on.
func Objects(values ...*expr.Value) ([]*expr.Value, diag.List) {
	objects, problems := flatten(values)
	for i, object := range objects {
		if !object.IsUnknown() {
			objects[i] = withoutServerFields(object)
		}
	}
	return objects, problems
}

func flatten(values []*expr.Value) ([]*expr.Value, diag.List) {
	var objects []*expr.Value
	var problems diag.List
	for _, value := range values {
		items, isList := itemsOf(value)
		switch {
		case isList:
			inner, malformed := flatten(items)
			objects, problems = append(objects, inner...), append(problems, malformed...)
		case value.Is(expr.ObjectKind), value.IsUnknown():
			objects = append(objects, value)
		case !value.IsNull():
			problems.Add(diag.Errorf(diag.InvalidText, "a Kubernetes object belongs here, not %s", value.TypeName()).
				At(value.Place).Fix("For a path, use files in place of manifests. Elsewhere, file(PATH) gives the content."))
		}
	}
	return objects, problems
}

// itemsOf returns the items of a plain list, a List, or a list such as
// ConfigMapList, whose items may leave out their kind.
func itemsOf(v *expr.Value) ([]*expr.Value, bool) {
	if v.Is(expr.ListKind) {
		return v.Items, true
	}
	kind, _ := v.Get("kind").Text()
	itemKind, isList := strings.CutSuffix(kind, "List")
	listed := v.Get("items")
	if !isList || v.Get("metadata", "name") != nil || listed == nil {
		return nil, false
	}
	if !listed.Is(expr.ListKind) {
		return []*expr.Value{listed}, true
	}
	items := slices.Clone(listed.Items)
	for i, item := range items {
		if itemKind != "" && item.Is(expr.ObjectKind) && item.Get("kind") == nil {
			items[i] = item.With("kind", expr.String(itemKind).At(item.Place)).With("apiVersion", v.Get("apiVersion"))
		}
	}
	return items, true
}

// What a cluster adds to the metadata of an object, and an author might have written
// too. It is dropped only from an object that was read from a cluster.
var (
	// An owner's uid means nothing on another cluster, where the garbage collector would delete the object.
	controllerFields = []string{"finalizers", "ownerReferences"}
	addedLabels      = []string{"typekro.io/", "kro.run/", "internal.kro.run/", "applyset.kubernetes.io/"}
	addedAnnotations = []string{
		"typekro.io/", "internal.kro.run/", "applyset.kubernetes.io/",
		"kubectl.kubernetes.io/last-applied-configuration", "deployment.kubernetes.io/revision",
	}
)

// IsLive reports whether an object was read from a cluster.
func IsLive(object *expr.Value) bool {
	return !object.Get("metadata", "uid").IsNull() || !object.Get("metadata", "resourceVersion").IsNull()
}

func withoutServerFields(object *expr.Value) *expr.Value {
	object = object.With("status", nil)
	metadata := object.Get("metadata")
	if !metadata.Is(expr.ObjectKind) {
		return object
	}
	dropped := policy.ServerMetadata
	if IsLive(object) {
		dropped = slices.Concat(policy.ServerMetadata, controllerFields)
		metadata = metadata.With("labels", WithoutPrefixes(metadata.Get("labels"), addedLabels...)).
			With("annotations", WithoutPrefixes(metadata.Get("annotations"), addedAnnotations...))
	}
	for _, key := range dropped {
		metadata = metadata.With(key, nil)
	}
	return object.With("metadata", metadata)
}

// WithoutPrefixes returns labels or annotations without the keys that have one
// of the prefixes. It is nil if those were all that it had.
func WithoutPrefixes(entries *expr.Value, prefixes ...string) *expr.Value {
	if !entries.Is(expr.ObjectKind) || len(entries.Fields) == 0 {
		return entries
	}
	kept := maps.Clone(entries.Fields)
	maps.DeleteFunc(kept, func(key string, _ *expr.Value) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	if len(kept) == 0 {
		return nil
	}
	return expr.Object(kept).At(entries.Place)
}
