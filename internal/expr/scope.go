package expr

import "k8s.io/kube-openapi/pkg/validation/spec"

// Variable is what a name stands for during evaluation.
type Variable struct {
	// Data is a JSON tree, in which placeholders may stand.
	Data any
	// Schema, if set, types the data as KRO does: bytes, timestamps, doubles.
	Schema *spec.Schema
	// Partial says that Data is only the part of a live object that is known
	// beforehand, so that a reference to any other field is Symbolic.
	Partial bool
}

// Has reports whether everything that a reference reads from v is known, with no placeholder in it.
func (v Variable) Has(reference Reference) bool {
	return blockingPlaceholder(v.Data, reference.Path, reference.Depth, v.Partial) == nil
}

// Collection returns the variable of a list of objects, whose schema may be nil.
func Collection(objects []any, itemSchema *spec.Schema) Variable {
	if itemSchema == nil {
		return Variable{Data: objects}
	}
	return Variable{Data: objects, Schema: spec.ArrayProperty(itemSchema)}
}

func (v Variable) view() any {
	if v.Schema == nil {
		return v.Data
	}
	// KRO hands a collection over as a plain list of typed objects.
	if items, isList := v.Data.([]any); isList && v.Schema.Items != nil {
		views := make([]any, len(items))
		for i, item := range items {
			views[i] = typedView(item, v.Schema.Items.Schema)
		}
		return views
	}
	return typedView(v.Data, v.Schema)
}

// Scope maps names to variables.
type Scope map[string]Variable

// With returns a copy of s with one more variable.
func (s Scope) With(name string, variable Variable) Scope { return withEntry(s, name, variable) }

// Only returns the variables of s that the values name. Narrowing a large
// scope first keeps Expand cheap.
func (s Scope) Only(values ...*Value) Scope {
	narrowed := Scope{}
	for _, root := range append(List(values...).Roots(), partialMode) {
		if variable, ok := s[root]; ok {
			narrowed[root] = variable
		}
	}
	return narrowed
}
