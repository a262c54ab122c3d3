package specschema

import (
	"fmt"
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// Complete adds the defaults to the spec of a nested composition, which may
// hold expressions. No API server will ever see that spec, so the defaults of
// what an expression gives are added by the expression itself. outer is the
// schema that those expressions read, or nil. A field that is passed on from
// an optional one of outer, and has no default, comes out as an optional selection.
func (s *Schema) Complete(spec *expr.Value, outer *Schema) *expr.Value {
	if spec.IsNull() {
		spec = expr.Object(nil)
	}
	return completer{outer}.complete(s.Convert(spec.WithoutNulls()), s.OpenAPI)
}

type completer struct{ outer *Schema }

func (c completer) complete(value *expr.Value, schema *extv1.JSONSchemaProps) *expr.Value {
	if schema == nil {
		return value
	}
	if value == nil {
		value = defaultOf(schema)
	}
	switch {
	case value == nil:
		return nil
	case value.Is(expr.ExpressionKind):
		return c.completeExpression(value, schema)
	case value.Is(expr.ListKind):
		items := make([]*expr.Value, len(value.Items))
		for i, item := range value.Items {
			items[i] = c.complete(item, Element(schema))
		}
		return expr.List(items...).At(value.Place)
	case value.Is(expr.ObjectKind):
		fields := map[string]*expr.Value{}
		for key, field := range value.Fields {
			fields[key] = c.complete(field, Element(schema))
		}
		for key, property := range schema.Properties {
			fields[key] = c.complete(value.Get(key), &property)
		}
		return expr.Object(fields).At(value.Place)
	}
	if whole, ok := value.Literal.(int64); ok && schema.Type == "number" {
		// CEL does not mix integers with doubles.
		return expr.Const(float64(whole)).Value().At(value.Place)
	}
	return value
}

func (c completer) completeExpression(value *expr.Value, schema *extv1.JSONSchemaProps) *expr.Value {
	read, optional := value.Required()
	if !optional {
		read = value
	}
	term := value.Expression.Term()
	reference, from, mayBeUnset := c.sourceOf(read)
	if mayBeUnset {
		term, optional = optionalSelection(reference), true
	}
	if from != nil && len(from.Properties) > 0 && len(schema.Properties) > 0 && (!optional || defaultOf(schema).Equal(expr.Object(nil))) {
		return c.complete(spread(read, from, schema), schema)
	}
	if !optional {
		return c.withDefaults(term, schema, from, 0).Value().At(value.Place)
	}
	if needsDefaults(schema, from) {
		given := expr.Ident("given")
		term = term.Method("optMap", given, c.withDefaults(given, schema, from, 0))
	}
	if fallback := c.complete(nil, schema); fallback != nil {
		orElse, _ := fallback.Term()
		if schema.Type == "object" || schema.Type == "array" {
			orElse = expr.Dyn(orElse)
		}
		term = term.Method("orValue", orElse)
	}
	return term.Value().At(value.Place)
}

// spread passes on an object of the outer spec field by field, so that each keeps its type.
func spread(object *expr.Value, from, to *extv1.JSONSchemaProps) *expr.Value {
	fields := map[string]*expr.Value{}
	for name := range to.Properties {
		if _, declared := from.Properties[name]; declared {
			fields[name] = object.Expression.Term().Select(expr.EscapeField(name)).Value().At(object.Place)
		}
	}
	return expr.Object(fields).At(object.Place)
}

func optionalSelection(reference expr.Reference) *expr.Term {
	term := expr.Ident(reference.Root).Select("spec")
	for _, step := range reference.Path[1:] {
		term = term.SelectOptional(expr.EscapeField(step.Key))
	}
	return term
}

// sourceOf returns the schema of the field of the outer spec that value is, or nil if it is none.
func (c completer) sourceOf(value *expr.Value) (reference expr.Reference, schema *extv1.JSONSchemaProps, mayBeUnset bool) {
	reference, plain := value.AsReference()
	if c.outer == nil || !plain || reference.Root != expr.InstanceRoot || !reference.Path.HasPrefix(expr.Keys("spec")) {
		return reference, nil, false
	}
	schema = c.outer.OpenAPI
	for _, step := range reference.Path[1:] {
		property, declared := schema.Properties[step.Key]
		if !declared {
			return reference, nil, false
		}
		mayBeUnset = mayBeUnset || property.Default == nil && !slices.Contains(schema.Required, step.Key)
		schema = &property
	}
	return reference, schema, mayBeUnset
}

// withDefaults returns a term that gives what term does, with the defaults below
// it. from is the schema of what term gives, or nil.
func (c completer) withDefaults(term *expr.Term, schema, from *extv1.JSONSchemaProps, depth int) *expr.Term {
	if !needsDefaults(schema, from) {
		return term
	}
	given := expr.Ident(fmt.Sprintf("given%d", depth))
	if element := Element(schema); element != nil {
		item := c.withDefaults(given, element, Element(from), depth+1)
		if schema.Type == "array" {
			return term.Method("map", given, item)
		}
		return term.Method("transformMap", expr.Ident("_"), given, item)
	}
	var entries []*expr.Term
	for _, name := range propertyNames(schema) {
		property := schema.Properties[name]
		source, lacking := propertyOf(from, name)
		entry := given.SelectOptional(expr.EscapeField(name))
		if needsDefaults(&property, source) {
			inner := expr.Ident(fmt.Sprintf("set%d", depth))
			entry = entry.Method("optMap", inner, expr.Dyn(c.withDefaults(inner, &property, source, depth+1)))
		}
		if fallback := c.complete(nil, &property); fallback != nil {
			orElse, _ := fallback.Term()
			orElse = expr.Dyn(orElse)
			if !lacking {
				orElse = entry.Method("orValue", orElse)
			}
			entries = append(entries, expr.Const(name), orElse)
		} else if !lacking {
			entries = append(entries, expr.OptionalEntry(expr.Const(name)), entry)
		}
	}
	return expr.Call("cel.bind", given, expr.Dyn(term), expr.Dyn(expr.MapOf(entries...)))
}

// needsDefaults reports whether schema has, below it, a default or a field that from lacks.
func needsDefaults(schema, from *extv1.JSONSchemaProps) bool {
	if element := Element(schema); element != nil {
		return needsDefaults(element, Element(from))
	}
	for name, property := range schema.Properties {
		if source, lacking := propertyOf(from, name); lacking || property.Default != nil || needsDefaults(&property, source) {
			return true
		}
	}
	return false
}

// propertyOf returns the schema of a field if that is known, and whether it is sure to be absent.
func propertyOf(schema *extv1.JSONSchemaProps, name string) (property *extv1.JSONSchemaProps, lacking bool) {
	if schema == nil || len(schema.Properties) == 0 {
		return nil, false
	}
	if declared, ok := schema.Properties[name]; ok {
		return &declared, false
	}
	return nil, true
}

func defaultOf(schema *extv1.JSONSchemaProps) *expr.Value {
	var tree any
	// Parse has checked every default.
	if schema.Default == nil || canon.Unmarshal(schema.Default.Raw, &tree) != nil {
		return nil
	}
	return expr.FromJSON(tree)
}
