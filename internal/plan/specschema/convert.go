package specschema

import (
	"math"
	"math/big"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Convert turns each string of a spec into the number or the boolean that its
// field takes, as Terraform would. Terraform makes such strings unasked, in a
// map or a conditional of mixed types. A string that does not convert stays, for Admit to report.
func (s *Schema) Convert(spec *expr.Value) *expr.Value { return converted(spec, s.OpenAPI) }

func converted(value *expr.Value, schema *extv1.JSONSchemaProps) *expr.Value {
	switch text, isText := value.Text(); {
	case schema == nil:
		return value
	case isText:
		if scalar := scalarOf(text, schema.Type); scalar != nil {
			return scalar.At(value.Place)
		}
	case value.Is(expr.ListKind):
		items := make([]*expr.Value, len(value.Items))
		for i, item := range value.Items {
			items[i] = converted(item, Element(schema))
		}
		return expr.List(items...).At(value.Place)
	case value.Is(expr.ObjectKind):
		fields := make(map[string]*expr.Value, len(value.Fields))
		for key, field := range value.Fields {
			fields[key] = converted(field, fieldOf(schema, key))
		}
		return expr.Object(fields).At(value.Place)
	}
	return value
}

// scalarOf returns nil if the text does not convert to the OpenAPI type.
func scalarOf(text, openAPIType string) *expr.Value {
	switch openAPIType {
	case "boolean":
		if b, err := convert.Convert(cty.StringVal(text), cty.Bool); err == nil {
			return expr.Bool(b.True())
		}
	case "integer", "number":
		n, err := cty.ParseNumberVal(text)
		if err != nil {
			return nil
		}
		if whole, accuracy := n.AsBigFloat().Int64(); accuracy == big.Exact {
			return expr.Int(whole)
		}
		if nearest, _ := n.AsBigFloat().Float64(); openAPIType == "number" && !math.IsInf(nearest, 0) {
			return expr.Float(nearest)
		}
	}
	return nil
}
