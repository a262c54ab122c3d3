package source

import (
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// edit is a function that is applied to each argument that may hold expressions. It returns the new value.
type edit func(*expr.Value) *expr.Value

// inArguments edits the arguments that may hold expressions. A part with the
// wrong shape is passed on as it is, for the decoder to report.
func (e edit) inArguments(arguments *expr.Value) *expr.Value {
	arguments = editField(arguments, "status", e)
	arguments = editField(arguments, "resources", eachField(e.inEntry))
	return editField(arguments, "aspects", eachItem(e.inAspect))
}

func (e edit) inEntry(entry *expr.Value) *expr.Value {
	for _, key := range []string{"template", "external_ref", "spec", "include_when", "ready_when", "failed_when", "for_each"} {
		entry = editField(entry, key, e)
	}
	return editField(entry, "chart", e.inChart)
}

func (e edit) inAspect(aspect *expr.Value) *expr.Value {
	for _, key := range []string{"labels", "annotations", "override"} {
		aspect = editField(aspect, key, e)
	}
	return editField(aspect, "options", e.inEntry)
}

func (e edit) inChart(chart *expr.Value) *expr.Value {
	for _, key := range []string{"release_name", "namespace", "kube_version", "api_versions"} {
		chart = editField(chart, key, e)
	}
	return editField(chart, "values", func(values *expr.Value) *expr.Value {
		if values.Is(expr.ListKind) {
			return eachItem(e.inValues)(values)
		}
		return e.inValues(values)
	})
}

// inValues leaves a YAML text unchanged, as many values files have ${ in a shell script.
func (e edit) inValues(values *expr.Value) *expr.Value {
	if text, isText := values.Text(); isText && !strings.HasPrefix(text, opening) {
		return values
	}
	return e(values)
}

// editField edits one field of v, if v has it.
func editField(v *expr.Value, key string, e edit) *expr.Value {
	if v.Get(key) == nil {
		return v
	}
	return v.With(key, e(v.Get(key)))
}

func eachField(e edit) edit {
	return func(v *expr.Value) *expr.Value {
		if !v.Is(expr.ObjectKind) {
			return v
		}
		fields := make(map[string]*expr.Value, len(v.Fields))
		for _, key := range v.Keys() {
			fields[key] = e(v.Fields[key])
		}
		return expr.Object(fields).At(v.Place)
	}
}

func eachItem(e edit) edit {
	return func(v *expr.Value) *expr.Value {
		if !v.Is(expr.ListKind) {
			return v
		}
		items := make([]*expr.Value, len(v.Items))
		for i, item := range v.Items {
			items[i] = e(item)
		}
		return expr.List(items...).At(v.Place)
	}
}
