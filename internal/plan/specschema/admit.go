package specschema

import (
	"context"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Admit returns spec with its defaults, and what is wrong with it. Unknown
// values and expressions pass, and come out unknown. A null field is an absent
// one. Where an API server would drop an unknown field, Admit reports it.
func (s *Schema) Admit(spec *expr.Value) (*expr.Value, diag.List) {
	if spec.IsNull() {
		spec = expr.Object(nil).At(spec.Where())
	}
	spec = spec.WithoutNulls().Map(func(leaf *expr.Value) *expr.Value {
		if leaf.IsComputed() {
			return expr.UnknownValue()
		}
		return leaf
	})
	a := admission{places: map[string]diag.Place{}, unknown: map[string]bool{}}
	root := field.NewPath("spec")
	a.survey(spec, s.OpenAPI, root)

	tree := spec.JSON()
	defaulting.Default(tree, s.structure)
	admitted := expr.FromJSON(tree)
	if admitted.IsUnknown() {
		return admitted, nil
	}
	known := admitted.Map(func(leaf *expr.Value) *expr.Value {
		if leaf.IsUnknown() {
			return expr.Null()
		}
		return leaf
	}).JSON()
	faults := validation.ValidateCustomResource(root, known, s.validator)
	if object, ok := known.(map[string]any); ok && len(faults) == 0 && len(a.unknown) == 0 {
		faults = listtype.ValidateListSetsAndMaps(root, s.structure, object)
		broken, _ := s.rules.Validate(context.Background(), root, s.structure, object, nil, celconfig.RuntimeCELCostBudget)
		faults = append(faults, broken...)
	}
	slices.SortStableFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	for _, fault := range faults {
		a.report(fault)
	}
	return admitted, a.problems
}

// admission collects the problems of one spec. Its maps are by path, as the validators write that.
type admission struct {
	places   map[string]diag.Place
	unknown  map[string]bool
	problems diag.List
}

// survey notes the place of each part of a value and whether it is unknown, and reports the fields that the schema lacks.
func (a *admission) survey(value *expr.Value, schema *extv1.JSONSchemaProps, path *field.Path) {
	a.places[path.String()] = value.Place
	if value.IsUnknown() {
		a.unknown[path.String()] = true
	}
	if schema == nil {
		schema = &extv1.JSONSchemaProps{}
	}
	for i, item := range value.Items {
		a.survey(item, Element(schema), path.Index(i))
	}
	closed := schema.Type == "object" && schema.AdditionalProperties == nil && schema.XPreserveUnknownFields == nil
	for _, key := range value.Keys() {
		if _, declared := schema.Properties[key]; closed && !declared {
			a.problems.Add(diag.Errorf(diag.InvalidSpec, "the schema has no field %q", key).On("", path.Child(key).String()).
				At(value.Get(key).Place).Suggest(key, propertyNames(schema)))
		}
		a.survey(value.Get(key), fieldOf(schema, key), path.Child(key))
	}
}

func (a *admission) report(fault *field.Error) {
	path := strings.TrimSuffix(fault.Field, ".<nil>")
	if a.unknown[path] {
		return
	}
	problem := diag.Errorf(diag.InvalidSpec, "%s", faultText(fault)).On("", path).Fix("Correct the spec, or the composition's schema.")
	if fault.Type == field.ErrorTypeRequired {
		problem = diag.Errorf(diag.InvalidSpec, "the field is required, and not set").On("", path).Fix("Set it in spec.")
	}
	for ; problem.Place.IsZero() && path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		problem.Place = a.places[path]
	}
	a.problems.Add(problem.At(problem.Place.Or(diag.Argument("spec"))))
}

// faultText gives the message of a validator's fault, without the path that it repeats.
func faultText(fault *field.Error) string {
	if _, reason, found := strings.Cut(fault.Detail, " in body "); found {
		return "the value " + strings.Replace(reason, `: "`, `, not "`, 1)
	}
	if fault.Type == field.ErrorTypeInvalid && fault.Detail != "" {
		return fault.Detail
	}
	return fault.ErrorBody()
}
