package chart

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Render renders the chart for a plan. If that takes a secret, a generated value or
// live data, it renders again with other stand-ins. Each field that differs
// becomes a reference to the chart's Secret, which the apply fills in.
func (p *Package) Render(request plan.ChartRequest) (*plan.RenderedChart, diag.List) {
	err := chartutil.ValidateReleaseName(request.Release.Name)
	if err != nil {
		return nil, diag.List{diag.Errorf(diag.InvalidArgument, "%q: %s", request.Release.Name, err).At(request.Place).Fix("Set release_name.")}
	}
	if faults := validation.IsDNS1123Label(request.Release.Namespace); len(faults) > 0 {
		return nil, diag.List{diag.Errorf(diag.InvalidArgument, "%q is not a valid namespace: %s", request.Release.Namespace, faults[0]).At(request.Place)}
	}
	inputs := inputsOf(request.Values)
	first, problems := p.renderStandIns(request, firstSet)
	if first == nil {
		return nil, problems
	}
	probe := p.newProbe(request, first.objects)
	if len(inputs) == 0 && len(first.calls.made) == 0 {
		return assemble(first.objects, probe), problems
	}
	late, found := p.findLateFields(request, first)
	if late == nil {
		return nil, found
	}
	rendered := assemble(late.withReferences(request.SecretsID), probe)
	if len(late.fields) > 0 {
		rendered.Late = &plan.LateFields{Digest: late.digest(), Renderer: late}
	}
	if len(late.fields) > 0 && len(inputs) > 0 {
		rendered.Late.Inputs = asSecretData(inputs)
	}
	return rendered, problems
}

func (p *Package) renderStandIns(request plan.ChartRequest, set standIns) (*rendering, diag.List) {
	inputs := map[string]string{}
	for key, input := range inputsOf(request.Values) {
		inputs[key] = set.input(input)
	}
	return p.render(request, inputs, set.generate)
}

func assemble(objects []object, probe policy.CapabilityProbe) *plan.RenderedChart {
	rendered := &plan.RenderedChart{Hooks: orderedHooks(objects), Probe: probe}
	for _, object := range objects {
		switch {
		case object.hook != nil:
		case object.fromCRDs:
			rendered.CRDs = append(rendered.CRDs, object.value)
		default:
			rendered.Objects = append(rendered.Objects, object.value)
		}
	}
	return rendered
}

// field is a scalar that differs between two renders.
type field struct {
	// object is an index into the objects of either.
	object int
	path   expr.Path
	// texts has its text in each, and scalar its type in both.
	texts  [2]string
	scalar scalar
}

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
	late := &lateFields{chart: p, request: request, planned: first.objects}
	second, problems := p.renderStandIns(request, secondSet)
	if second == nil {
		return nil, problems
	}
	late.fields, problems = compare(first.objects, second.objects, request.Place)
	if problems.HasErrors() {
		return nil, problems
	}
	late.standIns = [2]*calls{first.calls, second.calls}
	return late, nil
}

// compare gives the scalars that differ between two renders, and refuses any other difference.
func compare(planned, other []object, chart diag.Place) (map[string]field, diag.List) {
	refuse := func(place diag.Place, what string) diag.List {
		return diag.List{diag.Errorf(diag.ChartSecret, "%s depends on a generated value, a sensitive input or live data, so a plan cannot show it", what).At(place).
			Fix("Only the value of a field may depend on those, and not its type: pass a live number through int(). Otherwise set a value of the chart that fixes this, or that makes it use a Secret that exists.")}
	}
	if len(planned) != len(other) {
		return nil, refuse(chart, "which objects the chart has")
	}
	fields := map[string]field{}
	for i, object := range planned {
		counterpart := other[i]
		if kind := object.text("kind"); object.hook != nil && (kind == "Job" || kind == "Pod") {
			// A hook has a random name so that it can run again. It keeps the first stand-in, and is replaced.
			counterpart.value = counterpart.value.WithPath(object.value.Get("metadata", "name"), "metadata", "name")
		}
		if object.key() != counterpart.key() {
			return nil, refuse(object.value.Place, "the name of a "+object.text("kind"))
		}
		obstacle := diff(object.value, counterpart.value, expr.Path{}, func(found field) {
			found.object = i
			fields["f"+shortDigest(object.key()+" "+byItemNames(object.value, found.path))] = found
		})
		if obstacle != nil {
			return nil, refuse(object.value.Place, fmt.Sprintf("the form of %q in the %s %q", obstacle, object.text("kind"), object.text("metadata", "name")))
		}
	}
	return fields, nil
}

// byItemNames spells a path with the names of list items, which outlast their positions.
func byItemNames(value *expr.Value, path expr.Path) string {
	var steps []string
	for _, step := range path {
		if step.Kind == expr.KeyStep {
			value, steps = value.Get(step.Key), append(steps, step.Key)
			continue
		}
		items := value.Items
		value = items[step.Index]
		name, _ := value.Get("name").Text()
		isNamesake := func(item *expr.Value) bool { return item != value && item.Get("name").Equal(value.Get("name")) }
		if name == "" || slices.ContainsFunc(items, isNamesake) {
			name = strconv.Itoa(step.Index)
		}
		steps = append(steps, name)
	}
	return fmt.Sprintf("%q", steps)
}

// diff passes on each scalar that differs. It returns the path of the first other difference, or nil.
func diff(a, b *expr.Value, path expr.Path, differs func(field)) expr.Path {
	typeA, textA := scalarOf(a.Literal)
	typeB, textB := scalarOf(b.Literal)
	if typeA == typeB && textA != textB {
		differs(field{path: path, texts: [2]string{textA, textB}, scalar: typeA})
		return nil
	}
	if a.Kind != b.Kind || a.Literal != b.Literal || len(a.Items) != len(b.Items) || !slices.Equal(a.Keys(), b.Keys()) {
		return path
	}
	for _, key := range a.Keys() {
		if obstacle := diff(a.Get(key), b.Get(key), path.Key(key), differs); obstacle != nil {
			return obstacle
		}
	}
	for i := range a.Items {
		if obstacle := diff(a.Items[i], b.Items[i], path.Index(i), differs); obstacle != nil {
			return obstacle
		}
	}
	return nil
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

// digest covers the fields as they are with stand-ins.
func (l *lateFields) digest() string {
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(l.fields)) {
		texts = append(texts, key, l.fields[key].texts[0])
	}
	return shortDigest(fmt.Sprintf("%q", texts))
}

func shortDigest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:16] }
