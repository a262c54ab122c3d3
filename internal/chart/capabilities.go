package chart

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func capabilitiesOf(request plan.ChartRequest, loaded *helmchart.Chart, crds []object) (*common.Capabilities, diag.List) {
	version, err := common.ParseKubeVersion(cmp.Or(request.KubeVersion, plan.DefaultKubeVersion))
	if err != nil {
		return nil, diag.List{diag.Errorf(diag.InvalidArgument, "kube_version is not a version: %s", err).At(request.Place.Child("kube_version")).Fix("Write it as 1.34.0.")}
	}
	if wanted := loaded.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version.String()) {
		return nil, diag.List{diag.Errorf(diag.InvalidChart, "the chart needs Kubernetes %s, and is rendered for %s", wanted, version).At(request.Place).
			Fix("Set kube_version to the cluster's version, or use another version of the chart.")}
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	capabilities.APIVersions = slices.Concat(stableAPIVersions(), request.APIVersions, plan.APIVersionsOf(valuesOf(crds)))
	slices.Sort(capabilities.APIVersions)
	capabilities.APIVersions = slices.Compact(capabilities.APIVersions)
	return capabilities, nil
}

// stableAPIVersions are those that every cluster serves. Helm's own default has no
// kinds, and has beta versions that were removed long ago.
var stableAPIVersions = sync.OnceValue(func() []string {
	served := []string{
		"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService", "apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition",
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		_, isResource := kinds.Scope(kind.GroupKind())
		if isResource && strings.Trim(kind.Version, "0123456789") == "v" {
			served = append(served, kind.GroupVersion().String(), fmt.Sprintf("%s/%s", kind.GroupVersion(), kind.Kind))
		}
	}
	return served
})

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

var askedAPIVersion = regexp.MustCompile(`APIVersions\.Has\s+"([\w./-]+)"`)

// Asks implements policy.CapabilityProbe.
func (p probe) Asks() []string {
	var asked []string
	for _, file := range p.chart.files {
		for _, match := range askedAPIVersion.FindAllSubmatch(file.Data, -1) {
			asked = append(asked, string(match[1]))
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
