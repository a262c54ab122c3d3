package chart

import (
	"fmt"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// lateFields are the fields of a chart that only an apply can render.
type lateFields struct {
	chart   *Package
	request plan.ChartRequest
	// planned is the render with the first set of stand-ins.
	planned []object
	// fields is by the key of the Secret's data.
	fields map[string]field
	// standIns has the generated values of the render with each set.
	standIns [2]*calls
}

func (p *Package) findLateFields(request plan.ChartRequest, first *rendering) (*lateFields, diag.List) {
	second, problems := p.renderStandIns(request, secondSet)
	if second == nil {
		return nil, problems
	}
	fields, problems := compare(first.objects, second.objects, request.Place)
	if problems.HasErrors() {
		return nil, problems
	}
	return &lateFields{chart: p, request: request, planned: first.objects, fields: fields, standIns: [2]*calls{first.calls, second.calls}}, nil
}

// withReferences gives the planned objects, in which each late field reads the Secret.
func (l *lateFields) withReferences(secretID string) []object {
	objects := slices.Clone(l.planned)
	for key, field := range l.fields {
		objects[field.object].value = replaced(objects[field.object].value, field.path, field.scalar.readFromSecret(secretID, key))
	}
	return objects
}

func replaced(value *expr.Value, path expr.Path, with *expr.Value) *expr.Value {
	switch {
	case len(path) == 0:
		return with.At(value.Place)
	case path[0].Kind == expr.KeyStep:
		return value.With(path[0].Key, replaced(value.Get(path[0].Key), path[1:], with))
	}
	items := slices.Clone(value.Items)
	items[path[0].Index] = replaced(items[path[0].Index], path[1:], with)
	return expr.List(items...).At(value.Place)
}

// digest covers the fields as they are with stand-ins, and the arguments that their generated values follow.
func (l *lateFields) digest() string {
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(l.fields)) {
		texts = append(texts, key, l.fields[key].texts[0])
	}
	for _, made := range l.standIns[0].made {
		if made.followsArguments() {
			texts = append(texts, made.argumentsDigest())
		}
	}
	return shortDigest(fmt.Sprintf("%q", texts))
}

// Keys implements policy.LateRenderer.
func (l *lateFields) Keys() []string { return append(slices.Sorted(maps.Keys(l.fields)), pinsKey) }

func (l *lateFields) describe(f field) string {
	object := l.planned[f.object]
	return fmt.Sprintf("%s of the %s %q", f.path, object.text("kind"), object.text("metadata", "name"))
}

// renderWith gives the late fields as they are with the real inputs.
func (l *lateFields) renderWith(inputs map[string]string, generate generator) (map[string]string, *calls, diag.List) {
	rendered, problems := l.chart.render(l.request, inputs, generate)
	if rendered == nil {
		return nil, nil, withoutSecrets(problems)
	}
	texts, problems := l.textsOf(rendered)
	return texts, rendered.calls, problems
}

// withoutSecrets keeps the place of each error. Its message may quote a secret in any encoding.
func withoutSecrets(problems diag.List) diag.List {
	var safe diag.List
	for _, problem := range problems {
		if problem.Severity == diag.SeverityError {
			safe.Add(diag.Errorf(problem.Code, "the chart refuses the real values of its secrets, and as the cause may quote them it is not shown").
				On("", problem.Path).At(problem.Place).Fix("Check the sensitive inputs and the live data in its values, also for characters that break YAML."))
		}
	}
	return safe
}

// textsOf gives the late fields of the real render, in which nothing else may differ from the plan.
func (l *lateFields) textsOf(rendered *rendering) (map[string]string, diag.List) {
	differing, problems := compare(l.planned, rendered.objects, l.request.Place)
	texts := map[string]string{}
	for key, field := range l.fields {
		texts[key] = field.texts[0]
	}
	for _, key := range slices.Sorted(maps.Keys(differing)) {
		field := differing[key]
		if _, isLate := l.fields[key]; !isLate {
			problems.Add(diag.Errorf(diag.ChartSecret, "with the real values of its secrets, the chart renders %s differently from the plan", l.describe(field)).
				At(l.planned[field.object].value.Place).Fix("The chart tests a secret's content or length. Make it use a Secret that exists."))
		}
		texts[key] = field.texts[1]
	}
	return texts, problems
}
