package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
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
