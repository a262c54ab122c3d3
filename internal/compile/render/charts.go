package render

import (
	"maps"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// checkCharts reports what YAML cannot hold of a plan's charts, and returns the keys of the preview to leave out.
func (r *renderer) checkCharts(p *artifact.Plan, prefix string) map[string]bool {
	omitted := map[string]bool{}
	var hooks []string
	for _, resource := range p.Resources {
		key := prefix + resource.ID
		switch {
		case resource.Singleton != nil:
			maps.Copy(omitted, r.checkCharts(resource.Singleton, artifact.SingletonKey(key, "")))
		case resource.Chart.Is(policy.ChartHookObject):
			omitted[key], hooks = true, append(hooks, key)
		case resource.Chart.Is(policy.ChartRecord):
			omitted[key] = true
		case resource.Chart.Is(policy.ChartSecrets):
			r.problems.Add(diag.Errorf(diag.ChartSecret, "YAML cannot hold the fields that the chart makes of generated values, sensitive inputs or live data").On(key, "").
				Fix("Deploy the instance, or set the chart's values so that it uses a Secret that exists, and take sensitive inputs and live data out of them."))
		}
	}
	if len(hooks) > 0 {
		r.problems.Add(diag.Warningf(diag.ChartHook, "YAML cannot run hooks, so these are left out: %s", diag.Quoted(hooks)).Fix("To run them, deploy the instance."))
	}
	return omitted
}
