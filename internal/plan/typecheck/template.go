package typecheck

import (
	"github.com/google/cel-go/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Value checks each expression in value, and that it fits its field of the
// shape. In a Kubernetes kind it checks the literals and the keys too.
func (s *Scope) Value(site Site, value *expr.Value, shape Shape) {
	shape.List = false
	var schema *spec.Schema
	if shape.IsKind {
		schema = shape.Schema
	}
	s.walk(site, value, shape.Name, schema, s.typeOf(shape))
}

func (s *Scope) walk(site Site, value *expr.Value, kind string, schema *spec.Schema, want *cel.Type) {
	switch {
	case value.IsNull(), value.IsUnknown():
		return
	case value.IsComputed():
		s.fit(site, value, want)
		return
	case schema != nil && !literalFits(value, schema):
		s.report(site, value, diag.Errorf(diag.FieldType, "a %s takes %s here, not %s", kind, describe(schema), value.TypeName()).
			Fix("%s", literalRemedy(value, schema)))
		schema = nil
	}
	for _, key := range value.Keys() {
		step := expr.Step{Key: key}
		if kinds.Lacks(schema, step) {
			s.report(site.below(step), value.Get(key), diag.Warningf(diag.UnknownField, "a %s has no field %q here", kind, key).
				Fix(newerCluster).Suggest(key, sortedKeys(schema.Properties)))
		}
		s.walk(site.below(step), value.Get(key), kind, kinds.Below(schema, step), s.Checker.Field(want, step))
	}
	for i, item := range value.Items {
		step := expr.Step{Kind: expr.IndexStep, Index: i}
		s.walk(site.below(step), item, kind, kinds.Below(schema, step), s.Checker.Field(want, step))
	}
}

func (s *Scope) fit(site Site, value *expr.Value, want *cel.Type) {
	if site.Path.HasPrefix(expr.Keys("metadata", "name")) {
		site.MayOmit = false
	}
	got := s.Type(site, value)
	if got == nil || s.fitBytes(site, value, got, want) {
		return
	}
	s.warnOfDecodingTwice(site, value)
	err := s.Checker.Fit(got, want)
	if err == nil {
		return
	}
	if value.IsTranslated() {
		s.report(site, value, mismatchInHCL(value, got, want, err))
		return
	}
	problem := diag.Errorf(diag.ExpressionType, "%s does not fit: %s", value.Quote(), err)
	switch want.Kind() {
	case cel.BytesKind:
		problem = problem.Fix("In a Secret, write the value under stringData. Elsewhere, write ${dyn(base64.encode(bytes(...)))}.")
	case cel.StringKind, cel.IntKind, cel.DoubleKind:
		problem = problem.Fix("Convert it with %s().", want)
	default:
	}
	s.report(site, value, problem)
}

func literalFits(value *expr.Value, schema *spec.Schema) bool {
	takes := schema.Type.Contains
	if len(schema.Type) == 0 && !expr.IsIntOrString(schema) {
		return true
	}
	switch value.Literal.(type) {
	case bool:
		return takes("boolean")
	case int64:
		return takes("integer") || takes("number") || expr.IsIntOrString(schema)
	case float64:
		return takes("number") || kinds.IsQuantity(schema)
	case string:
		return takes("string") || expr.IsIntOrString(schema)
	default:
		return takes(string(value.Kind))
	}
}

func describe(schema *spec.Schema) string {
	if expr.IsIntOrString(schema) {
		return "an integer or a string"
	}
	return map[string]string{
		"boolean": "a boolean", "integer": "an integer", "number": "a number",
		"string": "a string", "array": "a list", "object": "an object",
	}[schema.Type[0]]
}

func literalRemedy(value *expr.Value, schema *spec.Schema) string {
	_, isText := value.Text()
	scalar := !schema.Type.Contains("array") && !schema.Type.Contains("object")
	switch {
	case value.Is(expr.LiteralKind) && schema.Type.Contains("string"):
		return "Put the value in quotes."
	case isText && scalar:
		return "Write the value without quotes."
	default:
		return "Write " + describe(schema) + "."
	}
}
