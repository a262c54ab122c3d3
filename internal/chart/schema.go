package chart

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// checkSchemas checks the values of a chart, which are at a path of all values, and those of its subcharts.
func checkSchemas(loaded *helmchart.Chart, values map[string]any, at expr.Path, request plan.ChartRequest) diag.List {
	var problems diag.List
	if loaded.Schema != nil {
		problems = checkSchema(loaded, values, at, request)
	}
	subcharts := slices.SortedFunc(slices.Values(loaded.Dependencies()), func(a, b *helmchart.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	for _, sub := range subcharts {
		if own, given := values[sub.Name()].(map[string]any); given {
			problems.Add(checkSchemas(sub, own, at.Key(sub.Name()), request)...)
		}
	}
	return problems
}

func checkSchema(loaded *helmchart.Chart, values map[string]any, at expr.Path, request plan.ChartRequest) diag.List {
	schema, problems := compileSchema(loaded, request.Place)
	if schema == nil {
		return problems
	}
	failure, _ := errors.AsType[*jsonschema.ValidationError](schema.Validate(values))
	for _, violation := range violations(failure, values, inputsOf(request.Values)) {
		path := at.Join(expr.Keys(violation.InstanceLocation...)...)
		place := request.Values.Place.Or(request.Place)
		place.Source = ""
		problems.Add(diag.Errorf(diag.ChartValues, "the schema of %s refuses the values: %s", loaded.Name(), describe(violation)).
			On("", expr.Keys("values").Join(path...).String()).At(place).Fix("Correct the value. helm show values lists the chart's own."))
	}
	slices.SortStableFunc(problems, func(a, b diag.Diagnostic) int { return strings.Compare(a.Path, b.Path) })
	return problems
}

// violations lists the innermost failures, except those that are due to the value of a stand-in.
func violations(failure *jsonschema.ValidationError, values map[string]any, inputs map[string]*expr.Value) []*jsonschema.ValidationError {
	if failure == nil {
		return nil
	}
	keywords := failure.ErrorKind.KeywordPath()
	if len(failure.Causes) == 0 {
		if isStandIn(values, failure.InstanceLocation, inputs) && !slices.Contains(keywords, "type") {
			return nil
		}
		return []*jsonschema.ValidationError{failure}
	}
	isChoice := slices.Contains(keywords, "anyOf") || slices.Contains(keywords, "oneOf")
	var found []*jsonschema.ValidationError
	for _, cause := range failure.Causes {
		inner := violations(cause, values, inputs)
		if isChoice && len(inner) == 0 {
			return nil
		}
		found = append(found, inner...)
	}
	if isChoice {
		return []*jsonschema.ValidationError{failure}
	}
	return found
}

func describe(failure *jsonschema.ValidationError) string {
	if len(failure.Causes) == 0 {
		return failure.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	}
	reasons := make([]string, len(failure.Causes))
	for i, cause := range failure.Causes {
		reasons[i] = describe(cause)
	}
	return strings.Join(reasons, "; ")
}

func isStandIn(tree any, location []string, inputs map[string]*expr.Value) bool {
	for _, step := range location {
		switch parent := tree.(type) {
		case map[string]any:
			tree = parent[step]
		case []any:
			index, _ := strconv.Atoi(step)
			tree = parent[index]
		}
	}
	text := fmt.Sprint(tree)
	return slices.ContainsFunc(slices.Collect(maps.Values(inputs)), func(input *expr.Value) bool {
		return text == firstSet.input(input) || text == secondSet.input(input)
	})
}

// closedLoader keeps a schema from reading files and URLs.
type closedLoader struct{ asked bool }

func (l *closedLoader) Load(url string) (any, error) {
	l.asked = true
	return nil, fmt.Errorf("%s is outside the chart", url)
}

func compileSchema(loaded *helmchart.Chart, place diag.Place) (*jsonschema.Schema, diag.List) {
	const location = "file:///values.schema.json"
	outside := &closedLoader{}
	compile := func(tree any) (*jsonschema.Schema, error) {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(outside)
		err := compiler.AddResource(location, tree)
		if err != nil {
			return nil, err
		}
		return compiler.Compile(location)
	}
	var schema *jsonschema.Schema
	var problems diag.List
	tree, err := jsonschema.UnmarshalJSON(bytes.NewReader(loaded.Schema))
	if err == nil {
		schema, err = compile(tree)
	}
	if err != nil && outside.asked {
		problems.Add(diag.Warningf(diag.ChartValues, "the schema of %s refers to others outside the chart, which are not read, so some values are not checked", loaded.Name()).At(place))
		dropOutsideReferences(tree)
		schema, err = compile(tree)
	}
	if err != nil {
		return nil, diag.List{diag.Errorf(diag.InvalidChart, "the values.schema.json of %s is not valid: %s", loaded.Name(), err).At(place)}
	}
	return schema, problems
}

func dropOutsideReferences(tree any) {
	if object, isObject := tree.(map[string]any); isObject {
		maps.DeleteFunc(object, func(key string, field any) bool {
			target, isText := field.(string)
			return isText && (key == "$ref" || key == "$schema" && !strings.Contains(target, "json-schema.org/")) && !strings.HasPrefix(target, "#")
		})
	}
	for _, child := range (expr.Path{}).Each().Find(tree) {
		dropOutsideReferences(child.Value)
	}
}
