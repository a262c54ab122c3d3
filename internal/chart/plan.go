package chart

import (
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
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
	// Both stand-ins may take the same branch, so a chart with inputs is always rendered with the real ones.
	if len(late.fields) == 0 && len(inputs) == 0 {
		return rendered, problems
	}
	rendered.Late = &plan.LateFields{Digest: late.digest(), Renderer: late}
	if len(inputs) > 0 {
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
