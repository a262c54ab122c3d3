package chart

import (
	"bytes"
	"encoding/json"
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
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// inputKey is the key of the Secret's data under which an expression of the values is computed.
func inputKey(expression *expr.Value) string {
	return "value." + shortDigest(expression.Interpolation())
}

// inputsOf gives the expressions of the values, by key.
func inputsOf(values *expr.Value) map[string]*expr.Value {
	inputs := map[string]*expr.Value{}
	for _, leaf := range values.Leaves() {
		if leaf.IsComputed() {
			inputs[inputKey(leaf)] = leaf
		}
	}
	return inputs
}

// mergeValues reads each item as helm reads a file of -f, so that its numbers and nulls mean the same.
func mergeValues(request plan.ChartRequest, inputs map[string]string) (map[string]any, diag.List) {
	merged := map[string]any{}
	for items := slices.Clone(request.Values.Items); len(items) > 0; items = items[1:] {
		item := items[0]
		place := item.Place.Or(request.Place)
		place.Source = ""
		var data []byte
		switch text, isText := item.Text(); {
		case item.IsNull():
		case item.Is(expr.ListKind):
			items = slices.Insert(items, 1, item.Items...)
		case isText:
			clean, problems := document.Text([]byte(text), place)
			if problems.HasErrors() {
				return nil, problems
			}
			data = []byte(clean)
		case item.Is(expr.ObjectKind):
			data, _ = json.Marshal(item.Map(func(leaf *expr.Value) *expr.Value { // Literals always encode.
				if leaf.IsComputed() {
					return expr.String(inputs[inputKey(leaf)])
				}
				return leaf
			}).JSON())
		default:
			return nil, diag.List{diag.Errorf(diag.InvalidArgument, "an item of values must be an object or a YAML text that the plan knows, not %s", item.TypeName()).
				At(place).Fix("Give a secret or live data as one field of an object, as in { auth = { password = ... } }.")}
		}
		values, err := loader.LoadValues(bytes.NewReader(data))
		if err != nil {
			return nil, diag.List{diag.Errorf(diag.InvalidText, "an item of values is not a YAML object: %s", err).At(place).Fix("For a file, give file(PATH).")}
		}
		merged = loader.MergeMaps(merged, values)
	}
	return merged, nil
}

// checkSchemas checks the values of a chart, which are at a path of all values, and those of its subcharts.
func checkSchemas(loaded *helmchart.Chart, values map[string]any, at expr.Path, request plan.ChartRequest, inputs map[string]string) diag.List {
	var problems diag.List
	if loaded.Schema != nil {
		problems = checkSchema(loaded, values, at, request, inputs)
	}
	subcharts := slices.SortedFunc(slices.Values(loaded.Dependencies()), func(a, b *helmchart.Chart) int { return strings.Compare(a.Name(), b.Name()) })
	for _, sub := range subcharts {
		if own, given := values[sub.Name()].(map[string]any); given {
			problems.Add(checkSchemas(sub, own, at.Key(sub.Name()), request, inputs)...)
		}
	}
	return problems
}

func checkSchema(loaded *helmchart.Chart, values map[string]any, at expr.Path, request plan.ChartRequest, inputs map[string]string) diag.List {
	schema, problems := compileSchema(loaded, request.Place)
	if schema == nil {
		return problems
	}
	failure, _ := errors.AsType[*jsonschema.ValidationError](schema.Validate(values))
	for _, violation := range violations(failure, values, inputs) {
		path := at.Join(expr.Keys(violation.InstanceLocation...)...)
		place := request.Values.Place.Or(request.Place)
		place.Source = ""
		problems.Add(diag.Errorf(diag.ChartValues, "the schema of %s refuses the values: %s", loaded.Name(), describe(violation)).
			On("", expr.Keys("values").Join(path...).String()).At(place).Fix("Correct the value. helm show values lists the chart's own."))
	}
	slices.SortStableFunc(problems, func(a, b diag.Diagnostic) int { return strings.Compare(a.Path, b.Path) })
	return problems
}

// violations lists the innermost failures, but for those that only a stand-in is to blame for.
func violations(failure *jsonschema.ValidationError, values map[string]any, inputs map[string]string) []*jsonschema.ValidationError {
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

func isStandIn(tree any, location []string, inputs map[string]string) bool {
	for _, step := range location {
		switch parent := tree.(type) {
		case map[string]any:
			tree = parent[step]
		case []any:
			index, _ := strconv.Atoi(step)
			tree = parent[index]
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(inputs)), func(key string) bool {
		return tree == any(firstSet.input(key)) || tree == any(secondSet.input(key))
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
