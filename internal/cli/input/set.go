package input

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan/specschema"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// assignment splits PATH=VALUE at the first equals sign outside a quoted key.
var assignment = regexp.MustCompile(`(?s)^((?:[^="]|"(?:[^"\\]|\\.)*")+)=(.*)$`)

// spec applies --set-file, and then --set, to a manifest's spec.
func (in Instance) spec(files *Files, schema *extv1.JSONSchemaProps, spec *expr.Value) (*expr.Value, diag.List) {
	var problems diag.List
	for i, pair := range slices.Concat(in.SetFile, in.Set) {
		flag, form, fromFile := "--set", "PATH=VALUE", i < len(in.SetFile)
		if fromFile {
			flag, form = "--set-file", "PATH=FILE"
		}
		parts := assignment.FindStringSubmatch(pair)
		if parts == nil {
			problems.Add(badFlag(flag, "%q is not %s", pair, form))
			continue
		}
		flag, text := flag+" "+parts[1], parts[2]
		if fromFile {
			_, data, found := files.Source(flag, text)
			problems.Add(found...)
			if found.HasErrors() {
				continue
			}
			text = string(data)
		}
		changed, err := assign(spec, schema, parts[1], text, flagPlace(flag))
		if err != nil {
			problems.Add(badFlag(flag, "%s", err))
			continue
		}
		spec = changed
	}
	return spec, problems
}

func assign(spec *expr.Value, schema *extv1.JSONSchemaProps, target, text string, place diag.Place) (*expr.Value, error) {
	path, err := expr.ParsePath(target)
	if err != nil {
		return nil, err
	}
	if len(path) > expr.MaxDepth {
		return nil, fmt.Errorf("the path is deeper than the limit of %d", expr.MaxDepth)
	}
	value, err := typed(text, typeAt(schema, path), place)
	if err != nil {
		return nil, err
	}
	return put(orObject(spec, diag.Place{}), path, value.At(place))
}

// typeAt returns the type that the schema gives a field, or "" if it gives none.
func typeAt(schema *extv1.JSONSchemaProps, path expr.Path) string {
	for _, step := range path {
		if field, ok := schema.Properties[step.Key]; ok && step.Kind == expr.KeyStep {
			schema = &field
		} else {
			schema = specschema.Element(schema)
		}
		if schema == nil {
			return ""
		}
	}
	return schema.Type
}

// typed reads text as a value of a type. A string is never interpreted, so that
// a version such as 1.10 stays what it is.
func typed(text, fieldType string, place diag.Place) (*expr.Value, error) {
	switch {
	case !utf8.ValidString(text):
		return nil, errors.New("the value is not UTF-8 text")
	case fieldType == "string":
		return expr.String(text), nil
	case fieldType == "integer":
		// YAML would read 010 as eight.
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return expr.Int(n), nil
		}
	case fieldType == "number":
		if f, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(f) < 1<<53 {
			return expr.Float(f), nil
		}
	}
	documents, problems := document.Read([]byte(text), place)
	switch {
	case problems.HasErrors():
		return nil, errors.New(problems[0].Message)
	case len(documents) > 1:
		return nil, fmt.Errorf("the value is %d documents, and must be one", len(documents))
	case len(documents) == 1:
		// The schema's own check reports a value of another type.
		return documents[0], nil
	case text == "null":
		return expr.Null(), nil
	default:
		return expr.String(text), nil
	}
}

// put returns a tree with the value at a path, making the parents that are absent.
func put(tree *expr.Value, path expr.Path, value *expr.Value) (*expr.Value, error) {
	if len(path) == 0 {
		return value, nil
	}
	switch step := path[0]; {
	case step.Kind == expr.KeyStep && (tree.IsNull() || tree.Is(expr.ObjectKind)):
		field, err := put(tree.Get(step.Key), path[1:], value)
		return orObject(tree, value.Place).With(step.Key, field), err
	case step.Kind == expr.IndexStep && (tree.IsNull() || tree.Is(expr.ListKind)):
		var items []*expr.Value
		if tree != nil {
			items = slices.Clone(tree.Items)
		}
		if step.Index > len(items) {
			return nil, fmt.Errorf("the index %d would leave a gap: the list's next is %d", step.Index, len(items))
		}
		if step.Index == len(items) {
			items = append(items, nil)
		}
		var err error
		items[step.Index], err = put(items[step.Index], path[1:], value)
		return expr.List(items...).At(tree.Where().Or(value.Place)), err
	case step.Kind == expr.KeyStep || step.Kind == expr.IndexStep:
		return nil, fmt.Errorf("%s has no %s", tree.TypeName(), path[:1])
	default:
		return nil, fmt.Errorf("%s is neither a key nor an index", path[:1])
	}
}
