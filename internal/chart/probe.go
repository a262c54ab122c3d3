package chart

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// probe tells whether a cluster's real capabilities would give other objects than the plan has.
type probe struct {
	chart   *Package
	request plan.ChartRequest
	// planned is the render with the first set of stand-ins.
	planned []object
}

// newProbe gives nil for a chart that does not read the capabilities.
func (p *Package) newProbe(request plan.ChartRequest, planned []object) policy.CapabilityProbe {
	if !p.mentions(".Capabilities") {
		return nil
	}
	return probe{p, request, planned}
}

var (
	askedAPIVersion = regexp.MustCompile(`APIVersions\.Has\s+"([\w./-]+)"`)
	// asksIndirectly matches a test of a variable, as in a helper. Any quoted API version may then be its argument.
	asksIndirectly   = regexp.MustCompile(`APIVersions\.Has\s*[^\s"]`)
	quotedAPIVersion = regexp.MustCompile(`"([a-z][a-z0-9.-]*/v\d\w*(?:/[A-Z]\w*)?)"`)
)

// Asks implements policy.CapabilityProbe.
func (p probe) Asks() []string {
	patterns := []*regexp.Regexp{askedAPIVersion}
	if slices.ContainsFunc(p.chart.files, func(file File) bool { return asksIndirectly.Match(file.Data) }) {
		patterns = append(patterns, quotedAPIVersion)
	}
	var asked []string
	for _, file := range p.chart.files {
		for _, pattern := range patterns {
			for _, match := range pattern.FindAllSubmatch(file.Data, -1) {
				asked = append(asked, string(match[1]))
			}
		}
	}
	slices.Sort(asked)
	return slices.DeleteFunc(slices.Compact(asked), func(name string) bool {
		return slices.Contains(stableAPIVersions(), name) || slices.Contains(p.request.APIVersions, name)
	})
}

// Differs implements policy.CapabilityProbe.
func (p probe) Differs(kubeVersion string, served []string) bool {
	request := p.request
	request.KubeVersion, request.APIVersions = cmp.Or(request.KubeVersion, kubeVersion), slices.Concat(request.APIVersions, served)
	other, _ := p.chart.renderStandIns(request, firstSet)
	return other == nil || !slices.EqualFunc(valuesOf(p.planned), valuesOf(other.objects), (*expr.Value).Equal)
}
