// Package fields decides which fields of an object are ours. It records them
// after a write, finds their drift, works out what the next write has to change,
// and checks the server's reply. It is pure, and never modifies the trees that it is given.
//
// It reads three things side by side: the definition ([Declared]), the record of
// our last write, and the live object with its managedFields. The record says
// what we declared, which managedFields cannot: a patch also holds the defaults
// that came with it, and does not hold a value that was already there. The
// managedFields say who else holds a field.
package fields

import (
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Declared is an object as its definition has it.
type Declared struct {
	// tree is JSON in which secret and ignored wrap some values.
	tree map[string]any
	// ignore also has the ignored paths that tree cannot mark, as their parents are not declared.
	ignore []expr.Path
}

// secret wraps a value of which no digest may be kept.
type secret struct {
	value any
	// asText says that the author wrote it in a Secret's stringData.
	asText bool
}

// ignored wraps a value that is written at create only. It is nil if the
// definition does not set the field.
type ignored struct{ value any }

// WithoutServerMetadata returns an object without the metadata that only the server sets.
func WithoutServerMetadata(object map[string]any) map[string]any {
	metadata, _ := object["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	for _, key := range policy.ServerMetadata {
		delete(metadata, key)
	}
	return expr.Keys("metadata").Set(object, metadata)
}

// Declare describes an object, given its sensitive fields and those that are
// written at create only. A Secret's data is always sensitive, and a status is
// always left to its controller.
func Declare(object map[string]any, sensitive, ignore []expr.Path) Declared {
	object, sensitive = WithoutServerMetadata(object), slices.Clone(sensitive)
	if kinds.IsSecret(artifact.RefOf(object).GroupKind()) {
		object, ignore = withSecretData(object, sensitive), inData(ignore)
		sensitive = slices.DeleteFunc(sensitive, kinds.IsSecretData)
	}
	// The longest paths go first, as none leads into a value that is already wrapped.
	slices.SortStableFunc(sensitive, func(a, b expr.Path) int { return len(b) - len(a) })
	tree := expr.ReplaceAll(object, sensitive, func(value any) any { return secret{value: value} })
	for _, path := range ignore {
		tree = ignoreAt(tree, path)
	}
	if _, set := object["status"]; set {
		tree = ignoreAt(tree, expr.Keys("status"))
	}
	root, _ := tree.(map[string]any)
	return Declared{tree: root, ignore: ignore}
}

// Object returns the object to create. A Secret has data and no stringData.
func (d Declared) Object() map[string]any {
	object, _ := plain(d.tree).(map[string]any)
	return object
}

// Ref names the object.
func (d Declared) Ref() artifact.Ref { return artifact.RefOf(d.tree) }

// content is the declared tree without the object's identity.
func (d Declared) content() any {
	if d.tree == nil {
		return nil
	}
	var tree any = d.tree
	for _, identity := range []expr.Path{expr.Keys("apiVersion"), expr.Keys("kind"), expr.Keys("metadata", "name"), expr.Keys("metadata", "namespace")} {
		tree = identity.Remove(tree)
	}
	return tree
}

// Secrets returns the values of the sensitive fields.
func (d Declared) Secrets() []any {
	var values []any
	visit(d.tree, func(value any) {
		if s, ok := value.(secret); ok {
			values = append(values, plain(s))
		}
	})
	return values
}

func mark(tree any, path expr.Path, wrap func(any) any) any {
	if len(path) == 0 {
		return wrap(tree)
	}
	if s, ok := tree.(secret); ok {
		s.value = mark(s.value, path, wrap)
		return s
	}
	return path[:1].Replace(tree, func(child any) (any, bool) { return mark(child, path[1:], wrap), true })
}

// ignoreAt also marks a field that is not set, so that it is not taken for one that left.
func ignoreAt(tree any, path expr.Path) any {
	if len(path) == 0 {
		return tree
	}
	parent, last := path[:len(path)-1], path[len(path)-1]
	tree = mark(tree, path, func(value any) any { return ignored{value} })
	return mark(tree, parent, func(value any) any {
		if object, ok := value.(map[string]any); ok && last.Kind == expr.KeyStep && object[last.Key] == nil {
			return expr.Path{last}.Set(object, ignored{})
		}
		return value
	})
}

func inData(paths []expr.Path) []expr.Path {
	moved := slices.Clone(paths)
	for i, path := range moved {
		moved[i] = kinds.InData(path)
	}
	return moved
}

// withSecretData declares a Secret's values as the data that the server stores. The
// server never returns stringData, nor records who wrote the data that it makes of it.
func withSecretData(object map[string]any, sensitive []expr.Path) map[string]any {
	data, ok := kinds.StoredData(object)
	if !ok {
		hidden, _ := expr.ReplaceAll(object, kinds.SecretData, func(value any) any { return secret{value: value} }).(map[string]any)
		return hidden
	}
	_, hasData := object["data"].(map[string]any)
	texts, hasTexts := object["stringData"].(map[string]any)
	for key, value := range data {
		_, asText := texts[key]
		data[key] = secret{value: value, asText: asText}
	}
	delete(object, "stringData")
	switch {
	case slices.ContainsFunc(sensitive, func(path expr.Path) bool { return len(path) == 1 && kinds.IsSecretData(path) }):
		object["data"] = secret{value: data, asText: !hasData} // the keys are secret too
	case hasData || hasTexts:
		object["data"] = data
	}
	return object
}

// plain returns a copy of a declared value without its wrappers.
func plain(value any) any {
	switch value := value.(type) {
	case secret:
		return plain(value.value)
	case ignored:
		return plain(value.value)
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, field := range value {
			if field = plain(field); field != nil {
				object[key] = field
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = plain(item)
		}
		return list
	}
	return value
}

// visit calls see with a declared value and everything in it.
func visit(value any, see func(any)) {
	see(value)
	switch value := value.(type) {
	case secret:
		visit(value.value, see)
	case ignored:
		visit(value.value, see)
	case map[string]any:
		for _, field := range value {
			visit(field, see)
		}
	case []any:
		for _, item := range value {
			visit(item, see)
		}
	}
}

// count gives the number of values of type T in a declared value.
func count[T any](value any) int {
	n := 0
	visit(value, func(v any) {
		if _, ok := v.(T); ok {
			n++
		}
	})
	return n
}
