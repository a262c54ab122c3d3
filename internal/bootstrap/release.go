package bootstrap

import "github.com/typekro/terraform-provider-typekro/internal/expr"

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

// addRelease puts the release after all of Flux, so that it goes first: only a
// running helm-controller, with its RBAC permissions, can uninstall the chart.
func (b *builder) addRelease() {
	namespaced := expr.String("namespaced")
	b.entries[repositoryID] = template(b.repository(), b.soFar()...).With("resource_scope", namespaced)
	b.entries[releaseID] = template(b.release(), b.soFar()...).With("resource_scope", namespaced)
}

func (o *Options) repository() *expr.Value {
	return expr.FromJSON(object{
		"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "HelmRepository",
		"metadata": object{"name": repositoryName, "namespace": o.Namespace},
		"spec":     object{"type": "oci", "url": "oci://registry.k8s.io/kro/charts", "interval": "5m"},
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
