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
// what an expression gives are added by the expression itself. Outer is the
// schema that those expressions read, or nil.
func (s *Schema) Complete(spec *expr.Value, outer *Schema) *expr.Value {
	if spec.IsNull() {
		spec = expr.Object(nil)
	}
	return completer{outer}.complete(spec.WithoutNulls(), s.OpenAPI)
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
	term := value.Expression.Term()
	if reference, plain := value.AsReference(); plain && schema.Default != nil && c.mayBeUnset(reference) {
		fallback, _ := c.complete(nil, schema).Term()
		if schema.Type == "object" {
			fallback = expr.Call("dyn", fallback)
		}
		term = expr.Ident(reference.Root).Select("spec")
		for _, step := range reference.Path[1:] {
			term = term.SelectOptional(expr.EscapeField(step.Key))
		}
		term = term.Method("orValue", fallback)
	}
	return c.defaulted(term, schema, 0).Value().At(value.Place)
}

// mayBeUnset reports whether a reference is to an optional field of the outer spec.
func (c completer) mayBeUnset(reference expr.Reference) bool {
	if c.outer == nil || reference.Root != expr.InstanceRoot || !reference.Path.HasPrefix(expr.Keys("spec")) {
		return false
	}
	optional := false
	schema := c.outer.OpenAPI
	for _, step := range reference.Path[1:] {
		property, declared := schema.Properties[step.Key]
		if !declared {
			return false
		}
		optional = optional || property.Default == nil && !slices.Contains(schema.Required, step.Key)
		schema = &property
	}
	return optional
}

// defaulted returns a term that gives what term does, with the defaults below it.
func (c completer) defaulted(term *expr.Term, schema *extv1.JSONSchemaProps, depth int) *expr.Term {
	if !hasDefaultsBelow(schema) {
		return term
	}
	given := expr.Ident(fmt.Sprintf("given%d", depth))
	if element := Element(schema); element != nil {
		if schema.Type == "array" {
			return term.Method("map", given, c.defaulted(given, element, depth+1))
		}
		return term.Method("transformMap", expr.Ident("_"), given, c.defaulted(given, element, depth+1))
	}
	var entries []*expr.Term
	for _, name := range propertyNames(schema) {
		property := schema.Properties[name]
		entry := given.SelectOptional(expr.EscapeField(name))
		if hasDefaultsBelow(&property) {
			inner := expr.Ident(fmt.Sprintf("set%d", depth))
			entry = entry.Method("optMap", inner, expr.Call("dyn", c.defaulted(inner, &property, depth+1)))
		}
		if property.Default == nil {
			entries = append(entries, expr.OptionalEntry(expr.Const(name)), entry)
			continue
		}
		fallback, _ := c.complete(nil, &property).Term()
		entries = append(entries, expr.Const(name), entry.Method("orValue", expr.Call("dyn", fallback)))
	}
	return expr.Call("cel.bind", given, expr.Call("dyn", term), expr.Call("dyn", expr.MapOf(entries...)))
}

func hasDefaultsBelow(schema *extv1.JSONSchemaProps) bool {
	found := false
	Walk(schema, func(path expr.Path, field *extv1.JSONSchemaProps) {
		found = found || len(path) > 0 && field.Default != nil
	})
	return found
}

func defaultOf(schema *extv1.JSONSchemaProps) *expr.Value {
	var tree any
	// Parse has vetted every default.
	if schema.Default == nil || canon.Unmarshal(schema.Default.Raw, &tree) != nil {
		return nil
	}
	return expr.FromJSON(tree)
}
