package bootstrap

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// KRO's Helm release.
const (
	KRONamespace      = "kro-system"
	ReleaseAPIVersion = "helm.toolkit.fluxcd.io/v2"
	ReleaseKind       = "HelmRelease"
	ReleaseName       = "kro"
)

const (
	// kroUser is the controller. The chart names its ServiceAccount after the release.
	kroUser        = "system:serviceaccount:" + KRONamespace + ":" + ReleaseName
	repositoryName = "kro-helm-repo"
)

// addRelease puts the release after all of Flux, so that it is deleted first: only a
// running helm-controller, with its RBAC permissions, can uninstall the chart.
func (b *builder) addRelease() {
	b.problems.Add(b.releaseWarnings()...)
	namespaced := expr.String("namespaced")
	b.entries[repositoryID] = template(b.repository(), b.entryIDs()...).With("resource_scope", namespaced)
	b.entries[releaseID] = template(b.release(), b.entryIDs()...).With("resource_scope", namespaced)
}

func (o *Options) releaseWarnings() diag.List {
	var warnings diag.List
	for _, warning := range policy.CheckKROVersion(o.KROVersion) {
		warnings.Add(warning.At(diag.Argument(KROVersionArgument)))
	}
	if strings.HasPrefix(o.Repository, "http://") && !IsProtected(o.Repository) {
		warnings.Add(diag.Warningf(diag.InvalidArgument, "%s is plain HTTP, so anyone on the way could change the chart that is installed", diag.Option(RepositoryArgument)).
			At(diag.Argument(RepositoryArgument)).Fix("Use https:// or oci://."))
	}
	return warnings
}

// checkRepository does not quote the address, which may hold a credential.
func checkRepository(address string) string {
	parsed, err := url.Parse(address)
	scheme, _, _ := strings.Cut(address, "://")
	switch {
	case err != nil || parsed.Hostname() == "" || !slices.Contains([]string{"oci", "https", "http"}, scheme):
		return "it must start with oci://, https:// or http://, as " + DefaultRepository + " does"
	case parsed.User != nil || strings.ContainsAny(address, "?# "):
		return "it must have no user name, password, query, fragment or space, as plans, state and the cluster show it"
	case scheme == "oci" && strings.ContainsAny(parsed.Path, ":@"):
		return "it must name the repository above the chart, with no tag or digest: the version goes in " + KROVersionArgument
	default:
		return ""
	}
}

func (o *Options) repository() *expr.Value {
	address := cmp.Or(o.Repository, DefaultRepository)
	spec := object{"url": address, "interval": "5m"}
	if strings.HasPrefix(address, "oci://") {
		spec["type"] = "oci"
	}
	return expr.FromJSON(object{
		"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmRepository",
		"metadata": object{"name": repositoryName, "namespace": o.Namespace},
		"spec":     spec,
	})
}

func (o *Options) release() *expr.Value {
	// Helm alone would leave the CRDs of the first version in place for good.
	action := object{"timeout": "10m", "remediation": object{"retries": 3}, "crds": "CreateReplace"}
	return expr.FromJSON(object{
		"apiVersion": ReleaseAPIVersion, "kind": ReleaseKind,
		"metadata": object{"name": ReleaseName, "namespace": KRONamespace},
		"spec": object{
			"interval": "5m", "install": action, "upgrade": action,
			"chart": object{"spec": object{
				"chart": "kro", "version": o.KROVersion,
				"sourceRef": object{"kind": "HelmRepository", "name": repositoryName, "namespace": o.Namespace},
			}},
			"values": object{"config": object{"featureGates": object{"CELOmitFunction": true}}},
		},
	})
}
